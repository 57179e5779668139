import {
  type Bank,
  FunctionError,
  type Instruction,
  LaneTable,
  type MachineFunction,
  OperandFlag,
  type RegisterOperand,
  type SlotAccess,
  type Target,
  type VirtualRegister,
} from "@ssara/mir-ir";
import { NONE } from "./step.js";

/** In a list of locations that are read: an `undef` operand. */
export const NOWHERE = -1;

export function run(first: number, length: number): number[] {
  const numbers: number[] = [];
  for (let at = 0; at < length; at++) numbers.push(first + at);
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
    for (const { operands } of fn.blocks.flatMap((block) => block.instructions())) {
      for (const operand of operands) if (operand.kind === "physical") names.add(operand.name);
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
  private readonly guarded: boolean[] = [];
  private readonly firstOfUnit: number[] = [];
  private readonly lanes: LaneTable;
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
    this.lanes = new LaneTable(fn, target);
    this.byRegister = new Array(fn.registers.length).fill(undefined);
    for (let unit = 0; unit < target.unitCount; unit++) {
      const bank = this.bankOfUnit(unit);
      this.firstOfUnit.push(this.count);
      for (let part = this.partsOf(bank); part > 0; part--) {
        this.create(bank?.masked ?? false);
        this.unitOfLocation.push(unit);
        this.guarded.push(target.isReserved(unit) && !target.isConstant(unit) && !target.isTemporary?.(unit));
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
    return location < this.physicalCount && this.guarded[location];
  }

  isConstant(location: number): boolean {
    return location < this.physicalCount && this.target.isConstant(this.unitOfLocation[location]);
  }

  ofUnits(units: readonly number[]): number[] {
    return units.flatMap((unit) => run(this.firstOfUnit[unit], this.firstOfUnit[unit + 1] - this.firstOfUnit[unit]));
  }

  of(operand: RegisterOperand, instr: Instruction): readonly number[] {
    if (operand.kind === "virtual") {
      const all = this.ofRegister(operand.register);
      if (!operand.subreg) return all;
      const parts = all.length / this.lanes.sizeOf(operand.register);
      const { first, count } = this.lanes.rangeOf(operand);
      const part =
        this.target.registerBits && this.target.subregClass(this.lanes.classOf(operand.register), operand.subreg);
      const width = part && this.widthOf(this.target.registerName(part, part.firstUnits[0]));
      return all.slice(first * parts, (first + count) * parts).slice(0, width);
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

  ofRegister(register: VirtualRegister): readonly number[] {
    let locations = this.byRegister[register.id];
    if (!locations) {
      const regClass = this.lanes.classOf(register);
      const { bank, lanes, firstUnits } = regClass;
      const width = this.target.registerBits && this.widthOf(this.target.registerName(regClass, firstUnits[0]));
      locations = run(this.count, lanes === 1 && width ? width : lanes * this.partsOf(bank));
      for (const _ of locations) this.create(bank.masked);
      this.byRegister[register.id] = locations;
    }
    return locations;
  }

  /** The locations that a subregister index, as written in `REG_SEQUENCE`, selects. */
  ofIndex(register: VirtualRegister, index: string): readonly number[] | undefined {
    const regClass = this.lanes.classOf(register);
    const range = this.target.subregLanes(regClass, index.replace("%subreg.", ""));
    const parts = this.partsOf(regClass.bank);
    return range && this.ofRegister(register).slice(range.first * parts, (range.first + range.count) * parts);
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
      return result.subreg && result.has(OperandFlag.Undef) ? this.ofRegister(result.register) : NONE;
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
    if (operand.kind === "virtual") return this.lanes.classOf(operand.register).bank;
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
