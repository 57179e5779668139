import {
  type Bank,
  FunctionError,
  type Instruction,
  type MachineFunction,
  OperandFlag,
  type RegClass,
  type RegisterOperand,
  type SlotAccess,
  type Target,
  type VirtualRegister,
} from "@ssara/mir-ir";
import { NONE } from "./step.js";

/** In a list of locations that are read: an `undef` operand. */
export const NOWHERE = -1;

export function run(first: number, length: number): number[] {
  const numbers = new Array<number>(length);
  for (let at = 0; at < length; at++) numbers[at] = first + at;
  return numbers;
}

/** The size in bits of the smallest unit, or of a narrower register that one of the functions has. */
export function smallestSize(functions: readonly MachineFunction[], target: Target): number {
  const names = new Set<string>();
  for (const fn of target.registerBits ? functions : []) {
    for (const className of new Set(fn.registers.map((register) => register.className))) {
      const regClass = target.regClass(className);
      if (regClass) names.add(target.registerName(regClass, regClass.firstUnits[0]));
    }
    for (const block of fn.blocks) {
      for (let instr = block.first; instr; instr = instr.next)
        for (const operand of instr.operands) if (operand.kind === "physical") names.add(operand.name);
    }
  }
  const sizes = [...names].flatMap((name) => target.registerBits?.(name) ?? []);
  return Math.min(...target.banks.map(({ unitBits }) => unitBits), ...sizes);
}

/**
 * Numbers the places that can hold a value in one function: physical registers, virtual ones, then slots. All have
 * the size of the smallest unit or register in use, so that a copy between banks pairs them one to one. The physical ones
 * have the same numbers in every function.
 */
export class Locations {
  /** The locations below this are physical. */
  readonly physicalCount: number;
  /** The locations of the execution mask. */
  readonly mask: readonly number[];
  /** By the location of a masked register and by thread, what {@link ofThread} has made. */
  readonly threadsIn: Map<number, Map<number, number>> = new Map();
  private readonly masked: boolean[] = [];
  private readonly unitOfLocation: number[] = [];
  /** By unit, once it is asked about. */
  private readonly guarded: (boolean | undefined)[];
  private readonly firstOfUnit: number[] = [];
  private readonly byName = new Map<string, readonly number[]>();
  private readonly byRegister: (readonly number[] | undefined)[];
  private readonly standIns = new Map<RegisterOperand, readonly number[]>();
  private readonly bySlot = new Map<number, number[]>();

  constructor(
    private readonly fn: MachineFunction,
    private readonly target: Target,
    /** The size of one location in bits. */
    readonly bits: number,
  ) {
    this.byRegister = new Array(fn.registers.length).fill(undefined);
    this.guarded = new Array(target.unitCount).fill(undefined);
    const { masked, unitOfLocation, firstOfUnit } = this;
    const banks = new Array<Bank | undefined>(target.unitCount).fill(undefined);
    for (const bank of target.banks) banks.fill(bank, bank.firstUnit, bank.firstUnit + bank.unitCount);
    for (let unit = 0, parts = 0; unit < banks.length; unit++) {
      const bank = banks[unit];
      if (unit === 0 || bank !== banks[unit - 1]) parts = this.partsOf(bank);
      firstOfUnit.push(masked.length);
      for (let part = 0; part < parts; part++) {
        masked.push(bank?.masked ?? false);
        unitOfLocation.push(unit);
      }
    }
    this.physicalCount = this.count;
    this.firstOfUnit.push(this.count);
    this.mask = this.ofUnits(target.mask?.units ?? []);
  }

  get count(): number {
    return this.masked.length;
  }

  create(masked: boolean): number {
    return this.masked.push(masked) - 1;
  }

  /** Whether each thread has its own. */
  isMasked(location: number): boolean {
    return this.masked[location];
  }

  /** Whether it is a reserved register that holds a value of the program, as a stack pointer does. */
  isGuarded(location: number): boolean {
    if (location >= this.physicalCount) return false;
    const { target, guarded } = this;
    const unit = this.unitOfLocation[location];
    guarded[unit] ??= target.isReserved(unit) && !target.isConstant(unit) && !target.isTemporary?.(unit);
    return guarded[unit];
  }

  isConstant(location: number): boolean {
    return location < this.physicalCount && this.target.isConstant(this.unitOfLocation[location]);
  }

  /** The physical locations that the function's operands name. */
  get named(): number[] {
    return [...this.byName.values()].flat();
  }

  ofUnits(units: readonly number[]): number[] {
    const { firstOfUnit } = this;
    const locations: number[] = [];
    for (const unit of units) for (let at = firstOfUnit[unit]; at < firstOfUnit[unit + 1]; at++) locations.push(at);
    return locations;
  }

  of(operand: RegisterOperand, instr: Instruction): readonly number[] {
    if (operand.kind === "virtual") {
      const { register, subreg } = operand;
      const all = this.byRegister[register.id] ?? this.addRegister(register, instr);
      if (!subreg) return all;
      const part = this.ofIndex(register, subreg, instr);
      if (part) return part;
      throw new FunctionError(this.fn, `the class ${register.className} has no subregister ${subreg}`, instr);
    }
    let locations = this.byName.get(operand.name) ?? this.standIns.get(operand);
    if (!locations) {
      const units = this.target.registerUnits(operand.name);
      if (!units) throw new FunctionError(this.fn, `${this.target.name} has no register $${operand.name}`, instr);
      locations = this.ofUnits(units).slice(0, this.widthOf(operand.name));
      this.byName.set(operand.name, locations);
    }
    return locations;
  }

