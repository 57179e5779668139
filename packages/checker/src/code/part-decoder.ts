import {
  type Instruction,
  isRegister,
  Op,
  type Operand,
  OperandFlag,
  type RegisterOperand,
  type RegisterParts,
  type SlotAccess,
  type Target,
} from "@ssara/mir-ir/internal";
import { concat, EMPTY, indexOf, itemAt, type List, ListBuilder, lengthOf, repeated, slice } from "../store/lists.js";
import { type Locations, NOWHERE } from "./locations.js";
import type { Machine } from "./machine.js";
import { isExplicit, NO_STEP, type Step, steps, Trait } from "./step.js";
import { widensResult } from "./vocabulary.js";

function writesPart(operand: Operand): boolean {
  return operand.kind === "virtual" && operand.isDef && Boolean(operand.subreg);
}

/** On a machine where instructions write parts of registers: what they leave in the other parts. */
export class PartDecoder {
  /** The move in the making. */
  private readonly reads = new ListBuilder();
  private readonly writes = new ListBuilder();

  constructor(
    private readonly target: Target,
    private readonly parts: RegisterParts,
    private readonly machine: Machine,
    private readonly locations: Locations,
  ) {}

  /** In SSA form, the part that a result keeps comes from an implicit input. Adds that copy, and gives the rest. */
  takeKeptPart(instr: Instruction, code: ListBuilder): Instruction {
    const { operands } = instr;
    const old = operands.length > 0 ? operands[operands.length - 1] : undefined;
    if (old?.kind !== "virtual" || old.isDef || isExplicit(old)) return instr;
    const at = operands.findIndex(writesPart);
    if (at < 0) return instr;
    const rest = Object.assign(instr.clone(), { block: instr.block });
    const result = rest.operands[at] as RegisterOperand;
    rest.operands = rest.operands.slice(0, -1);
    result.set(OperandFlag.Undef, false);
    const writes = this.locations.unitOf(result, instr);
    const reads = old.isRead ? this.locations.unitOf(old, instr) : repeated(NOWHERE, lengthOf(writes));
    const step = steps.addMove(instr, reads, writes);
    steps.mark(step, Trait.Derived);
    code.push(step);
    return rest;
  }

  /** The step of an instruction that only moves bits or makes zeros. */
  decodeMove(instr: Instruction): Step {
    const move = this.parts.bitMoveOf(instr);
    if (!move) return NO_STEP;
    const { locations, machine } = this;
    const { destination, source, bits } = move;
    const width = locations.widthOf(destination, instr);
    const isFill = typeof source === "number";
    const moved = isFill ? repeated(machine.zero + source, width) : locations.readsOf(source, instr);
    const keepsAbove = !isFill && this.keepsUpperBits(instr, destination, source, lengthOf(moved) === width);
    const above = keepsAbove ? locations.unitOf(source, instr) : EMPTY;
    this.addContents(instr, destination, this.firstBitsOf(moved, bits), above, false);
    const step = this.finish(instr);
    steps.addOperand(step, destination);
    if (!isFill) steps.addOperand(step, source);
    steps.alsoForget(step, this.destroyedBy(instr, undefined));
    return step;
  }

  /** The step of a spill or a reload, which may move fewer bits than its register's name has. */
  decodeAccess(instr: Instruction, { kind, register, bits = Infinity }: SlotAccess, slot: List): Step {
    const place = this.firstBitsOf(slot, bits);
    if (kind === "reload") this.addContents(instr, register, place, EMPTY, false);
    const step =
      kind === "reload"
        ? this.finish(instr)
        : steps.addMove(instr, slice(this.locations.readsOf(register, instr), 0, lengthOf(place)), place);
    steps.addOperand(step, register);
    return step;
  }

  /** For a step that is no move: one that gives its results' other bits their values, if any have to change. */
  completionOf(step: Step): Step {
    const instr = steps.instrOf(step);
    for (let at = steps.firstOperand[step]; at < steps.endOperand[step]; at++) {
      const result = steps.operandAt(at);
      if (result.isDef && isExplicit(result))
        this.addContents(instr, result, this.locations.of(result, instr), EMPTY, true);
    }
    if (this.writes.length === 0) return NO_STEP;
    const completion = this.finish(instr);
    steps.mark(completion, Trait.Derived);
    return completion;
  }

  /** The locations of the implicit results that are more than notes on liveness, and that `form` does not have. */
  destroyedBy(instr: Instruction, form: Instruction | undefined): List {
    const { operands } = instr;
    let destroyed = EMPTY;
    for (let at = 0; at < operands.length; at++) {
      const operand = operands[at];
      if (!isRegister(operand) || !operand.isDef || isExplicit(operand) || form?.operands.includes(operand)) continue;
      if (operand.kind === "physical" && !widensResult(this.target, instr, operand))
        destroyed = concat(destroyed, this.locations.of(operand, instr));
    }
    return destroyed;
  }

  private firstBitsOf(locations: List, bits: number): List {
    return bits === Infinity ? locations : slice(locations, 0, this.machine.countIn(bits));
  }

  /** A copy that becomes no instruction leaves the source's upper bits, and any other leaves zeros. */
  private keepsUpperBits(instr: Instruction, to: RegisterOperand, from: RegisterOperand, isAsWide: boolean): boolean {
    if (!from.isRead || (from.kind === "virtual" && from.subreg)) return false;
    if (instr.opcodeId === Op.SubregToReg) return true;
    if (instr.opcodeId !== Op.Copy || from.kind !== "virtual") return false;
    return isAsWide && this.locations.bankOf(from) === this.locations.bankOf(to);
  }

  private finish(instr: Instruction): Step {
    return steps.addMove(instr, this.reads.finish(), this.writes.finish());
  }

  /**
   * Adds the locations of a result's unit that are written, and where each gets its value from.
   *
   * @param moved The sources of the first locations that the result names.
   * @param above The sources of all the unit's locations, for those that would otherwise be undefined.
   */
  private addContents(
    instr: Instruction,
    result: RegisterOperand,
    moved: List,
    above: List,
    onlyChanges: boolean,
  ): void {
    const { locations } = this;
    const own = locations.of(result, instr);
    const rest = this.parts.restAfter(instr, result);
    const valid = result.kind === "virtual" ? locations.shapeOf(result.register).valueWidth : lengthOf(own);
    const written = rest === "kept" ? own : locations.unitOf(result, instr);
    for (let at = 0; at < lengthOf(written); at++) {
      const location = itemAt(written, at);
      const part = indexOf(own, location);
      let source = rest === "zeroed" ? this.machine.zero : itemAt(above, at);
      if (part >= 0 && part >= valid) source = NOWHERE;
      else if (part >= 0 && part < lengthOf(moved)) source = itemAt(moved, part);
      if (onlyChanges && source === location) continue;
      this.writes.push(location);
      this.reads.push(source);
    }
  }
}
