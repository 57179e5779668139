import type { Block } from "../ir/block.js";
import type { MachineFunction } from "../ir/function.js";
import { FunctionError } from "../ir/function-error.js";
import { Instruction } from "../ir/instruction.js";
import { Op } from "../ir/opcode.js";
import { isRegister, OperandFlag, Operands, PhysicalOperand, type RegisterOperand } from "../ir/operand.js";
import type { StackObject } from "../ir/register.js";
import type { Carriers } from "../target/carriers.js";
import type { Bank, Budget, LaneRange, RegClass } from "../target/registers.js";
import type { Move, OpcodeInfo, SlotAccess } from "../target/semantics.js";
import type { Target, TargetOptions } from "../target/target.js";
import { DescribedCarriers } from "./described-carriers.js";
import { DescribedParts, indexOf } from "./described-parts.js";
import { DescribedSlots } from "./described-slots.js";
import type { Role } from "./description.js";
import { alignmentFor } from "./frame.js";
import { type InstructionTable, kindAt } from "./instruction-table.js";
import { lowerCopy } from "./lower-copy.js";
import { OperandRules } from "./operand-rules.js";
import { bytesOf, type NamedClass, type RegisterTable } from "./register-table.js";

const NO_UNITS: readonly number[] = [];
/** The memory operand of a load of a stack argument, which nothing overwrites. */
export const INVARIANT_LOAD = "(invariant load unknown-size)";

