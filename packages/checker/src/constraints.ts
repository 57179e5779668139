import {
  type Block,
  type Instruction,
  isRegister,
  OperandFlag,
  type PhysicalOperand,
  type StackObject,
  type Target,
  tiedDefOf,
  VirtualOperand,
  type VirtualRegister,
} from "@ssara/mir-ir";
import type { ErrorList } from "./check-error.js";
import { isExplicit } from "./code/decoder.js";
import type { Both, Side } from "./code/side.js";
import type { Step } from "./code/step.js";

const BITS_PER_BYTE = 8;

/** The machine's rules for the registers and slots of single instructions. */
export class Constraints {
  private readonly objects: Map<number, StackObject>;
  private readonly slotIsMasked = new Map<number, boolean>();
  private readonly accepted = new Set<string>();

  constructor(
    private readonly sides: Both<Side>,
    private readonly target: Target,
    private readonly errors: ErrorList,
  ) {
    this.objects = new Map(sides.after.fn.stack.map((object) => [object.id, object]));
  }

  checkNoVirtuals(): void {
    const seen = new Set<VirtualRegister>();
    for (const instr of this.sides.after.fn.blocks.flatMap((block) => block.instructions())) {
      for (const operand of instr.operands) {
        if (operand.kind !== "virtual" || seen.has(operand.register)) continue;
        seen.add(operand.register);
        this.errors.add("constraint", instr, `%${operand.register.name} has no physical register`);
      }
    }
  }

  checkBlock(block: Block, original: Block | undefined): void {
    const { before, after } = this.sides;
    const models = original ? before.blocks[original.index].steps : [];
    const effects = models.filter(({ kind }) => kind === "effect");
    const written = new Set(models.flatMap(({ writes }) => writes.filter((own) => before.locations.isGuarded(own))));
    let matched = 0;
    for (const step of after.blocks[block.index].steps) {
      const model = step.kind === "effect" ? effects[matched++] : undefined;
      this.checkReserved(step, model, written);
      this.checkOperands(step.instr);
      if (step.kind === "move") this.checkSlot(step.instr);
    }
  }

  private checkReserved(step: Step, model: Step | undefined, written: ReadonlySet<number>): void {
    const { locations } = this.sides.after;
    step.writes.forEach((location, lane) => {
      const original = model?.writes[lane];
      if (original !== undefined && original !== location && this.sides.before.locations.isGuarded(original)) {
        this.errors.add(
          "constraint",
          step.instr,
          `the result must go to ${this.sides.before.locations.nameOf(original)}`,
        );
      } else if (locations.isGuarded(location) && (model ? original !== location : !written.has(location))) {
        this.errors.add(
          "constraint",
          step.instr,
          `${locations.nameOf(location)} is reserved, and the original does not write it here`,
        );
      }
    });
  }

  private checkOperands(instr: Instruction): void {
    const { target } = this;
    const earlyClobbers = target.opcode(instr.opcode)?.earlyClobbers;
    instr.operands.forEach((operand, index) => {
      if (operand.kind !== "physical") return;
      if (!operand.isDef) {
        const tied = instr.operands[tiedDefOf(target, instr, index)];
        if (tied?.kind === "physical" && tied.name !== operand.name && isExplicit(operand)) {
          this.errors.add("constraint", instr, `$${operand.name} is tied to the result, which is in $${tied.name}`);
        }
      } else if (isExplicit(operand)) {
        this.checkOverlaps(
          instr,
          index,
          operand,
          operand.has(OperandFlag.EarlyClobber) || !!earlyClobbers?.includes(index),
        );
      }
    });
  }

  private checkOverlaps(instr: Instruction, index: number, result: PhysicalOperand, isEarly: boolean): void {
    const { locations } = this.sides.after;
    const own = locations.of(result, instr);
    if (locations.isConstant(own[0])) return;
    instr.operands.forEach((other, at) => {
      if (other.kind !== "physical" || at === index || !isExplicit(other)) return;
      const conflicts = other.isDef
        ? at > index
        : isEarly && other.isRead && tiedDefOf(this.target, instr, at) !== index;
      if (!conflicts || !locations.of(other, instr).some((location) => own.includes(location))) return;
      const reason = other.isDef
        ? `the results $${result.name} and $${other.name} overlap`
        : `$${result.name} is written before the inputs are read, and overlaps $${other.name}`;
      this.errors.add("constraint", instr, reason);
    });
  }

  private checkSlot(instr: Instruction): void {
    const access = this.target.slotAccessOf(instr);
    if (!access) return;
    const { locations } = this.sides.after;
    const name = `%stack.${access.slot}`;
    const object = this.objects.get(access.slot);
    const bank = locations.bankOf(access.register);
    const bits =
      access.firstLane * (bank?.unitBits ?? 0) + locations.of(access.register, instr).length * locations.bits;
    const isMasked = bank?.masked ?? false;
    if (object?.type !== "spill-slot") this.errors.add("constraint", instr, `${name} is not a spill slot`);
    else if (bits > object.size * BITS_PER_BYTE) {
      this.errors.add("constraint", instr, `${name} has ${object.size} bytes, and this needs ${bits / BITS_PER_BYTE}`);
    } else if ((this.slotIsMasked.get(access.slot) ?? isMasked) !== isMasked) {
      this.errors.add("constraint", instr, `${name} is used for both per-thread and wave-wide registers`);
    }
    this.slotIsMasked.set(access.slot, isMasked);
  }
}
