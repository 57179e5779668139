import type { Block } from "../ir/block.js";
import type { MachineFunction } from "../ir/function.js";
import { FunctionError } from "../ir/function-error.js";
import { Instruction } from "../ir/instruction.js";
import {
  isRegister,
  type Operand,
  OperandFlag,
  Operands,
  PhysicalOperand,
  type RegisterOperand,
} from "../ir/operand.js";
import type { StackObject } from "../ir/register.js";
import type { Carriers } from "../target/carriers.js";
import type { Bank, Budget, LaneRange, RegClass } from "../target/registers.js";
import type { Move, OpcodeInfo, SlotAccess } from "../target/semantics.js";
import type { Target, TargetOptions } from "../target/target.js";
import { DescribedCarriers } from "./described-carriers.js";
import type { Role } from "./description.js";
import type { InstructionTable } from "./instruction-table.js";
import { lowerCopy } from "./lower-copy.js";
import type { NamedClass, RegisterTable } from "./register-table.js";

const OPERAND_KINDS: Readonly<Record<string, Operand["kind"]>> = { imm: "immediate", block: "block", slot: "stack" };
/** Names the class of exactly one part of each register of another, as in `sub1_of_pair`. */
const PART_CLASS = /^(sub\d+(?:_sub\d+)*)_of_(.+)$/;
const NO_UNITS: readonly number[] = [];

const indexOf = ({ first, count }: LaneRange): string =>
  Array.from({ length: count }, (_, at) => `sub${first + at}`).join("_");

interface Part {
  readonly lanes: LaneRange;
  readonly regClass: NamedClass;
}

/** The {@link Target} contract, answered from a description. */
export class DescribedTarget implements Target {
  readonly banks: readonly Bank[];
  readonly unitCount: number;
  readonly carriers: Carriers | undefined;
  private readonly budgets: readonly Budget[];
  /** By the class's name and then the index. */
  private readonly subregs = new Map<string, Map<string, Part | undefined>>();

  constructor(
    readonly name: string,
    private readonly registers: RegisterTable,
    private readonly instructions: InstructionTable,
    private readonly fn: MachineFunction,
    private readonly options: TargetOptions,
  ) {
    const { limits = {} } = options;
    this.banks = registers.banks;
    this.unitCount = registers.unitNames.length;
    const { moves } = instructions;
    this.carriers = moves.dependsOnClass ? new DescribedCarriers(name, registers, moves, fn) : undefined;
    for (const [bank, limit] of Object.entries(limits)) {
      if (!this.banks.some((each) => each.name === bank))
        throw new FunctionError(fn, `${name} has no bank ${bank} to limit`);
      if (!Number.isInteger(limit) || limit < 0)
        throw new FunctionError(fn, `the limit for ${bank} must be a whole number`);
    }
    this.budgets = this.banks.map(({ name: bank, firstUnit, unitCount }) => {
      const limit = Object.hasOwn(limits, bank) ? Math.min(unitCount, limits[bank]) : unitCount;
      const units = Array.from({ length: limit }, (_, at) => firstUnit + at).filter((unit) => !this.isReserved(unit));
      return { units, limit, reason: limit < unitCount ? `the requested limit of ${limit}` : `all that ${name} has` };
    });
  }

  forFunction(fn: MachineFunction): Target {
    return fn === this.fn ? this : new DescribedTarget(this.name, this.registers, this.instructions, fn, this.options);
  }

  regClass(name: string): NamedClass | undefined {
    const declared = this.registers.classes.get(name);
    if (declared) return declared;
    const [, index, parent] = PART_CLASS.exec(name) ?? [];
    const whole = parent && this.regClass(parent);
    return whole ? this.subregClass(whole, index) : undefined;
  }

  subregLanes(regClass: RegClass, index: string): LaneRange | undefined {
    return this.subreg(regClass, index)?.lanes;
  }

  subregIndex(regClass: RegClass, lanes: LaneRange): string | undefined {
    const index = indexOf(lanes);
    return this.subreg(regClass, index) && index;
  }

  subregClass(regClass: RegClass, index: string): NamedClass | undefined {
    return this.subreg(regClass, index)?.regClass;
  }

  plainClass(bank: Bank, lanes: number): RegClass | undefined {
    return this.instructions.plainClasses[bank.index].get(lanes);
  }

  registerUnits(name: string): readonly number[] | undefined {
    return this.registers.units.get(name);
  }

  registerName(regClass: RegClass, firstUnit: number): string {
    const name = this.regClass(regClass.name)?.names.get(firstUnit);
    if (name === undefined) throw new RangeError(`no register of ${regClass.name} starts at unit ${firstUnit}`);
    return name;
  }

  isReserved(unit: number): boolean {
    return this.registers.reserved.has(unit);
  }

  isConstant(unit: number): boolean {
    return this.registers.constant.has(unit);
  }

  clobberedUnits(instr: Instruction): readonly number[] {
    return this.instructions.opcodes.get(instr.opcode)?.clobbered ?? NO_UNITS;
  }

