import type { Random } from "../random.js";
import {
  type Convention,
  type FixedRegister,
  isComplete,
  type Operation,
  type RegisterBank,
  type RegisterClass,
  type Registers,
  span,
} from "./hardware.js";

const MOST_ARGUMENTS = 7;

/** No instruction is known to save all of a register in an `ambiguous` bank. */
export function randomConvention(
  random: Random,
  { banks }: Registers,
  ambiguous: ReadonlySet<RegisterBank>,
): Convention {
  const results = banks.map(({ open }) => random.pick(open));
  const savable = banks.flatMap((bank) =>
    ambiguous.has(bank) ? [] : bank.open.filter((each) => !results.includes(each)),
  );
  return {
    arguments: banks.flatMap(({ open }) => open.filter(() => random.chance(0.4))),
    results,
    calleeSaved: savable.filter(() => random.chance(0.5)),
  };
}

/** A call that follows the convention, with the places worked out here and not by the builder. */
export function randomCall(
  random: Random,
  { classes, names, reserved }: Registers,
  convention: Convention,
): Partial<Operation> {
  const reads: FixedRegister[] = [];
  const stacked: RegisterClass[] = [];
  const anyClass = (): RegisterClass => random.pick(classes.filter(isComplete));
  for (let count = random.below(MOST_ARGUMENTS + 1); count > 0; count--) {
    const regClass = anyClass();
    const start = convention.arguments.find(
      (each) => regClass.members.has(each) && !reads.some((read) => read.start === each),
    );
    if (start === undefined) stacked.push(regClass);
    else reads.push({ regClass, start });
  }
  const result = anyClass();
  return {
    reads,
    stacked,
    writes: convention.results
      .filter((start) => result.members.has(start))
      .map((start) => ({ regClass: result, start })),
    clobbers: span(0, names.length).filter(
      (each) => !reserved.includes(each) && !convention.calleeSaved.includes(each),
    ),
    flags: "clobbered",
    constant: "symbol",
    rest: random.chance(0.3) ? "any" : undefined,
  };
}