/** The {@link Target} contract, answered from a description. */
export class DescribedTarget implements Target {
  readonly banks: readonly Bank[];
  readonly unitCount: number;
  readonly carriers: Carriers | undefined;
  readonly slotOperands: DescribedSlots | undefined;
  private readonly budgets: readonly Budget[];
  private readonly parts: DescribedParts;
  private readonly rules: OperandRules;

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
    const { moves, opcodes, convention } = instructions;
    this.parts = new DescribedParts(registers, moves);
    this.rules = new OperandRules(registers, instructions, this.parts);
    const takesSlots = [...opcodes.values()].some(({ description }) => description.orStack || description.rest);
    this.slotOperands = takesSlots ? new DescribedSlots(registers, instructions) : undefined;
    this.carriers = moves.dependsOnClass ? new DescribedCarriers(name, registers, moves, fn) : undefined;
    for (const [bank, limit] of Object.entries(limits)) {
      if (!this.banks.some((each) => each.name === bank))
        throw new FunctionError(fn, `${name} has no bank ${bank} to limit`);
      if (!Number.isInteger(limit) || limit < 0)
        throw new FunctionError(fn, `the limit for ${bank} must be a whole number`);
    }
    const saved = registers.unitsOfAll("", convention?.calleeSaved);
    this.budgets = this.banks.map(({ name: bank, firstUnit, unitCount }) => {
      const limit = Object.hasOwn(limits, bank) ? Math.min(unitCount, limits[bank]) : unitCount;
      const units = Array.from({ length: limit }, (_, at) => firstUnit + at).filter((unit) => !this.isReserved(unit));
      // A callee-saved register costs a store and a load.
      units.sort((a, b) => Number(saved.includes(a)) - Number(saved.includes(b)));
      return {
        units,
        calleeSaved: convention && units.filter((unit) => saved.includes(unit)),
        limit,
        reason: limit < unitCount ? `the requested limit of ${limit}` : `all that ${name} has`,
      };
    });
  }

  forFunction(fn: MachineFunction): Target {
    return fn === this.fn ? this : new DescribedTarget(this.name, this.registers, this.instructions, fn, this.options);
  }

  regClass(name: string): NamedClass | undefined {
    return this.parts.classNamed(name);
  }

  subregLanes(regClass: RegClass, index: string): LaneRange | undefined {
    return this.parts.subreg(regClass, index)?.lanes;
  }

  subregIndex(regClass: RegClass, lanes: LaneRange): string | undefined {
    const index = indexOf(lanes);
    return this.parts.subreg(regClass, index) && index;
  }

  subregClass(regClass: RegClass, index: string): NamedClass | undefined {
    return this.parts.subreg(regClass, index)?.regClass;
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
    return this.rules.faultIn(instr);
  }

  fitsOperand(name: string, operandIndex: number, register: string): boolean | undefined {
    const opcode = this.instructions.opcodes.get(name);
    return opcode && this.rules.takes(opcode, operandIndex, register);
  }

  widestClass(instr: Instruction, operandIndex: number, regClass: RegClass): RegClass {
    const opcode = this.instructions.opcodes.get(instr.opcode);
    if (opcode)
      return (
        this.classOfOperand(opcode.name, operandIndex) ??
        (opcode.description.rest ? this.largestLike(regClass) : regClass)
      );
    if (instr.opcodeId !== Op.Copy) return regClass;
    const [to, from] = instr.operands.filter(isRegister).map((operand) => this.bankOf(operand));
    return (to === from && this.plainClass(regClass.bank, regClass.lanes)) || regClass;
  }

  acceptsRegister(instr: Instruction, operandIndex: number, name: string): boolean {
    const { registers, instructions } = this;
    // An operand without a class keeps its name, which is all that tells its width.
    if (instructions.opcodes.has(instr.opcode))
      return (
        this.classOfOperand(instr.opcode, operandIndex) !== undefined &&
        this.fitsOperand(instr.opcode, operandIndex, name) === true
      );
    // A built-in opcode may take another register of any class that holds the present one.
    const present = instr.operands[operandIndex];
    if (
      ![...registers.classes.values()].some((each) => this.rules.fits(present, each.name) && registers.has(each, name))
    )
      return false;
    const [to, from] = instr.operands.map((operand, at) => (at === operandIndex ? new PhysicalOperand(name) : operand));
    if (instr.opcodeId !== Op.Copy || to.kind !== "physical" || from.kind !== "physical") return true;
    return lowerCopy(registers, instructions.moves, to.name, from.name) !== undefined;
  }

  isRecomputable(instr: Instruction): boolean {
    const opcode = this.instructions.opcodes.get(instr.opcode);
    if (this.isConversion(instr) || instr.memory === INVARIANT_LOAD) return true;
    return (
      opcode?.description.pure === true &&
      !this.opcode(instr.opcode)?.hasSideEffects &&
      !this.slotOperands?.foldedIn(instr).length
    );
  }

  variantsOf({ opcode: name, operands }: Instruction): readonly Instruction[] {
    const opcode = this.instructions.opcodes.get(name);
    if (!opcode?.description.commutes) return [];
    const [first, second] = opcode.description.commutes.map((use) => opcode.defCount + use);
    return [new Instruction(name, operands.with(first, operands[second]).with(second, operands[first]))];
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
    return { kind, register, slot: slot.id, firstLane: 0, bits: this.instructions.moves.byName.get(opcode)?.to.bits };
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

  /** As large as what its spill and its reload touch. */
  createSlot(regClass: RegClass): StackObject {
    const { spill, reload } = this.instructions.moves.accessesFor(this.regClass(regClass.name) as NamedClass) ?? {};
    const bytes = Math.max(bytesOf(spill?.to ?? regClass), bytesOf(reload?.to ?? regClass));
    return this.fn.createSpillSlot(bytes, alignmentFor(bytes / regClass.lanes));
  }

  spill(source: RegisterOperand, regClass: RegClass, slot: StackObject): Instruction {
    return this.access("spill", source, regClass, slot);
  }

  reload(destination: RegisterOperand, regClass: RegClass, slot: StackObject): Instruction {
    destination.set(OperandFlag.Def, true);
    return this.access("reload", destination, regClass, slot);
  }

  jump(destination: Block): Instruction {
    const [jump] = this.instructions.withRole("jump");
    if (!jump)
      throw new FunctionError(
        this.fn,
        `${this.name} has no instruction with the role 'jump', which an edge to bb.${destination.number} needs`,
      );
    return new Instruction(jump.name, [Operands.block(destination)]);
  }

  private classOfOperand(name: string, operandIndex: number): NamedClass | undefined {
    const opcode = this.instructions.opcodes.get(name);
    return opcode && this.regClass(kindAt(opcode, operandIndex) ?? "");
  }

  /** The class of the same bank and width that has the most registers to hand out. */
  private largestLike(regClass: RegClass): RegClass {
    const { bank, lanes, bits } = regClass as NamedClass;
    const alike = [...this.registers.classes.values()].filter(
      (each) => each.bank === bank && each.lanes === lanes && each.bits === bits,
    );
    const sizeOf = (each: RegClass): number => this.registers.openUnits(each).length;
    return alike.reduce((best: RegClass, each) => (sizeOf(each) > sizeOf(best) ? each : best), regClass);
  }

  private roleOf({ opcode, opcodeId }: Instruction): Role | undefined {
    return opcodeId === Op.Copy ? "copy" : this.instructions.opcodes.get(opcode)?.description.role;
  }

  /** Between banks whose registers differ in size, a copy is an operation like any other. */
  private isConversion(instr: Instruction): boolean {
    if (this.roleOf(instr) !== "copy") return false;
    const [to, from] = instr.operands.filter(isRegister).map((operand) => this.bankOf(operand));
    return to?.unitBits !== from?.unitBits;
  }

  private bankOf(operand: RegisterOperand): Bank | undefined {
    if (operand.kind === "virtual") return this.regClass(operand.register.className)?.bank;
    return this.registers.bankOfName(operand.name);
  }

  private access(
    role: "spill" | "reload",
    register: RegisterOperand,
    regClass: RegClass,
    { id }: StackObject,
  ): Instruction {
    const opcode = this.instructions.moves.accessesFor(this.regClass(regClass.name) as NamedClass)?.[role];
    if (!opcode)
      throw new FunctionError(
        this.fn,
        `${this.name} has no instruction with the role '${role}' for the class ${regClass.name}`,
      );
    return new Instruction(opcode.name, [register, Operands.stack(id)]);
  }
}
