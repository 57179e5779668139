import type { MachineFunction } from "../ir/function.js";
import type { Instruction } from "../ir/instruction.js";
import type { VirtualOperand } from "../ir/operand.js";
import type { VirtualRegister } from "../ir/register.js";
import { NO_ENTRIES } from "../support/arrays.js";
import type { LaneRange, RegClass } from "../target/registers.js";
import type { TableTarget } from "./table-target.js";

/** In {@link LaneTable.values}: a lane that holds nothing. */
export const UNDEFINED_VALUE = -1;
const NO_BANKS = new Uint8Array(0);

/**
 * Numbers all lanes of a function's virtual registers densely, so that analyses can use typed arrays. Registers
 * made later are not in it, unless it is that of a `FunctionTable`.
 */
export class LaneTable {
  /** How many lanes there are. */
  readonly count: number = 0;
  /** Whether each register is defined at most once, and whole. */
  readonly isSsa: boolean = true;
  /** By lane, the {@link VirtualRegister.id} of its register. */
  readonly owners: Int32Array = NO_ENTRIES;
  /** By lane, its {@link Bank.index}. */
  readonly banks: Uint8Array = NO_BANKS;
  /**
   * By lane, the lane that stands for its value. In SSA form `REG_SEQUENCE` and `INSERT_SUBREG` only give new names
   * to values, and `IMPLICIT_DEF` gives -1. Outside SSA form each lane stands for itself.
   */
  readonly values: Int32Array = NO_ENTRIES;
  /** @hidden By register id, the number of its lane 0. One more entry closes the last register. */
  readonly firstLanes: Int32Array = NO_ENTRIES;
  /** @hidden By register id, like the rest. */
  readonly sizes: Int32Array = NO_ENTRIES;
  /** @hidden 1 for the result of an alias. */
  readonly aliases: Int32Array = NO_ENTRIES;
  /** @hidden */
  readonly classes: (RegClass | undefined)[] = [];
  /** @hidden */
  readonly definitions: (Instruction | undefined)[] = [];

  /** @internal */
  constructor(
    private readonly fn: MachineFunction,
    private readonly target: TableTarget,
  ) {}

  /** The register's class. */
  classOf(register: VirtualRegister): RegClass {
    const regClass = this.classes[register.id];
    if (!regClass) throw new RangeError(`%${register.name} was not in the function when its lanes were numbered`);
    return regClass;
  }

  /** The lanes of its register that the operand names. */
  rangeOf(operand: VirtualOperand): LaneRange {
    const regClass = this.classOf(operand.register);
    return (operand.subreg && this.target.subregLanes(regClass, operand.subreg)) || { first: 0, count: regClass.lanes };
  }

  /** The number of the register's lane 0. The others follow it. */
  baseOf(register: VirtualRegister): number {
    return this.firstLanes[register.id];
  }

  /** How many lanes the register has. 0 if no instruction names it. */
  sizeOf(register: VirtualRegister): number {
    return this.sizes[register.id];
  }

  /** The number of the operand's lowest lane. */
  firstOf(operand: VirtualOperand): number {
    return this.firstLanes[operand.register.id] + (operand.subreg ? this.rangeOf(operand).first : 0);
  }

  /** How many lanes the operand names. */
  widthOf(operand: VirtualOperand): number {
    return operand.subreg ? this.rangeOf(operand).count : this.sizes[operand.register.id];
  }

  /** The register that has this lane. */
  registerOf(lane: number): VirtualRegister {
    return this.fn.registers[this.owners[lane]];
  }

  /** The instruction that defines the register; outside SSA form, the last in the layout. */
  definitionOf(register: VirtualRegister): Instruction | undefined {
    return this.definitions[register.id];
  }

  /** Whether the instruction only names values (see {@link LaneTable.values}), and so reads and writes nothing. */
  isAlias(instr: Instruction): boolean {
    const result = instr.operands[0];
    return result?.kind === "virtual" && this.aliases[result.register.id] === 1 && result.isDef;
  }

  /** A lane's name for people, such as `%12.sub1`. */
  nameOf(lane: number, count = 1): string {
    const register = this.registerOf(lane);
    const regClass = this.classOf(register);
    const first = lane - this.baseOf(register);
    if (count === regClass.lanes) return `%${register.name}`;
    return `%${register.name}.${this.target.subregIndex(regClass, { first, count }) ?? `lane${first}`}`;
  }
}