  private addRegister(register: VirtualRegister, instr: Instruction): readonly number[] {
    const regClass = this.classOf(register, instr);
    const { bank, lanes } = regClass;
    const locations = run(
      this.masked.length,
      (lanes === 1 && this.widthOfClass(regClass)) || lanes * this.partsOf(bank),
    );
    for (let at = 0; at < locations.length; at++) this.masked.push(bank.masked);
    this.byRegister[register.id] = locations;
    return locations;
  }

  /** The locations that a subregister index selects, of a register that an operand has named. */
  ofIndex(register: VirtualRegister, index: string, instr: Instruction): readonly number[] | undefined {
    const { target } = this;
    const regClass = this.classOf(register, instr);
    const range = target.subregLanes(regClass, index);
    if (!range) return undefined;
    const all = this.byRegister[register.id] ?? NONE;
    const parts = all.length / regClass.lanes;
    const narrow = target.registerBits && this.widthOfClass(target.subregClass(regClass, index));
    return all.slice(range.first * parts, range.first * parts + Math.min(range.count * parts, narrow ?? all.length));
  }

  ofSlot({ slot, firstLane, register }: SlotAccess, instr: Instruction): readonly number[] {
    const bank = this.bankOf(register);
    const first = firstLane * this.partsOf(bank);
    return this.inSlot(slot, first, first + this.of(register, instr).length, bank?.masked ?? false);
  }

  /** Lets an operand stand for the first bits of a slot. */
  addStandIn(operand: RegisterOperand, slot: number, bits: number): void {
    this.standIns.set(operand, this.inSlot(slot, 0, Math.floor(bits / this.bits), false));
  }

  isStandIn(operand: RegisterOperand): boolean {
    return this.standIns.has(operand);
  }

  private inSlot(slot: number, first: number, end: number, masked: boolean): readonly number[] {
    const locations = this.bySlot.get(slot) ?? [];
    this.bySlot.set(slot, locations);
    while (locations.length < end) locations.push(this.create(masked));
    return locations.slice(first, end);
  }

  readsOf(operand: RegisterOperand, instr: Instruction): readonly number[] {
    const locations = this.of(operand, instr);
    return operand.isRead ? locations : locations.map(() => NOWHERE);
  }

  /** What a definition leaves undefined: the other lanes if it says so, or the rest of the unit of a narrow register. */
  lostBy(result: RegisterOperand, instr: Instruction): readonly number[] {
    if (result.kind === "virtual")
      return (result.subreg && result.flags & OperandFlag.Undef && this.byRegister[result.register.id]) || NONE;
    if (!this.target.registerBits) return NONE;
    return this.ofUnits(this.target.registerUnits(result.name) ?? []).slice(this.of(result, instr).length);
  }

  /** The place for an unmasked value that is kept in one thread of a masked location. */
  ofThread(holder: number, thread: number): number {
    const threads = this.threadsIn.get(holder) ?? new Map<number, number>();
    const location = threads.get(thread) ?? this.create(false);
    this.threadsIn.set(holder, threads.set(thread, location));
    return location;
  }

  bankOf(operand: RegisterOperand): Bank | undefined {
    if (operand.kind === "virtual") return this.target.regClass(operand.register.className)?.bank;
    return this.bankOfUnit(this.target.registerUnits(operand.name)?.[0] ?? -1);
  }

  /** The name of the smallest register that starts at a physical location, for messages. */
  nameOf(location: number): string {
    const unit = this.unitOfLocation[location];
    const bank = this.bankOfUnit(unit);
    const regClass = bank && this.target.plainClass(bank, 1);
    if (regClass?.firstUnits.includes(unit)) return `$${this.target.registerName(regClass, unit)}`;
    for (const [name, locations] of this.byName) if (locations.includes(location)) return `$${name}`;
    return "a reserved register";
  }

  private classOf({ name, className }: VirtualRegister, instr: Instruction): RegClass {
    const regClass = this.target.regClass(className);
    if (regClass) return regClass;
    const cause = instr.opcode.startsWith("G_")
      ? `${instr.opcode} is a generic opcode; instructions must be selected first`
      : `%${name} has the class ${className}, which cannot be allocated on ${this.target.name}`;
    throw new FunctionError(this.fn, cause, instr);
  }

  private widthOfClass(regClass: RegClass | undefined): number | undefined {
    return (
      this.target.registerBits && regClass && this.widthOf(this.target.registerName(regClass, regClass.firstUnits[0]))
    );
  }

  private widthOf(name: string): number | undefined {
    const bits = this.target.registerBits?.(name);
    return bits && Math.ceil(bits / this.bits);
  }

  private bankOfUnit(unit: number): Bank | undefined {
    return this.target.banks.find(({ firstUnit, unitCount }) => unit >= firstUnit && unit < firstUnit + unitCount);
  }

  /** A unit in no bank, such as the mask, is taken to be as large as those of the first bank. */
  private partsOf(bank: Bank = this.target.banks[0]): number {
    return Math.ceil(bank.unitBits / this.bits);
  }
}
