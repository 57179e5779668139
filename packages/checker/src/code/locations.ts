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

const FIRST_PART_BITS = 8;

export function run(first: number, length: number): number[] {
  const numbers = new Array<number>(length);
  for (let at = 0; at < length; at++) numbers[at] = first + at;
  return numbers;
}

/** The size in bits of the smallest unit, or of a narrower register that one of the functions has. */
export function smallestSize(functions: readonly MachineFunction[], target: Target): number {
  const names = new Set<string>();
  for (const fn of target.registerBits && !target.registerParts ? functions : []) {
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
 * have the same numbers in every function. On a machine with {@link Target.registerParts}, a register is cut after 8
 * bits and at each power of two from there, which pairs them as well.
 */
export class Locations {
  /** The locations below this are physical. */
  readonly physicalCount: number;
  /** A location that always holds zeros. The next always holds ones. */
  readonly zero: number;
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
    this.firstOfUnit.push(this.count);
    this.zero = this.create(false);
    this.create(false);
    unitOfLocation.push(-1, -1);
    this.physicalCount = this.count;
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
    if (location >= this.zero) return false;
    const { target, guarded } = this;
    const unit = this.unitOfLocation[location];
    guarded[unit] ??= target.isReserved(unit) && !target.isConstant(unit) && !target.isTemporary?.(unit);
    return guarded[unit];
  }

  isConstant(location: number): boolean {
    return location < this.zero && this.target.isConstant(this.unitOfLocation[location]);
  }

  /** The physical locations that the function's operands name. */
  get named(): number[] {
    const named = [...this.byName.values()].flat();
    // A move of a part may take the rest along.
    return this.target.registerParts ? this.ofUnits(named.map((location) => this.unitOfLocation[location])) : named;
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
      locations = this.ofUnits(units).slice(this.offsetOf(operand.name)).slice(0, this.widthOf(operand.name));
      this.byName.set(operand.name, locations);
    }
    return locations;
  }

  private addRegister(register: VirtualRegister, instr: Instruction): readonly number[] {
    const regClass = this.classOf(register, instr);
    const { bank, lanes } = regClass;
    const locations = run(
      this.masked.length,
      (lanes === 1 && this.target.registerBits && this.widthOf(this.anyNameIn(regClass))) || lanes * this.partsOf(bank),
    );
    // Even a narrow value's register has upper bits, and a wider value that it is copied to may count on their zeros.
    const count = this.target.registerParts ? this.partsOf(bank) : locations.length;
    for (let at = 0; at < count; at++) this.masked.push(bank.masked);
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
    const name = this.anyNameIn(target.registerBits && target.subregClass(regClass, index));
    const first = range.first * parts + this.offsetOf(name);
    return all.slice(first, first + Math.min(range.count * parts, this.widthOf(name) ?? all.length));
  }

  ofSlot({ slot, firstLane, register }: SlotAccess, instr: Instruction): readonly number[] {
    const bank = this.bankOf(register);
    const first = firstLane * this.partsOf(bank);
    return this.inSlot(slot, first, first + this.of(register, instr).length, bank?.masked ?? false);
  }

  /** Lets an operand stand for the first bits of a slot. */
  addStandIn(operand: RegisterOperand, slot: number, bits: number): void {
    this.standIns.set(
      operand,
      this.inSlot(slot, 0, this.target.registerParts ? this.countIn(bits) : Math.floor(bits / this.bits), false),
    );
  }

  /** Lets an operand stand for a place of its own. */
  addTemporary(operand: RegisterOperand, bits: number): readonly number[] {
    const locations = Array.from({ length: this.countIn(bits) }, () => this.create(false));
    this.standIns.set(operand, locations);
    return locations;
  }

  /** How many locations the first bits of a register take. */
  countIn(bits: number): number {
    return this.target.registerParts ? 1 + Math.ceil(Math.log2(bits / FIRST_PART_BITS)) : Math.ceil(bits / this.bits);
  }

  /** How many bits the first locations of a register have. */
  bitsIn(count: number): number {
    return this.target.registerParts && count > 0 ? FIRST_PART_BITS << (count - 1) : count * this.bits;
  }

  /** On a machine with register parts, all locations of the unit that an operand names some of. */
  unitOf(operand: RegisterOperand, instr: Instruction): readonly number[] {
    const own = this.of(operand, instr);
    if (operand.kind === "virtual")
      return run(this.byRegister[operand.register.id]?.[0] ?? 0, this.partsOf(this.bankOf(operand)));
    return this.isStandIn(operand) ? own : this.ofUnits([this.unitOfLocation[own[0]]]);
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
    const { registerParts } = this.target;
    if (registerParts)
      return registerParts.restAfter(instr, result) === "undefined" ? this.unitOf(result, instr) : NONE;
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

  private anyNameIn(regClass: RegClass | undefined): string {
    return regClass ? this.target.registerName(regClass, regClass.firstUnits[0]) : "";
  }

  private widthOf(name: string): number | undefined {
    const bits = this.target.registerBits?.(name);
    return bits && this.countIn(bits);
  }

  private offsetOf(name: string): number {
    const bit = this.target.registerParts?.firstBitOf(name);
    return bit ? this.countIn(bit) : 0;
  }

  private bankOfUnit(unit: number): Bank | undefined {
    return this.target.banks.find(({ firstUnit, unitCount }) => unit >= firstUnit && unit < firstUnit + unitCount);
  }

  /** A unit in no bank is taken to be as large as those of the first bank, since it may be the mask. */
  private partsOf(bank?: Bank): number {
    return !bank && this.target.registerParts ? 1 : this.countIn((bank ?? this.target.banks[0]).unitBits);
  }
}
