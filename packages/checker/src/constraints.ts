import {
  type Block,
  type Instruction,
  Op,
  OperandFlag,
  OperandKind,
  type PhysicalOperand,
  type StackObject,
  type Target,
  tiedDefOf,
  type VirtualOperand,
} from "@ssara/mir-ir/internal";
import type { ErrorList } from "./check-error.js";
import { isUnwinderEntry } from "./code/landing-pads.js";
import type { Both, Side } from "./code/side.js";
import { type Step, steps, Trait, UNMATCHED } from "./code/step.js";
import type { Vocabulary } from "./code/vocabulary.js";
import { faultInEarlyClobbers, faultInParts } from "./places.js";
import { ABSENT, EMPTY, includes, itemAt, type List, lengthOf } from "./store/lists.js";

const BITS_PER_BYTE = 8;

function writesTo(code: List, location: number): boolean {
  for (let at = 0; at < lengthOf(code); at++) if (includes(steps.writes[itemAt(code, at)], location)) return true;
  return false;
}

/** The machine's rules for the registers and slots of single instructions. */
export class Constraints {
  private readonly objects: Map<number, StackObject>;
  private readonly slotIsMasked = new Map<number, boolean>();

  constructor(
    private readonly sides: Both<Side>,
    private readonly target: Target,
    private readonly vocabulary: Vocabulary,
    private readonly errors: ErrorList,
    private readonly isFinal: boolean,
  ) {
    this.objects = new Map(sides.after.fn.stack.map((object) => [object.id, object]));
  }

  checkNoVirtuals(): void {
    const seen = new Set<number>();
    const { blocks, code, registers } = this.sides.after.fn;
    for (const block of blocks) {
      for (let id = block.firstId; id >= 0; id = code.nexts[id]) {
        for (let at = code.firstOperands[id]; at < code.endOperands[id]; at++) {
          if (code.kinds[at] !== OperandKind.Virtual || seen.has(code.values[at])) continue;
          seen.add(code.values[at]);
          this.fail(code.instrAt(id), `${registers[code.values[at]]} has no physical register`);
        }
      }
    }
  }

  checkBlock(block: Block, original: Block | undefined): void {
    const { before, after } = this.sides;
    const models = original ? before.blocks[original.index].steps : EMPTY;
    const code = after.blocks[block.index].steps;
    this.checkTerminators(block);
    if (models !== EMPTY && code !== EMPTY)
      this.checkPad(steps.instrOf(itemAt(code, 0)), steps.instrOf(itemAt(models, 0)));
    for (let at = 0; at < lengthOf(code); at++) {
      const step = itemAt(code, at);
      if (steps.has(step, Trait.Implied) || steps.signature[step] === UNMATCHED) continue;
      const partner = steps.partner[step];
      this.checkReserved(step, partner, models);
      if (steps.has(step, Trait.Derived)) continue;
      const instr = steps.instrOf(step);
      const model = partner ? steps.instrOf(partner) : undefined;
      this.checkPlaces(step, model, this.checkOperands(step, model ?? instr));
      if (steps.has(step, Trait.Move)) this.checkSlot(instr);
    }
  }

  private fail(instr: Instruction, reason: string): void {
    this.errors.add("constraint", instr, reason);
  }

  private checkPlaces(step: Step, model: Instruction | undefined, clobbersEarly: boolean): void {
    const { sides, target } = this;
    const instr = steps.instrOf(step);
    const own = target.faultIn?.(instr);
    const fault =
      (clobbersEarly ? faultInEarlyClobbers(step, model ?? instr, target, sides.after, this.isFinal) : undefined) ??
      (model && faultInParts(instr, model, sides)) ??
      (own && !(model && target.faultIn?.(model)) ? own : undefined);
    if (fault) this.fail(instr, fault);
  }

  private checkPad(first: Instruction, model: Instruction): void {
    if (isUnwinderEntry(model) && !isUnwinderEntry(first))
      this.fail(first, "it stands before the label at which the unwinder enters, and so never runs");
  }

  /** Code between two branches would run on only some of the block's edges. */
  private checkTerminators(block: Block): void {
    for (let instr = this.sides.after.blocks[block.index].firstTerminator; instr; instr = instr.next) {
      if (instr.isDebug || instr.bundled || instr.opcodeId === Op.Bundle) continue;
      if (!this.vocabulary.wordOf(instr).info?.isTerminator)
        this.fail(instr, "it stands after an instruction that ends the block");
    }
  }

  private checkReserved(step: Step, model: Step, originals: List): void {
    const { before, after } = this.sides;
    const writes = steps.writes[step];
    for (let lane = 0; lane < lengthOf(writes); lane++) {
      const location = itemAt(writes, lane);
      const original = itemAt(steps.writes[model], lane);
      if (original === location) continue;
      if (original !== ABSENT && before.machine.isGuarded(original)) {
        this.fail(steps.instrOf(step), `the result must go to ${before.locations.nameOf(original)}`);
        return;
      }
      if (after.machine.isGuarded(location) && (model || !writesTo(originals, location))) {
        const name = after.locations.nameOf(location);
        this.fail(steps.instrOf(step), `${name} is reserved, and the original does not write it here`);
        return;
      }
    }
  }