  budget(bank: Bank): Budget {
    return this.budgets[bank.index];
  }

  opcode(name: string): OpcodeInfo | undefined {
    return this.instructions.infos.get(name);
  }

  faultIn(instr: Instruction): string | undefined {
    const opcode = this.instructions.opcodes.get(instr.opcode);
    if (!opcode) return undefined;
    const { kinds, defCount, name, description, clobbered } = opcode;
    const explicit = instr.operands.filter((each) =>
      isRegister(each) ? !each.has(OperandFlag.Implicit) : each.kind !== "text",
    );
    const defs = explicit.filter((each) => isRegister(each) && each.isDef).length;
    if (explicit.length !== kinds.length || defs !== defCount) {
      return `${name} takes ${defCount} definitions and ${kinds.length - defCount} uses, not ${defs} and ${explicit.length - defs}`;
    }
    const wrong = kinds.findIndex((kind, at) => !this.fits(instr.operands[at], kind));
    if (wrong >= 0)
      return `operand ${wrong} of ${name} must be ${Object.hasOwn(OPERAND_KINDS, kinds[wrong]) ? "of the kind" : "in the class"} ${kinds[wrong]}`;
    for (const [isDef, names = []] of [
      [false, description.reads],
      [true, description.writes],
    ] as const) {
      const absent = names.find(
        (each) =>
          !instr.operands.some(
            (operand) => operand.kind === "physical" && operand.name === each && operand.isDef === isDef,
          ),
      );
      if (absent) return `${name} needs the operand ${isDef ? "implicit-def" : "implicit"} $${absent}`;
    }
    const lacksMask = clobbered.length > 0 && !instr.operands.some((each) => each.kind === "text");
    return lacksMask ? `${name} needs the operand ${registerMaskOf(name)}` : undefined;
  }

  fitsOperand(opcode: string, operandIndex: number, name: string): boolean | undefined {
    const wanted = this.classOfOperand(opcode, operandIndex);
    return wanted && this.registers.has(wanted, name);
  }

  widestClass(instr: Instruction, operandIndex: number, regClass: RegClass): RegClass {
    if (instr.opcode !== "COPY") return this.classOfOperand(instr.opcode, operandIndex) ?? regClass;
    const [to, from] = instr.operands.filter(isRegister).map((operand) => this.bankOf(operand));
    return (to === from && this.plainClass(regClass.bank, regClass.lanes)) || regClass;
  }

  acceptsRegister(instr: Instruction, operandIndex: number, name: string): boolean {
    const { registers, instructions } = this;
    if (instructions.opcodes.has(instr.opcode)) return this.fitsOperand(instr.opcode, operandIndex, name) ?? false;
    // A built-in opcode may take another register of any class that holds the present one.
    const present = instr.operands[operandIndex];
    if (![...registers.classes.values()].some((each) => this.fits(present, each.name) && registers.has(each, name)))
      return false;
    const [to, from] = instr.operands.map((operand, at) => (at === operandIndex ? new PhysicalOperand(name) : operand));
    if (instr.opcode !== "COPY" || to.kind !== "physical" || from.kind !== "physical") return true;
    return lowerCopy(registers, instructions.moves, to.name, from.name) !== undefined;
  }

  isRecomputable(instr: Instruction): boolean {
    const opcode = this.instructions.opcodes.get(instr.opcode);
    return (
      this.isConversion(instr) || (opcode?.description.pure === true && !this.opcode(instr.opcode)?.hasSideEffects)
    );
  }

  movesOf(instr: Instruction): readonly Move[] | undefined {
    const role = this.roleOf(instr);
    if ((role !== "copy" && role !== "swap") || this.isConversion(instr)) return undefined;
    const [a, b, c, d] = instr.operands.filter(isRegister);
    if (role === "copy") return b && [{ destination: a, source: b }];
    return [
      { destination: a, source: c },
      { destination: b, source: d },
    ];
  }

  slotAccessOf({ opcode, operands: [register, slot] }: Instruction): SlotAccess | undefined {
    const kind = this.instructions.opcodes.get(opcode)?.description.role;
    if ((kind !== "spill" && kind !== "reload") || !isRegister(register) || slot.kind !== "stack") return undefined;
    return { kind, register, slot: slot.id, firstLane: 0 };
  }

  /** {@link Machine.read} chooses the machine's own instruction, once the registers are known. */
  copy(destination: RegisterOperand, source: RegisterOperand): Instruction {
    destination.set(OperandFlag.Def, true);
    return new Instruction("COPY", [destination, source]);
  }

  swap(first: string, second: string): Instruction[] | undefined {
    const { moves } = this.instructions;
    // The caller asks the carriers before it uses one that may not keep all bits.
    const move = moves.within("swap", first, second, undefined) ?? moves.taking("swap", first, second)[0];
    if (!move) return undefined;
    const names = [first, second].map((name) => this.registers.nameIn(move.to, name));
    const defs = names.map((name) => new PhysicalOperand(name, OperandFlag.Def));
    return [new Instruction(move.name, [...defs, ...names.reverse().map((name) => new PhysicalOperand(name))])];
  }

