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
import type { Bank, Budget, LaneRange, RegClass } from "../target/registers.js";
import type { Move, OpcodeInfo, SlotAccess } from "../target/semantics.js";
import type { Target, TargetOptions } from "../target/target.js";
import type { InstructionTable } from "./instruction-table.js";
import type { RegisterTable } from "./register-table.js";

const OPERAND_KINDS: Readonly<Record<string, Operand["kind"]>> = { imm: "immediate", block: "block", slot: "stack" };
const NO_UNITS: readonly number[] = [];

const indexOf = ({ first, count }: LaneRange): string =>
  Array.from({ length: count }, (_, at) => `sub${first + at}`).join("_");

/** The {@link Target} contract, answered from a description. */
export class DescribedTarget implements Target {
  readonly banks: readonly Bank[];
  readonly unitCount: number;
  private readonly budgets: readonly Budget[];
  /** By the class's name and then the index. */
  private readonly subregs = new Map<string, Map<string, { lanes: LaneRange; regClass: RegClass } | undefined>>();

  constructor(
    readonly name: string,
    private readonly registers: RegisterTable,
    private readonly instructions: InstructionTable,
    private readonly fn: MachineFunction,
    { limits = {} }: TargetOptions,
  ) {
    this.banks = registers.banks;
    this.unitCount = registers.unitNames.length;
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

  regClass(name: string): RegClass | undefined {
    return this.registers.classes.get(name);
  }

  subregLanes(regClass: RegClass, index: string): LaneRange | undefined {
    return this.subreg(regClass, index)?.lanes;
  }

  subregIndex(regClass: RegClass, lanes: LaneRange): string | undefined {
    const index = indexOf(lanes);
    return this.subreg(regClass, index) && index;
  }

  subregClass(regClass: RegClass, index: string): RegClass | undefined {
    return this.subreg(regClass, index)?.regClass;
  }

  plainClass(bank: Bank, lanes: number): RegClass | undefined {
    return this.instructions.plainClasses[bank.index].get(lanes);
  }

  registerUnits(name: string): readonly number[] | undefined {
    return this.registers.units.get(name);
  }

  registerName(regClass: RegClass, firstUnit: number): string {
    const name = this.registers.classes.get(regClass.name)?.names.get(firstUnit);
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

  acceptsRegister(instr: Instruction, operandIndex: number, name: string): boolean {
    const opcode = this.instructions.opcodes.get(instr.opcode);
    if (opcode)
      return operandIndex < opcode.kinds.length && this.fits(new PhysicalOperand(name), opcode.kinds[operandIndex]);
    // A built-in opcode may take another register of any class that holds the present one.
    const present = instr.operands[operandIndex];
    return [...this.registers.classes.keys()].some(
      (kind) => this.fits(present, kind) && this.fits(new PhysicalOperand(name), kind),
    );
  }

  isRecomputable(instr: Instruction): boolean {
    // Between registers of different sizes, a copy is a conversion like any other.
    const [move] = this.movesOf(instr) ?? [];
    if (move) return this.bankOf(move.destination)?.unitBits !== this.bankOf(move.source)?.unitBits;
    const opcode = this.instructions.opcodes.get(instr.opcode);
    return opcode?.description.pure === true && opcode.clobbered.length === 0;
  }

  movesOf({ opcode, operands }: Instruction): readonly Move[] | undefined {
    const role = opcode === "COPY" ? "copy" : this.instructions.opcodes.get(opcode)?.description.role;
    if (role !== "copy" && role !== "swap") return undefined;
    const [a, b, c, d] = operands.filter(isRegister);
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
    const defs = [first, second].map((name) => new PhysicalOperand(name, OperandFlag.Def));
    for (const { name, description, kinds } of this.instructions.opcodes.values()) {
      if (description.role !== "swap" || !defs.every((def) => this.fits(def, kinds[0]))) continue;
      return [new Instruction(name, [...defs, new PhysicalOperand(second), new PhysicalOperand(first)])];
    }
    return undefined;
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
    if (operand.kind === "physical") {
      const units = this.registerUnits(operand.name);
      return units?.length === wanted.lanes && wanted.names.has(units[0]);
    }
    if (operand.kind !== "virtual") return false;
    const regClass = this.regClass(operand.register.className);
    if (!regClass || (regClass === wanted && !operand.subreg)) return regClass === wanted;
    return this.registers.holds(
      wanted,
      regClass,
      operand.subreg ? this.subregLanes(regClass, operand.subreg) : undefined,
    );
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
    const opcode = this.instructions.withRole(role, regClass);
    if (!opcode)
      throw new FunctionError(this.fn, `${this.name} has no instruction to ${role} the class ${regClass.name}`);
    return new Instruction(opcode.name, [register, Operands.stack(id)]);
  }

  /** An index exists where some class holds that part of every register. */
  private subreg(regClass: RegClass, index: string): { lanes: LaneRange; regClass: RegClass } | undefined {
    const known = this.subregs.get(regClass.name) ?? new Map();
    this.subregs.set(regClass.name, known);
    if (known.has(index)) return known.get(index);
    const lanes = { first: Number.parseInt(index.slice("sub".length), 10), count: index.split("_").length };
    const isPart =
      indexOf(lanes) === index &&
      lanes.first >= 0 &&
      lanes.count < regClass.lanes &&
      lanes.first + lanes.count <= regClass.lanes;
    const [smallest] = [...this.registers.classes.values()]
      .filter((each) => isPart && this.registers.holds(each, regClass, lanes))
      .sort((a, b) => a.firstUnits.length - b.firstUnits.length);
    known.set(index, smallest && { lanes, regClass: smallest });
    return known.get(index);
  }
}

/** Passes look for clobbers only on instructions with a text operand, which is how MIR writes a register mask. */
export function registerMaskOf(opcode: string): string {
  return `csr_${opcode}`;
}