  /**
   * @param model The original of an effect, whose ties and flags bind too.
   * @returns Whether a result may be written before the inputs are read.
   */
  private checkOperands(step: Step, model: Instruction): boolean {
    const { target } = this;
    const instr = steps.instrOf(step);
    const { operands } = instr;
    const { info } = this.vocabulary.wordOf(instr);
    const hasTies = model.opcodeId !== instr.opcodeId || (info !== undefined && info.ties.length > 0);
    let allFlags = 0;
    for (let index = 0, count = operands.length; index < count; index++) {
      const operand = operands[index];
      if (operand.kind !== "physical" && operand.kind !== "virtual") continue;
      const { flags } = operand;
      const isImplicit = flags & OperandFlag.Implicit;
      if (isImplicit && model === instr && !(flags & OperandFlag.EarlyClobber)) continue;
      const counterpart = model === instr ? operand : model.operands[index];
      const original = counterpart?.kind === "physical" || counterpart?.kind === "virtual" ? counterpart : operand;
      const followsResult = allFlags & OperandFlag.Def;
      allFlags |= flags | original.flags;
      // The machine, or a note for liveness, chose any other implicit register.
      if (operand.kind !== "physical" || (isImplicit && steps.positionOf(step, operand) < 0)) continue;
      if (target.slotOperands && this.sides.after.locations.isStandIn(operand)) continue;
      const { name } = operand;
      if (!isImplicit) this.checkClass(instr, index, operand, model);
      if (original.kind === "physical" && original.nameId !== operand.nameId && this.isFixed(model, original)) {
        this.fail(instr, `$${name} stands where $${original.name} is fixed`);
      }
      if (flags & OperandFlag.Def) {
        if (followsResult && !isImplicit) this.checkOverlaps(step, operand);
      } else if (hasTies || original.tiedTo >= 0) {
        const tiedIndex = tiedDefOf(target, model, index);
        const tied = tiedIndex < 0 ? undefined : operands[tiedIndex];
        if (tied?.kind === "physical" && tied.nameId !== operand.nameId)
          this.fail(instr, `$${name} is tied to the result, which is in $${tied.name}`);
      }
    }
    return (allFlags & OperandFlag.EarlyClobber) !== 0 || (info?.earlyClobbers.length ?? 0) > 0;
  }

  private checkClass(instr: Instruction, index: number, { name, nameId }: PhysicalOperand, model: Instruction): void {
    const fits = this.target.fitsOperand?.(instr.opcode, index, name);
    if (fits) return;
    const original = model !== instr && model.opcodeId === instr.opcodeId ? model.operands[index] : undefined;
    if (original?.kind === "physical" && original.nameId === nameId) return;
    if (fits === false || !this.fitsOtherwise(instr, index, name, model))
      this.fail(instr, `$${name} is not in the register class that operand ${index} needs`);
  }

  /** Whether a calling convention or an assembly constraint, not an allocator, chose the register. */
  private isFixed(model: Instruction, operand: PhysicalOperand): boolean {
    if (operand.has(OperandFlag.Renamable | OperandFlag.Implicit)) return false;
    if (model.opcodeId === Op.InlineAsm || model.opcodeId === Op.InlineAsmBranch) return true;
    return operand.isDef && (this.vocabulary.wordOf(model).info?.isCall ?? false);
  }

  /** Where the opcode names no class, as in inline assembly, the original's register does. */
  private fitsOtherwise(instr: Instruction, index: number, name: string, model: Instruction): boolean {
    const original = model.operands[index];
    if (model !== instr && original?.kind === "virtual") return this.isInWidenedClass(original, name);
    return this.target.fitsOperand !== undefined || this.target.acceptsRegister(instr, index, name);
  }

  /** An allocator may widen a class that only some other instruction narrowed. */
  private isInWidenedClass({ register, subreg }: VirtualOperand, name: string): boolean {
    const { target } = this;
    const whole = target.regClass(register.className);
    const own = whole && subreg ? target.subregClass(whole, subreg) : whole;
    const [unit] = target.registerUnits(name) ?? [];
    if (!own) return true;
    const classes = [
      own,
      target.plainClass(own.bank, own.lanes),
      ...(own.choices ?? []).map((choice) => target.regClass(choice)),
    ];
    return classes.some((regClass) => regClass?.firstUnits.includes(unit));
  }

  private checkOverlaps(step: Step, result: PhysicalOperand): void {
    const { locations, machine } = this.sides.after;
    const instr = steps.instrOf(step);
    const own = locations.of(result, instr);
    for (let at = steps.firstOperand[step], end = steps.positionOf(step, result); at < end; at++) {
      const other = steps.operandAt(at);
      if (other.kind !== "physical" || !other.isDef) continue;
      const others = locations.of(other, instr);
      let overlaps = false;
      for (let lane = 0; lane < lengthOf(own); lane++)
        overlaps ||= includes(others, itemAt(own, lane)) && !machine.isConstant(itemAt(own, lane));
      if (overlaps) this.fail(instr, `the results $${other.name} and $${result.name} overlap`);
    }
  }

  private checkSlot(instr: Instruction): void {
    const access = this.target.slotAccessOf(instr);
    if (!access) return;
    const { locations, machine } = this.sides.after;
    const name = `%stack.${access.slot}`;
    const object = this.objects.get(access.slot);
    const bank = locations.bankOf(access.register);
    const bits =
      access.firstLane * (bank?.unitBits ?? 0) +
      (access.bits ?? machine.bitsIn(locations.widthOf(access.register, instr)));
    const isMasked = bank?.masked ?? false;
    if (object?.type !== "spill-slot") this.fail(instr, `${name} is not a spill slot`);
    else if (bits > object.size * BITS_PER_BYTE) {
      this.fail(instr, `${name} has ${object.size} bytes, and this needs ${bits / BITS_PER_BYTE}`);
    } else if ((this.slotIsMasked.get(access.slot) ?? isMasked) !== isMasked) {
      this.fail(instr, `${name} is used for both per-thread and wave-wide registers`);
    }
    this.slotIsMasked.set(access.slot, isMasked);
  }
}
