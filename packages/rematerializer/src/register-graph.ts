import {
  type FunctionContext,
  type FunctionTable,
  functionTable,
  type Instruction,
  type Mention,
  type Operand,
  OperandFlag,
  type VirtualRegister,
} from "@ssara/mir-ir/internal";
import { Availability, overlap } from "./availability.js";
import { Mobility } from "./mobility.js";
import { type Place, positionOf } from "./place.js";
import { type Region, RegionMap } from "./regions.js";
import type { RematListener, RematRegister } from "./remat-register.js";

/** The recomputable registers with their users, and the three edits that everything else is made of. */
export class RegisterGraph {
  readonly listeners: Set<RematListener> = new Set();
  readonly table: FunctionTable;
  readonly mobility: Mobility;
  readonly availability: Availability;
  readonly regions: RegionMap;
  /** By register id. `null` if it is not recomputable. */
  private readonly handles = new Map<number, RematRegister | null>();
  private readonly clones = new Map<RematRegister, RematRegister[]>();

  constructor(
    private readonly context: FunctionContext,
    regions?: Iterable<Region>,
  ) {
    this.table = context.get(functionTable);
    this.mobility = new Mobility(context, true);
    this.availability = new Availability(context, this.table, this.mobility);
    this.regions = new RegionMap(context.target, regions);
  }

  handleOf(register: VirtualRegister): RematRegister | undefined {
    let handle = this.handles.get(register.id);
    if (handle === undefined) {
      handle = this.examine(register) ?? null;
      this.handles.set(register.id, handle);
    }
    return handle ?? undefined;
  }

  /** Every clone ever made of an original. */
  clonesOf(origin: RematRegister): readonly RematRegister[] {
    return this.clones.get(origin) ?? [];
  }

  /** The rows that keep a register alive: not debug values, nor a later part's use of an earlier one. */
  usesOf({ register, definitions }: RematRegister): number[] {
    return this.rowsOf(register, (row) => this.isUse(row, definitions));
  }

  /** The rows that name the register and pass a test. */
  rowsOf({ id }: VirtualRegister, passes: (row: number) => boolean): number[] {
    this.table.update();
    const { heads, next } = this.table.rows;
    const found: number[] = [];
    for (let row = heads[id]; row >= 0; row = next[row]) if (passes(row)) found.push(row);
    return found;
  }

  /** Whether any instruction but a debug value and those given uses the register. */
  hasUserBeside(register: number, known: readonly Instruction[]): boolean {
    this.table.update();
    const { heads, next } = this.table.rows;
    for (let row = heads[register]; row >= 0; row = next[row]) if (this.isUse(row, known)) return true;
    return false;
  }

  userOf(row: number): Instruction {
    return this.table.instrs[this.table.rows.owners[row]] as Instruction;
  }

  placeOf(row: number): Place {
    return { block: this.context.fn.blocks[this.table.rows.places[row]], position: positionOf(this.table, row) };
  }

  /** Whether the instruction is portable, and nothing uses its other results. */
  isRepeatable(instr: Instruction, register: number): boolean {
    const { rows, firstRows, endRows } = this.table;
    for (let row = firstRows[instr.id]; row < endRows[instr.id]; row++) {
      const other = rows.registers[row];
      if (!(rows.flags[row] & OperandFlag.Def) || other === register) continue;
      if (this.table.defsOf(this.context.fn.registers[other]).length > 1 || this.hasUserBeside(other, [])) return false;
    }
    return this.mobility.isPortable(instr, true);
  }

  addClone(clone: RematRegister, origin: RematRegister): void {
    this.handles.set(clone.register.id, clone);
    const siblings = this.clones.get(origin);
    if (siblings) siblings.push(clone);
    else this.clones.set(origin, [clone]);
  }

  /** Puts each definition before its position, which may be a later definition. */
  insert(handle: RematRegister, positions: readonly (Instruction | undefined)[]): void {
    for (let at = handle.definitions.length - 1; at >= 0; at--) {
      this.regions.insert(handle.definitions[at], handle.region, positions[at]);
    }
    for (const listener of this.listeners) listener.created?.(handle);
  }

  erase(handle: RematRegister): void {
    for (const listener of this.listeners) listener.willDelete?.(handle);
    for (const instr of handle.definitions) this.regions.remove(instr, handle.region);
  }

  setOperand(instr: Instruction, index: number, operand: Operand): void {
    for (const listener of this.listeners) listener.willChangeOperand?.(instr, index);
    instr.setOperand(index, operand);
  }

  private isUse(row: number, known: readonly Instruction[]): boolean {
    const user = this.userOf(row);
    return !(this.table.rows.flags[row] & OperandFlag.Def) && !user.isDebug && !known.includes(user);
  }

  private examine(register: VirtualRegister): RematRegister | undefined {
    const defs = this.table.defsOf(register);
    if (defs.length === 0 || !defs.every(({ instr }) => this.isRepeatable(instr, register.id))) return undefined;
    const definitions = defs.map(({ instr }) => instr);
    const region = this.regions.holding(definitions[0]);
    if (!region || !this.areParts(defs, region)) return undefined;
    const handle = { register, definitions, region, origin: undefined };
    const last = definitions[definitions.length - 1];
    const uses = this.usesOf(handle);
    const seesAll = (row: number): boolean =>
      this.table.rows.flags[row] !== 0 || this.availability.dominates(last, this.placeOf(row));
    return uses.length > 0 && uses.every(seesAll) ? handle : undefined;
  }

  /** Whether the definitions write different lanes, all in the region, and read only lanes written before. */
  private areParts(defs: readonly Mention[], region: Region): boolean {
    const { availability } = this;
    return defs.every(({ instr, operand }, at) => {
      if (at > 0 && (operand.has(OperandFlag.Undef) || instr === defs[at - 1].instr)) return false;
      if (at > 0 && this.regions.holding(instr) !== region) return false;
      const lanes = availability.lanesOf(operand);
      return defs.slice(0, at + 1).every((earlier) =>
        earlier.instr.operands.every((other) => {
          if (other === operand || other.kind !== "virtual" || other.register !== operand.register) return true;
          return !overlap(lanes, availability.lanesOf(other));
        }),
      );
    });
  }
}
