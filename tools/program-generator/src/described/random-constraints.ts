import type { Random } from "../random.js";
import {
  CONSTANTS,
  type ConstantKind,
  type FixedRegister,
  isComplete,
  type Operation,
  type Registers,
  span,
} from "./hardware.js";

/** Fixes some operands of an operation to the registers that they were placed in, and frees others to commute or to be on the stack. */
export function randomConstraints(
  random: Random,
  { classes }: Registers,
  kind: Operation["kind"],
  defs: readonly FixedRegister[],
  uses: readonly FixedRegister[],
  { ties, earlyClobbers }: Pick<Operation, "ties" | "earlyClobbers">,
): Partial<Operation> {
  // No copy can stand between two branches, or after one.
  const fixedShare = kind === "branch" ? 0 : random.pick([0, 0, 0.5]);
  const [fixedDefs, fixedUses] = [defs, uses].map(
    (operands) =>
      new Map(
        operands.flatMap(({ start, regClass }, at) =>
          isComplete(regClass) && random.chance(fixedShare) ? [[at, start]] : [],
        ),
      ),
  );
  const isTied = (at: number): boolean => ties.some(([, use]) => use === at);
  const isFixed = (at: number): boolean =>
    fixedUses.has(at) || ties.some(([def, use]) => use === at && fixedDefs.has(def));
  const free = span(0, uses.length).filter((at) => !isFixed(at));
  const pairs = free.flatMap((a) =>
    free.filter((b) => a < b && uses[a].regClass === uses[b].regClass).map((b) => [a, b] as const),
  );
  // The spiller chooses which inputs stay in registers by counting, which tuples, small classes and early clobbers can outwit.
  const isPlain = earlyClobbers.length === 0 && [...defs, ...uses].every(({ regClass }) => isComplete(regClass));
  const takesRest = kind !== "branch" && isPlain && random.chance(0.2);
  return {
    fixedDefs,
    fixedUses,
    orStack: free.filter((at) => uses[at].regClass.lanes === 1 && !isTied(at) && random.chance(0.4)),
    mostOnStack: !takesRest && random.chance(0.3) ? 1 : undefined,
    commutes: pairs.length > 0 ? random.pick(pairs) : undefined,
    rest: takesRest ? random.pick(["any", random.pick(classes.filter(isComplete))] as const) : undefined,
    constant: random.pick(Object.keys(CONSTANTS) as ConstantKind[]),
  };
}
