import {
  type Bank,
  FunctionError,
  type Instruction,
  type MachineFunction,
  OperandFlag,
  type PhysicalOperand,
  REGISTER_NAMES,
  type RegisterOperand,
  type SlotAccess,
  type Target,
  type VirtualRegister,
} from "@ssara/mir-ir/internal";
import { doubled, scratch } from "../store/arena.js";
import {
  ABSENT,
  EMPTY,
  includes,
  itemAt,
  type List,
  lengthOf,
  newList,
  repeated,
  run,
  setItem,
  slice,
} from "../store/lists.js";
import type { ClassShape, Machine } from "./machine.js";

/** In a list of locations that are read: an `undef` operand. */
export const NOWHERE = ABSENT;

/** Numbers the places that can hold a value in one function: those of the {@link Machine}, then virtual registers and slots. */
export class Locations {
  count: number;
  /** By the location of a masked register and by thread, what {@link ofThread} has made. */
  readonly threadsIn: Map<number, Map<number, number>> = new Map();
  /** The physical registers that the function's operands name. */
  readonly byName: Map<string, List> = new Map();
  /** The same by the names' numbers, but for those that are new since this was made. */
  private readonly byNameId = scratch(REGISTER_NAMES.names.length, EMPTY);
  private masked: Int32Array;
  private readonly byRegister: Int32Array;
  /** By virtual register, once an operand has named it, the position of its class in {@link Machine.shapes}. */
  private readonly shapeNumbers: Int32Array;
  private readonly standIns = new Map<RegisterOperand, List>();
  private readonly bySlot = new Map<number, number[]>();

  constructor(
    private readonly fn: MachineFunction,
    private readonly target: Target,
    private readonly machine: Machine,
  ) {
    this.count = machine.count;
    this.byRegister = scratch(fn.registers.length, EMPTY);
    this.shapeNumbers = scratch(fn.registers.length);
    this.masked = scratch(2 * machine.count);
    this.masked.set(machine.layout.masked);
  }

  create(masked: boolean): number {
    if (this.count === this.masked.length) this.masked = doubled(this.masked);
    this.masked[this.count] = masked ? 1 : 0;
    return this.count++;
  }

  /** Whether each thread has its own. */
  isMasked(location: number): boolean {
    return location >= 0 && this.masked[location] === 1;
  }

  /** Whether the first of the locations is masked. */
  areMasked(locations: List): boolean {
    return this.isMasked(itemAt(locations, 0));
  }

  of(operand: RegisterOperand, instr: Instruction): List {
    if (operand.kind === "physical") return this.byNameId[operand.nameId] || this.addPhysical(operand, instr);
    const { register, subreg } = operand;
    const all = this.byRegister[register.id] || this.addVirtual(register, instr);
    if (!subreg) return all;
    const part = this.ofIndex(register, subreg);
    if (part !== undefined) return part;
    throw new FunctionError(this.fn, `the class ${register.className} has no subregister ${subreg}`, instr);
  }

  widthOf(operand: RegisterOperand, instr: Instruction): number {
    return lengthOf(this.of(operand, instr));
  }

  readsOf(operand: RegisterOperand, instr: Instruction): List {
    const locations = this.of(operand, instr);
    return operand.isRead ? locations : repeated(NOWHERE, lengthOf(locations));
  }

  /** The locations that a subregister index selects, of a register that an operand has named. */
  ofIndex(register: VirtualRegister, index: string): List | undefined {
    return this.machine.partOf(this.byRegister[register.id], this.shapeOf(register), index);
  }

  ofSlot({ slot, firstLane, register }: SlotAccess, instr: Instruction): List {
    const bank = this.bankOf(register);
    const first = firstLane * this.machine.partsOf(bank);
    return this.inSlot(slot, first, first + this.widthOf(register, instr), bank?.masked ?? false);
  }

  /** Lets an operand stand for the first bits of a slot. */
  addStandIn(operand: RegisterOperand, slot: number, bits: number): void {
    const count = this.target.registerParts ? this.machine.countIn(bits) : Math.floor(bits / this.machine.bits);
    this.standIns.set(operand, this.inSlot(slot, 0, count, false));
  }

  /** Lets an operand stand for a place of its own. */
  addTemporary(operand: RegisterOperand, bits: number): List {
    const locations = run(this.count, this.machine.countIn(bits));
    for (let left = lengthOf(locations); left > 0; left--) this.create(false);
    this.standIns.set(operand, locations);
    return locations;
  }

