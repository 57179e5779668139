import type { MachineFunction } from "../ir/function.js";
import { FunctionError } from "../ir/function-error.js";
import type { Instruction } from "../ir/instruction.js";
import { OperandFlag, type VirtualOperand } from "../ir/operand.js";
import type { VirtualRegister } from "../ir/register.js";
import type { Analysis } from "../pass/context.js";
import type { LaneRange, RegClass } from "../target/registers.js";
import type { Target } from "../target/target.js";

/** In {@link LaneTable.values}: a lane that holds nothing. */
export const UNDEFINED_VALUE = -1;

/**
 * Numbers all lanes of a function's virtual registers densely, so that analyses can use typed arrays. Registers
 * made later are not in it.
 */
export class LaneTable {
  /** How many lanes there are. */
  readonly count: number;
  /** Whether each register is defined at most once, and whole. */
  readonly isSsa: boolean = true;
  /** By lane, the {@link VirtualRegister.id} of its register. */
  readonly owners: Int32Array;
  /** By lane, its {@link Bank.index}. */
  readonly banks: Uint8Array;
  /**
   * By lane, the lane that stands for its value. In SSA form `REG_SEQUENCE` and `INSERT_SUBREG` only give new names
   * to values, and `IMPLICIT_DEF` gives {@link UNDEFINED_VALUE}. Outside SSA form each lane stands for itself.
   */
  readonly values: Int32Array;
  /** @internal By register id, the number of its lane 0. One more entry closes the last register. */
  readonly firstLanes: Int32Array;
  private readonly classes: (RegClass | undefined)[];
  private readonly definitions: (Instruction | undefined)[];
  private readonly aliases: Uint8Array;

  /** @throws {@link FunctionError} if a register has no class that the target can allocate. */
  constructor(
    private readonly fn: MachineFunction,
    private readonly target: Target,
  ) {
    const { length } = fn.registers;
    this.classes = new Array(length).fill(undefined);
    this.definitions = new Array(length).fill(undefined);
    this.aliases = new Uint8Array(length);
    this.isSsa = this.survey();
    this.firstLanes = new Int32Array(length + 1);
    for (let id = 0; id < length; id++) this.firstLanes[id + 1] = this.firstLanes[id] + (this.classes[id]?.lanes ?? 0);
    this.count = this.firstLanes[length];
    this.owners = new Int32Array(this.count);
    this.banks = new Uint8Array(this.count);
    this.values = new Int32Array(this.count);
    const { classes, definitions, owners, banks, values, isSsa } = this;
    for (let id = 0, lane = 0; id < length; id++) {
      const regClass = classes[id];
      if (!regClass) continue;
      const bank = regClass.bank.index;
      const isUndefined = isSsa && !definitions[id];
      for (const end = lane + regClass.lanes; lane < end; lane++) {
        owners[lane] = id;
        banks[lane] = bank;
        values[lane] = isUndefined ? UNDEFINED_VALUE : lane;
      }
    }
    if (this.isSsa) this.foldAliases();
  }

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
    return this.firstLanes[register.id + 1] - this.firstLanes[register.id];
  }

  /** The number of the operand's lowest lane. */
  firstOf(operand: VirtualOperand): number {
    return this.firstLanes[operand.register.id] + (operand.subreg ? this.rangeOf(operand).first : 0);
  }

  /** How many lanes the operand names. */
  widthOf(operand: VirtualOperand): number {
    if (operand.subreg) return this.rangeOf(operand).count;
    const { id } = operand.register;
    return this.firstLanes[id + 1] - this.firstLanes[id];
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

  private survey(): boolean {
    const { classes, definitions } = this;
    let isSsa = true;
    for (const block of this.fn.blocks) {
      for (let instr = block.first; instr; instr = instr.next) {
        const { operands } = instr;
        for (let at = 0, count = operands.length; at < count; at++) {
          const operand = operands[at];
          if (operand.kind !== "virtual") continue;
          const { register, subreg } = operand;
          const regClass = classes[register.id] ?? this.lookUpClass(register, instr);
          if (subreg && !this.target.subregLanes(regClass, subreg)) {
            throw new FunctionError(this.fn, `the class ${regClass.name} has no subregister ${subreg}`, instr);
          }
          if (!(operand.flags & OperandFlag.Def)) continue;
          if (subreg || definitions[register.id]) isSsa = false;
          definitions[register.id] = instr;
        }
      }
    }
    return isSsa;
  }

  private lookUpClass(register: VirtualRegister, instr: Instruction): RegClass {
    const regClass = this.target.regClass(register.className);
    this.classes[register.id] = regClass;
    if (regClass) return regClass;
    const cause = instr.opcode.startsWith("G_")
      ? `${instr.opcode} is a generic opcode; instructions must be selected first`
      : `%${register.name} has the class ${register.className}, which cannot be allocated on ${this.target.name}`;
    throw new FunctionError(this.fn, cause, instr);
  }

  private foldAliases(): void {
    const { values } = this;
    for (let id = 0; id < this.definitions.length; id++) {
      const instr = this.definitions[id];
      if (
        instr &&
        (instr.opcode === "IMPLICIT_DEF" || instr.opcode === "REG_SEQUENCE" || instr.opcode === "INSERT_SUBREG")
      ) {
        this.foldAlias(instr);
      }
    }
    for (let lane = 0, count = this.count; lane < count; lane++) {
      if (values[lane] === lane) continue;
      // Only broken SSA has a cycle of names, and that holds no value.
      let root = lane;
      for (let hops = 0; root >= 0 && values[root] !== root; hops++)
        root = hops > this.count ? UNDEFINED_VALUE : values[root];
      for (let at = lane; at >= 0 && values[at] !== root; ) {
        const next = values[at];
        values[at] = root;
        at = next;
      }
    }
  }

  private foldAlias(instr: Instruction): void {
    const { operands } = instr;
    const result = operands[0];
    if (result.kind !== "virtual") return;
    const regClass = this.classOf(result.register);
    const parts: [VirtualOperand, LaneRange][] = [];
    for (let at = 1; at < operands.length && instr.opcode !== "IMPLICIT_DEF"; at++) {
      const input = operands[at];
      const isBase = instr.opcode === "INSERT_SUBREG" && at === 1;
      const index = isBase ? undefined : operands[++at];
      const range =
        index?.kind === "text" ? this.target.subregLanes(regClass, index.text.slice("%subreg.".length)) : undefined;
      const lanes = isBase ? { first: 0, count: regClass.lanes } : range;
      if (input.kind !== "virtual" || !lanes) return;
      if (this.classOf(input.register).bank !== regClass.bank || this.widthOf(input) !== lanes.count) return;
      parts.push([input, lanes]);
    }
    const base = this.baseOf(result.register);
    this.aliases[result.register.id] = 1;
    this.values.fill(UNDEFINED_VALUE, base, base + regClass.lanes);
    for (const [input, { first, count }] of parts) {
      const source = this.firstOf(input);
      for (let lane = 0; lane < count; lane++)
        this.values[base + first + lane] = input.isRead ? source + lane : UNDEFINED_VALUE;
    }
  }
}

/** The numbering of lanes. */
export const laneTable: Analysis<LaneTable> = { name: "lanes", compute: ({ fn, target }) => new LaneTable(fn, target) };
