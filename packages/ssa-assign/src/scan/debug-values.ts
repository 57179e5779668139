import {
  type Block,
  type FunctionContext,
  type Instruction,
  type LaneTable,
  PhysicalOperand,
  type RegClass,
  splitDebugValue,
  type VirtualOperand,
} from "@ssara/mir-ir";
import type { Placement, RegisterFile } from "./register-file.js";

/** Gives debug instructions the registers of their values, and repeats them when a value moves. */
export class DebugValues {
  /** By variable, its descriptions in this block, as they were with virtual registers. */
  private readonly active = new Map<string, Instruction[]>();

  constructor(
    private readonly context: FunctionContext,
    private readonly lanes: LaneTable,
    private readonly file: RegisterFile,
  ) {}

  startBlock(): void {
    if (this.active.size > 0) this.active.clear();
  }

  rewrite(instr: Instruction): void {
    const at = instr.opcode === "DBG_VALUE" ? 2 : 0;
    const [variable, expression] = instr.operands
      .slice(at)
      .map((operand) => (operand.kind === "text" ? operand.text : ""));
    const isOtherFragment = ({ operands }: Instruction): boolean => {
      const other = operands[at + 1];
      const [start, end] = fragmentOf(expression ?? "");
      const [otherStart, otherEnd] = fragmentOf(other?.kind === "text" ? other.text : "");
      return end <= otherStart || otherEnd <= start;
    };
    if (variable)
      this.active.set(variable, [...(this.active.get(variable) ?? []).filter(isOtherFragment), instr.clone()]);
    this.locate(instr);
  }

  /** Repeats, before `position`, the descriptions of values that have just moved. */
  follow(relocations: readonly Placement[], block: Block, position: Instruction | undefined): void {
    if (this.active.size === 0 || relocations.length === 0) return;
    const moved = new Set(relocations.map(([, value]) => value));
    for (const description of [...this.active.values()].flat()) {
      const isMoved = description.operands.some(
        (operand) => operand.kind === "virtual" && this.valuesOf(operand).some((value) => moved.has(value)),
      );
      if (isMoved) this.locate(block.insert(description.clone(), position));
    }
  }

  private valuesOf(operand: VirtualOperand): number[] {
    const first = this.lanes.firstOf(operand);
    return [...this.lanes.values.subarray(first, first + this.lanes.widthOf(operand))];
  }

  private locate(instr: Instruction): void {
    const { target } = this.context;
    const { locations, contents } = this.file;
    for (const operand of [...instr.operands]) {
      if (operand.kind !== "virtual") continue;
      const whole = this.lanes.classOf(operand.register);
      const units = this.valuesOf(operand).map((value) =>
        value >= 0 && contents[locations[value]] === value ? locations[value] : -1,
      );
      const named = (regClass: RegClass | undefined, unit: number): PhysicalOperand | undefined =>
        regClass?.firstUnits.includes(unit)
          ? new PhysicalOperand(target.registerName(regClass, unit), operand.flags)
          : undefined;
      const isInOne = units.every((unit, lane) => unit === units[0] + lane);
      const single = isInOne
        ? named(operand.subreg ? target.subregClass(whole, operand.subreg) : whole, units[0])
        : undefined;
      const parts = single ? [single] : units.map((unit) => named(target.plainClass(whole.bank, 1), unit));
      splitDebugValue(instr, operand, parts, whole.bank.unitBits);
    }
  }
}

/** The bits of its variable that an expression describes. */
function fragmentOf(expression: string): [start: number, end: number] {
  const match = /DW_OP_LLVM_fragment, (\d+), (\d+)/.exec(expression);
  return match ? [Number(match[1]), Number(match[1]) + Number(match[2])] : [0, Infinity];
}
