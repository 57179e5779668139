import {
  blockOrder,
  type Carriers,
  type Instruction,
  Op,
  type Operand,
  type RegClass,
  type Target,
} from "@ssara/mir-ir/internal";
import { type ErrorList, quote } from "./check-error.js";
import { NOWHERE } from "./code/locations.js";
import type { Both, Side } from "./code/side.js";
import { type Step, steps, Trait } from "./code/step.js";
import { toArray } from "./store/lists.js";

/** What a value has been through that may have cut it short: a virtual register's class, or a move, by opcode. */
type Passage = RegClass | string;
type Passages = ReadonlyMap<Passage, Instruction | undefined>;

/** Sees a register input, and its number among those of its instruction. */
type ReadVisitor = (instr: Instruction, input: Operand, passages: Passages, index: number) => void;

/** The passage of a value that is undefined. Whatever stands for it will do. */
const UNDEFINED = "";
const NO_PASSAGES: Passages = new Map();
const ONLY_UNDEFINED: Passages = new Map([[UNDEFINED, undefined]]);

/**
 * Where classes of one bank have moves of their own, the proof of values cannot see that a move was too narrow, since
 * no widths are known. So an operand may get its value through such a move only if the original passes a value to the
 * same operand of the same opcode, or to one that commutes with it, that the move would keep.
 */
export function checkNarrowMoves(sides: Both<Side>, target: Target, errors: ErrorList): void {
  const { carriers } = target;
  if (!carriers || target.registerParts) return;
  let hasNarrowMove = false;
  sides.after.forEachStep((step) => {
    hasNarrowMove ||= isNarrowMove(step, carriers);
  });
  if (!hasNarrowMove) return;
  const allowed = new Map<string, Set<Passage>>();
  const keyOf = ({ opcode, operands }: Instruction, input: Operand): string => `${opcode} ${operands.indexOf(input)}`;
  new PassageFlow(sides.before, target, carriers).forEachRead((instr, input, passages) => {
    for (const form of [instr, ...(target.variantsOf?.(instr) ?? [])]) {
      const key = keyOf(form, input);
      allowed.set(key, new Set([...(allowed.get(key) ?? []), ...passages.keys()]));
    }
  });
  new PassageFlow(sides.after, target, carriers).forEachRead((instr, input, passages, index) => {
    const originals = [...(allowed.get(keyOf(instr, input)) ?? [])];
    for (const [passage, move] of passages) {
      if (!move || typeof passage !== "string") continue;
      const excuses = (each: Passage): boolean =>
        typeof each === "string" ? each === passage || each === UNDEFINED : carriers.keeps(move, each);
      if (originals.some(excuses)) continue;
      const cause = `${quote(move)} is for another class, and may not move all of its bits`;
      errors.add("value", instr, `register input ${index + 1} may hold only a part of its value`, { cause });
    }
  });
}

function isNarrowMove(step: Step, carriers: Carriers): boolean {
  return steps.has(step, Trait.Move) && !carriers.keeps(steps.instrOf(step));
}

/** Follows passages forwards. Those of a virtual register hold for all of the function. */
class PassageFlow {
  private readonly ofVirtuals = new Map<number, Passages>();
  /** By block index, the passages of physical registers and slots at its top. */
  private readonly entering: Map<number, Passages>[];
  private hasChanged = true;

  constructor(
    private readonly side: Side,
    private readonly target: Target,
    private readonly carriers: Carriers,
  ) {
    this.entering = side.blocks.map(() => new Map());
  }

  /** Visits each register input of an instruction that is no move. */
  forEachRead(visit: ReadVisitor): void {
    while (this.hasChanged) {
      this.hasChanged = false;
      this.walk(undefined);
    }
    this.walk(visit);
  }

  private walk(visit: ReadVisitor | undefined): void {
    const { blocks, locations } = this.side;
    const order = this.side.context.get(blockOrder);
    for (const block of order.blocks.slice(0, order.reachable)) {
      const state = new Map(this.entering[block.index]);
      const at = (location: number): Passages =>
        location === NOWHERE ? ONLY_UNDEFINED : (this.ofVirtuals.get(location) ?? state.get(location) ?? NO_PASSAGES);
      for (const [location, { instr, sources }] of blocks[block.index].phis) {
        this.merge(this.ofVirtuals, location, this.passagesOfResult(instr));
        for (const source of sources.values()) this.merge(this.ofVirtuals, location, at(source));
      }
      for (const step of toArray(blocks[block.index].steps)) {
        const instr = steps.instrOf(step);
        const isMove = steps.has(step, Trait.Move);
        for (const [index, input] of visit && !isMove ? steps.inputsOf(step).entries() : [])
          visit?.(
            instr,
            input,
            new Map(toArray(locations.readsOf(input, instr)).flatMap((each) => [...at(each)])),
            index,
          );
        this.apply(step, state, isMove ? toArray(steps.reads[step]).map(at) : []);
      }
      for (const next of block.successors)
        for (const [location, passages] of state) this.merge(this.entering[next.index], location, passages);
    }
  }

  private apply(step: Step, state: Map<number, Passages>, moved: readonly Passages[]): void {
    const instr = steps.instrOf(step);
    const outputs = steps.outputsOf(step);
    for (const location of toArray(steps.forgets[step])) {
      if (instr.opcodeId === Op.ImplicitDef && instr.operands[0].kind === "virtual")
        this.merge(this.ofVirtuals, location, ONLY_UNDEFINED);
      else state.delete(location);
    }
    const isNarrow = isNarrowMove(step, this.carriers);
    toArray(steps.writes[step]).forEach((location, lane) => {
      const passages = isNarrow ? new Map(moved[lane]).set(instr.opcode, instr) : (moved[lane] ?? NO_PASSAGES);
      if (location >= this.side.machine.count && outputs.length > 0) this.merge(this.ofVirtuals, location, passages);
      else if (passages.size > 0) state.set(location, passages);
      else state.delete(location);
    });
    for (const output of outputs) {
      const regClass = output.kind === "virtual" ? this.target.regClass(output.register.className) : undefined;
      for (const location of regClass ? toArray(this.side.locations.of(output, instr)) : [])
        this.merge(this.ofVirtuals, location, new Map([[regClass as RegClass, instr]]));
    }
  }

  private passagesOfResult(phi: Instruction): Passages {
    const [result] = phi.operands;
    const regClass = result.kind === "virtual" ? this.target.regClass(result.register.className) : undefined;
    return regClass ? new Map([[regClass, phi]]) : NO_PASSAGES;
  }

  private merge(into: Map<number, Passages>, location: number, passages: Passages): void {
    const known = into.get(location) ?? NO_PASSAGES;
    if ([...passages.keys()].every((passage) => known.has(passage))) return;
    into.set(location, new Map([...passages, ...known]));
    this.hasChanged = true;
  }
}
