import {
  type Block,
  type Instruction,
  OperandFlag,
  type PhysicalOperand,
  type StackObject,
  type Target,
  tiedDefOf,
  type VirtualOperand,
  type VirtualRegister,
} from "@ssara/mir-ir";
import type { ErrorList } from "./check-error.js";
import { isUnwinderEntry } from "./code/landing-pads.js";
import type { Both, Side } from "./code/side.js";
import { type Step, UNMATCHED } from "./code/step.js";
import type { Vocabulary } from "./code/vocabulary.js";
import { faultInEarlyClobbers, faultInParts } from "./places.js";

const BITS_PER_BYTE = 8;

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
    const seen = new Set<VirtualRegister>();
    const { fn } = this.sides.after;
    for (const block of fn.registers.length > 0 ? fn.blocks : []) {
      for (let instr = block.first; instr; instr = instr.next) {
        for (let at = 0; at < instr.operands.length; at++) {
          const operand = instr.operands[at];
          if (operand.kind !== "virtual" || seen.has(operand.register)) continue;
          seen.add(operand.register);
          this.fail(instr, `%${operand.register.name} has no physical register`);
        }
      }
    }
  }

  checkBlock(block: Block, original: Block | undefined): void {
    const { before, after } = this.sides;
    const models = original ? before.blocks[original.index].steps : [];
    this.checkTerminators(block);
    if (models.length > 0 && isUnwinderEntry(models[0].instr)) this.checkPad(block);
    const { steps } = after.blocks[block.index];
    for (let at = 0; at < steps.length; at++) {
      const step = steps[at];
      const model = step.partner;
      if (step.restores || step.signature === UNMATCHED) continue;
      this.checkReserved(step, model, models);
      if (step.isDerived) continue;
      const clobbersEarly = this.checkOperands(step, model?.instr ?? step.instr);
      this.checkPlaces(step, model?.instr, clobbersEarly);
      if (step.kind === "move") this.checkSlot(step.instr);
    }
  }

  private fail(instr: Instruction, reason: string): void {
    this.errors.add("constraint", instr, reason);
  }

  private checkPlaces(step: Step, model: Instruction | undefined, clobbersEarly: boolean): void {
    const { sides, target } = this;
    const own = target.faultIn?.(step.instr);
    const fault =
      (clobbersEarly
        ? faultInEarlyClobbers(step, model ?? step.instr, target, sides.after, this.isFinal)
        : undefined) ??
      (model && faultInParts(step, model, sides)) ??
      (own && !(model && target.faultIn?.(model)) ? own : undefined);
    if (fault) this.fail(step.instr, fault);
  }

  private checkPad(block: Block): void {
    const [first] = this.sides.after.blocks[block.index].steps;
    if (first && !isUnwinderEntry(first.instr))
      this.fail(first.instr, "it stands before the label at which the unwinder enters, and so never runs");
  }

  /** Code between two branches would run on only some of the block's edges. */
  private checkTerminators(block: Block): void {
    for (let instr = this.sides.after.blocks[block.index].firstTerminator; instr; instr = instr.next) {
      if (instr.isDebug || instr.bundled || instr.opcode === "BUNDLE") continue;
      if (!this.target.opcode(instr.opcode)?.isTerminator)
        this.fail(instr, "it stands after an instruction that ends the block");
    }
  }

  private checkReserved({ instr, writes }: Step, model: Step | undefined, originals: readonly Step[]): void {
    const { before, after } = this.sides;
    for (let lane = 0; lane < writes.length; lane++) {
      const location = writes[lane];
      const original = model?.writes[lane];
      if (original === location) continue;
      if (original !== undefined && before.locations.isGuarded(original)) {
        this.fail(instr, `the result must go to ${before.locations.nameOf(original)}`);
        return;
      }
      if (after.locations.isGuarded(location) && (model || !originals.some((step) => step.writes.includes(location)))) {
        this.fail(instr, `${after.locations.nameOf(location)} is reserved, and the original does not write it here`);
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
    const { instr } = step;
    const { opcode, operands } = instr;
    const { info, fitting } = this.vocabulary.wordOf(opcode);
    const hasTies = model.opcode !== opcode || (info !== undefined && info.ties.length > 0);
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
      if (operand.kind !== "physical" || (isImplicit && !step.operands.includes(operand))) continue;
      if (target.slotOperands && this.sides.after.locations.isStandIn(operand)) continue;
      const { name } = operand;
      if (!isImplicit && !fitting[index]?.has(name)) this.checkClass(instr, index, name, model);
      if (original.kind === "physical" && original.name !== name && this.isFixed(model, original)) {
        this.fail(instr, `$${name} stands where $${original.name} is fixed`);
      }
      if (flags & OperandFlag.Def) {
        if (followsResult && !isImplicit) this.checkOverlaps(step, operand);
      } else if (hasTies || original.tiedTo >= 0) {
        const tiedIndex = tiedDefOf(target, model, index);
        const tied = tiedIndex < 0 ? undefined : operands[tiedIndex];
        if (tied?.kind === "physical" && tied.name !== name)
          this.fail(instr, `$${name} is tied to the result, which is in $${tied.name}`);
      }
    }
    return (allFlags & OperandFlag.EarlyClobber) !== 0 || (info?.earlyClobbers.length ?? 0) > 0;
  }

  private checkClass(instr: Instruction, index: number, name: string, model: Instruction): void {
    const fits = this.target.fitsOperand?.(instr.opcode, index, name);
    const { fitting } = this.vocabulary.wordOf(instr.opcode);
    if (fits) fitting[index] = (fitting[index] ?? new Set()).add(name);
    if (fits) return;
    const original = model !== instr && model.opcode === instr.opcode ? model.operands[index] : undefined;
    if (original?.kind === "physical" && original.name === name) return;
    if (fits === false || !this.fitsOtherwise(instr, index, name, model))
      this.fail(instr, `$${name} is not in the register class that operand ${index} needs`);
  }

  /** Whether a calling convention or an assembly constraint, not an allocator, chose the register. */
  private isFixed({ opcode }: Instruction, operand: PhysicalOperand): boolean {
    if (operand.has(OperandFlag.Renamable | OperandFlag.Implicit)) return false;
    return opcode.startsWith("INLINEASM") || (operand.isDef && (this.target.opcode(opcode)?.isCall ?? false));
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

  private checkOverlaps({ instr, operands }: Step, result: PhysicalOperand): void {
    const { locations } = this.sides.after;
    const own = locations.of(result, instr).filter((location) => !locations.isConstant(location));
    for (const other of operands.slice(0, Math.max(0, operands.indexOf(result)))) {
      if (
        other.kind === "physical" &&
        other.isDef &&
        locations.of(other, instr).some((location) => own.includes(location))
      )
        this.fail(instr, `the results $${other.name} and $${result.name} overlap`);
    }
  }

  private checkSlot(instr: Instruction): void {
    const access = this.target.slotAccessOf(instr);
    if (!access) return;
    const { locations } = this.sides.after;
    const name = `%stack.${access.slot}`;
    const object = this.objects.get(access.slot);
    const bank = locations.bankOf(access.register);
    const bits =
      access.firstLane * (bank?.unitBits ?? 0) +
      (access.bits ?? locations.bitsIn(locations.of(access.register, instr).length));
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
