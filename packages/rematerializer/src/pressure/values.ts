import {
  type Instruction,
  type LaneTable,
  type MachineFunction,
  type Target,
  UNDEFINED_VALUE,
  type VirtualOperand,
  type VirtualRegister,
} from "@ssara/mir-ir";
import { isNaming } from "../mobility.js";

/** A {@link LaneTable} that grows with the clones. Read the arrays afresh after each `add`. */
export class Values {
  count: number;
  roots: Int32Array;
  banks: Uint8Array;
  private owners: Int32Array;
  private readonly firstClone: number;
  /** By register id, the number of its lane 0, and how many lanes it has. */
  readonly bases: number[];
  readonly sizes: number[];

  constructor(
    private readonly fn: MachineFunction,
    private readonly target: Target,
    private readonly lanes: LaneTable,
  ) {
    this.count = lanes.count;
    this.roots = lanes.values.slice();
    this.banks = lanes.banks;
    this.owners = lanes.owners;
    this.firstClone = fn.registers.length;
    this.bases = fn.registers.map((register) => lanes.baseOf(register));
    this.sizes = fn.registers.map((register) => lanes.sizeOf(register));
  }

  isClone(register: VirtualRegister): boolean {
    return register.id >= this.firstClone;
  }

  isAlias(instr: Instruction): boolean {
    if (!isNaming(instr)) return false;
    const result = instr.operands[0];
    return result.kind === "virtual" && (this.isClone(result.register) || this.lanes.isAlias(instr));
  }

  registerOf(value: number): VirtualRegister {
    return this.fn.registers[this.owners[value]];
  }

  baseOf(register: VirtualRegister): number {
    return this.bases[register.id];
  }

  sizeOf(register: VirtualRegister): number {
    return this.sizes[register.id];
  }

  /** Appends to `list` the value of each defined lane that the operand names. */
  collect({ register, subreg }: VirtualOperand, list: number[]): void {
    const { roots } = this;
    const range = subreg ? this.rangeOf(register, subreg) : undefined;
    let lane = this.bases[register.id] + (range ? range.first : 0);
    for (const end = lane + (range ? range.count : this.sizes[register.id]); lane < end; lane++) {
      if (roots[lane] >= 0) list.push(roots[lane]);
    }
  }

  /** Numbers the lanes of the registers that a clone defines. */
  add(instr: Instruction): void {
    for (const operand of instr.operands) {
      if (operand.kind !== "virtual" || !operand.isDef || this.sizes[operand.register.id] > 0) continue;
      const { register } = operand;
      const regClass = this.target.regClass(register.className);
      const end = this.count + (regClass?.lanes ?? 0);
      if (end > this.roots.length) this.grow(2 * end);
      this.bases[register.id] = this.count;
      this.sizes[register.id] = end - this.count;
      this.banks.fill(regClass?.bank.index ?? 0, this.count, end);
      this.owners.fill(register.id, this.count, end);
      for (; this.count < end; this.count++) this.roots[this.count] = this.count;
    }
  }

  /** Works out again which values an alias names. */
  refold({ opcode, operands }: Instruction): void {
    const [result] = operands;
    if (result.kind !== "virtual") return;
    const base = this.baseOf(result.register);
    const whole = { first: 0, count: this.sizeOf(result.register) };
    this.roots.fill(UNDEFINED_VALUE, base, base + whole.count);
    for (let at = 1; at < operands.length && opcode !== "IMPLICIT_DEF"; at++) {
      const input = operands[at];
      const index = opcode === "INSERT_SUBREG" && at === 1 ? undefined : operands[++at];
      const range = index?.kind === "text" ? this.rangeOf(result.register, index.text.slice("%subreg.".length)) : whole;
      if (input.kind !== "virtual" || !range) continue;
      const to = base + range.first;
      const from =
        this.baseOf(input.register) + ((input.subreg && this.rangeOf(input.register, input.subreg)?.first) || 0);
      if (input.isRead) this.roots.copyWithin(to, from, from + range.count);
      else this.roots.fill(UNDEFINED_VALUE, to, to + range.count);
    }
  }

  rangeOf(register: VirtualRegister, subreg: string): ReturnType<Target["subregLanes"]> {
    const regClass = this.isClone(register) ? this.target.regClass(register.className) : this.lanes.classOf(register);
    return regClass && this.target.subregLanes(regClass, subreg);
  }

  private grow(capacity: number): void {
    const { roots, banks, owners } = this;
    this.roots = new Int32Array(capacity);
    this.banks = new Uint8Array(capacity);
    this.owners = new Int32Array(capacity);
    this.roots.set(roots);
    this.banks.set(banks);
    this.owners.set(owners);
  }
}