  isStandIn(operand: RegisterOperand): boolean {
    return this.standIns.size > 0 && this.standIns.has(operand);
  }

  /** On a machine with register parts, all locations of the unit that an operand names some of. */
  unitOf(operand: RegisterOperand, instr: Instruction): List {
    const own = this.of(operand, instr);
    if (operand.kind === "virtual")
      return run(itemAt(this.byRegister[operand.register.id], 0), this.shapeOf(operand.register).size);
    return this.isStandIn(operand) ? own : this.machine.unitAround(itemAt(own, 0));
  }

  /** What a definition leaves undefined: the other lanes if it says so, or the rest of the unit of a narrow register. */
  lostBy(result: RegisterOperand, instr: Instruction): List {
    const { registerParts } = this.target;
    if (registerParts)
      return registerParts.restAfter(instr, result) === "undefined" ? this.unitOf(result, instr) : EMPTY;
    if (result.kind === "virtual")
      return result.subreg && result.flags & OperandFlag.Undef ? this.byRegister[result.register.id] : EMPTY;
    const units = this.target.registerBits && this.target.registerUnits(result.name);
    return units ? slice(this.machine.ofUnits(units), this.widthOf(result, instr)) : EMPTY;
  }

  /** The place for an unmasked value that is kept in one thread of a masked location. */
  ofThread(holder: number, thread: number): number {
    const threads = this.threadsIn.get(holder) ?? new Map<number, number>();
    const location = threads.get(thread) ?? this.create(false);
    this.threadsIn.set(holder, threads.set(thread, location));
    return location;
  }

  bankOf(operand: RegisterOperand): Bank | undefined {
    if (operand.kind === "virtual") {
      const { id, className } = operand.register;
      return (this.byRegister[id] ? this.shapeOf(operand.register).regClass : this.target.regClass(className))?.bank;
    }
    return this.machine.bankOfUnit(this.target.registerUnits(operand.name)?.[0] ?? -1);
  }

  /** The name of the smallest register that starts at a physical location, for messages. */
  nameOf(location: number): string {
    const unit = this.machine.layout.unitOfLocation[location];
    const bank = this.machine.bankOfUnit(unit);
    const regClass = bank && this.target.plainClass(bank, 1);
    if (regClass?.firstUnits.includes(unit)) return `$${this.target.registerName(regClass, unit)}`;
    for (const [name, locations] of this.byName) if (includes(locations, location)) return `$${name}`;
    return "a reserved register";
  }

  /** For a register that an operand has named. */
  shapeOf({ id }: VirtualRegister): ClassShape {
    return this.machine.shapes[this.shapeNumbers[id]];
  }

  private findShape({ name, className }: VirtualRegister, instr: Instruction): ClassShape {
    const shape = this.machine.shapeOf(className);
    if (shape) return shape;
    const cause = instr.opcode.startsWith("G_")
      ? `${instr.opcode} is a generic opcode; instructions must be selected first`
      : `%${name} has the class ${className}, which cannot be allocated on ${this.target.name}`;
    throw new FunctionError(this.fn, cause, instr);
  }

  private addPhysical(operand: PhysicalOperand, instr: Instruction): List {
    const standIn = this.standIns.get(operand);
    if (standIn !== undefined) return standIn;
    const locations = this.byName.get(operand.name) ?? this.machine.ofName(operand.name);
    if (locations === undefined)
      throw new FunctionError(this.fn, `${this.target.name} has no register $${operand.name}`, instr);
    this.byName.set(operand.name, locations);
    this.byNameId[operand.nameId] = locations;
    return locations;
  }

  private addVirtual(register: VirtualRegister, instr: Instruction): List {
    const { regClass, width, size, number } = this.findShape(register, instr);
    const locations = run(this.count, width);
    for (let at = 0; at < size; at++) this.create(regClass.bank.masked);
    this.shapeNumbers[register.id] = number;
    this.byRegister[register.id] = locations;
    return locations;
  }

  private inSlot(slot: number, first: number, end: number, masked: boolean): List {
    const locations = this.bySlot.get(slot) ?? [];
    this.bySlot.set(slot, locations);
    const own = newList(end - first);
    for (let at = first; at < end; at++) {
      locations[at] ??= this.create(masked);
      setItem(own, at - first, locations[at]);
    }
    return own;
  }
}