  createSlot({ bank, lanes }: RegClass): StackObject {
    const bytes = Math.ceil(bank.unitBits / 8);
    return this.fn.createSpillSlot(lanes * bytes, 2 ** Math.ceil(Math.log2(bytes)));
  }

  spill(source: RegisterOperand, regClass: RegClass, slot: StackObject): Instruction {
    return this.access("spill", source, regClass, slot);
  }

  reload(destination: RegisterOperand, regClass: RegClass, slot: StackObject): Instruction {
    destination.set(OperandFlag.Def, true);
    return this.access("reload", destination, regClass, slot);
  }

  jump(destination: Block): Instruction {
    return new Instruction(this.instructions.jump, [Operands.block(destination)]);
  }

  /** Whether the operand is of a kind that an instruction's description names. */
  fits(operand: Operand, kind: string): boolean {
    const wanted = this.registers.classes.get(kind);
    if (!wanted) return operand.kind === OPERAND_KINDS[kind];
    if (operand.kind === "physical") return this.registers.has(wanted, operand.name);
    if (operand.kind !== "virtual") return false;
    const regClass = this.regClass(operand.register.className);
    if (!regClass || (regClass === wanted && !operand.subreg)) return regClass === wanted;
    return this.registers.holds(
      wanted,
      regClass,
      operand.subreg ? this.subregLanes(regClass, operand.subreg) : undefined,
    );
  }

  private classOfOperand(opcode: string, operandIndex: number): NamedClass | undefined {
    return this.regClass(this.instructions.opcodes.get(opcode)?.kinds[operandIndex] ?? "");
  }

  private roleOf({ opcode }: Instruction): Role | undefined {
    return opcode === "COPY" ? "copy" : this.instructions.opcodes.get(opcode)?.description.role;
  }

  /** Between banks whose registers differ in size, a copy is an operation like any other. */
  private isConversion(instr: Instruction): boolean {
    if (this.roleOf(instr) !== "copy") return false;
    const [to, from] = instr.operands.filter(isRegister).map((operand) => this.bankOf(operand));
    return to?.unitBits !== from?.unitBits;
  }

  private bankOf(operand: RegisterOperand): Bank | undefined {
    if (operand.kind === "virtual") return this.regClass(operand.register.className)?.bank;
    return this.registers.bankOf(this.registerUnits(operand.name)?.[0] ?? -1);
  }

  private access(
    role: "spill" | "reload",
    register: RegisterOperand,
    regClass: RegClass,
    { id }: StackObject,
  ): Instruction {
    const opcode = this.instructions.moves.accessesFor(this.regClass(regClass.name) as NamedClass)?.[role];
    if (!opcode)
      throw new FunctionError(this.fn, `${this.name} has no instruction to ${role} the class ${regClass.name}`);
    return new Instruction(opcode.name, [register, Operands.stack(id)]);
  }

  /** An index exists where some class holds that part of every register. */
  private subreg(regClass: RegClass, index: string): Part | undefined {
    const known = this.subregs.get(regClass.name) ?? new Map();
    this.subregs.set(regClass.name, known);
    if (known.has(index)) return known.get(index);
    const lanes = { first: Number.parseInt(index.slice("sub".length), 10), count: index.split("_").length };
    const isPart =
      indexOf(lanes) === index &&
      lanes.first >= 0 &&
      lanes.count < regClass.lanes &&
      lanes.first + lanes.count <= regClass.lanes;
    known.set(index, isPart ? this.partOf(regClass, lanes) : undefined);
    return known.get(index);
  }

  /** A part may be an operand of any class that holds it, and so may its own parts. Its class must promise as much. */
  private partOf(whole: RegClass, lanes: LaneRange): Part | undefined {
    const { registers } = this;
    const isNarrow = (each: NamedClass): number => Number(!this.instructions.moves.namesWholeUnits(each));
    const holders = [...registers.classes.values()]
      .filter((each) => registers.holds(each, whole, lanes))
      .sort((a, b) => isNarrow(a) - isNarrow(b) || a.firstUnits.length - b.firstUnits.length);
    const [smallest] = holders;
    if (!smallest) return undefined;
    const firstUnits = registers.openUnits(whole).map((unit) => unit + lanes.first);
    const isTight =
      lanes.count === 1
        ? holders.every((each) => registers.holds(each, smallest))
        : registers.openUnits(smallest).length === firstUnits.length;
    if (isTight) return { lanes, regClass: smallest };
    const names = new Map([...smallest.names].filter(([unit]) => firstUnits.includes(unit)));
    return { lanes, regClass: { ...smallest, name: `${indexOf(lanes)}_of_${whole.name}`, firstUnits, names } };
  }
}

/** Passes look for clobbers only on instructions with a text operand, which is how MIR writes a register mask. */
export function registerMaskOf(opcode: string): string {
  return `csr_${opcode}`;
}
