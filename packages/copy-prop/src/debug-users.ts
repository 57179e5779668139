import { type Instruction, Op, Operands, type PhysicalOperand } from "@ssara/mir-ir";
import type { Register, Registers } from "./registers.js";

interface DebugUse {
  readonly instr: Instruction;
  readonly operand: PhysicalOperand;
  readonly time: number;
}

/** During a backward walk: the debug operands further down that describe what each unit holds now. */
export class DebugUsers {
  private readonly byUnit = new Map<number, DebugUse[]>();

  constructor(private readonly registers: Registers) {}

  get isEmpty(): boolean {
    return this.byUnit.size === 0;
  }

  clear(): void {
    this.byUnit.clear();
  }

  add(instr: Instruction, time: number): void {
    for (const operand of instr.operands) {
      if (operand.kind !== "physical") continue;
      this.file({ instr, operand, time }, this.registers.of(operand, instr));
    }
  }

  private file(use: DebugUse, { units }: Register): void {
    for (const unit of units) {
      const uses = this.byUnit.get(unit) ?? [];
      uses.push(use);
      this.byUnit.set(unit, uses);
    }
  }

  /** These units are written here, so the values above are not the ones described. */
  forget(units: readonly number[]): void {
    for (const unit of units) this.byUnit.delete(unit);
  }

  /**
   * `from` no longer holds the value. Its users are sent to `to`, if that holds it for them: it does above the
   * instruction that the walk passed at the time `until`. The others lose their location.
   */
  redirect(from: Register, to: Register | undefined, until: number): void {
    const uses = new Map<PhysicalOperand, DebugUse>();
    for (const unit of from.units) for (const use of this.byUnit.get(unit) ?? []) uses.set(use.operand, use);
    this.forget(from.units);
    for (const use of uses.values()) {
      const { instr, operand, time } = use;
      if (to && operand.nameId === from.nameId && time > until) {
        operand.name = to.name;
        this.file(use, to);
      } else if (instr.opcodeId === Op.DebugPhi) instr.remove();
      else instr.operands = instr.operands.map((old) => (old === operand ? Operands.text("$noreg") : old));
    }
  }
}
