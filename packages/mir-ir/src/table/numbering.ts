import type { MachineFunction } from "../ir/function.js";
import type { Instruction } from "../ir/instruction.js";
import { CLASS_NAMES } from "../ir/names.js";
import { Op } from "../ir/opcode.js";
import { OperandFlag } from "../ir/operand.js";
import { NO_ENTRIES, withRoom } from "../support/arrays.js";
import type { RegClass } from "../target/registers.js";
import { LaneTable, UNDEFINED_VALUE } from "./lane-table.js";
import type { FunctionTable } from "./table.js";
import type { TableTarget } from "./table-target.js";
import { Trait } from "./traits.js";

/** What an alias's lanes hold while their values are being found. */
const UNRESOLVED = -2;
const ON_PATH = -3;
const SUBREG_PREFIX = "%subreg.".length;

/** Only the numbering writes a table of lanes. */
type LaneColumns = { -readonly [Key in keyof LaneTable]: LaneTable[Key] };

/** Keeps a table's {@link LaneTable} true: numbers the lanes of new registers, and finds which value each lane holds. */
export class Numbering {
  readonly lanes: LaneTable;
  private readonly columns: LaneColumns;
  /** By register, its definitions. A partial one counts twice, so that more than 1 means that it is not in SSA form. */
  private writes = NO_ENTRIES;
  private nonSsaCount = 0;
  /** The registers whose definitions have changed since {@link Numbering.settle}. */
  private readonly changed: number[] = [];
  /** By register, 1 while it is in `changed`. */
  private isChanged = NO_ENTRIES;
  /** By lane of an alias's result, the lane that it is a new name for. */
  private sources = NO_ENTRIES;
  private readonly classNumbered = CLASS_NAMES.facts((name) => this.target.regClass(name));

  constructor(
    private readonly fn: MachineFunction,
    private readonly target: TableTarget,
    private readonly table: FunctionTable,
  ) {
    this.lanes = new LaneTable(fn, target);
    this.columns = this.lanes;
  }

  /** Gives lanes to the registers that were made since the last call. */
  numberNewRegisters(): void {
    const { columns } = this;
    const { registers } = this.fn;
    const { classes } = columns;
    const first = classes.length;
    if (first === registers.length) return;
    columns.firstLanes = withRoom(columns.firstLanes, registers.length + 1);
    columns.sizes = withRoom(columns.sizes, registers.length);
    columns.aliases = withRoom(columns.aliases, registers.length);
    this.writes = withRoom(this.writes, registers.length);
    this.isChanged = withRoom(this.isChanged, registers.length);
    this.table.rows.heads = withRoom(this.table.rows.heads, registers.length, -1);
    const { firstLanes, sizes } = columns;
    for (let id = first; id < registers.length; id++) {
      const regClass = this.classNumbered(registers[id].classId);
      classes.push(regClass);
      columns.definitions.push(undefined);
      sizes[id] = regClass ? regClass.lanes : 0;
      firstLanes[id + 1] = firstLanes[id] + sizes[id];
    }
    columns.count = firstLanes[registers.length];
    if (columns.count > columns.values.length) {
      columns.values = withRoom(columns.values, columns.count);
      columns.owners = withRoom(columns.owners, columns.count);
      this.sources = withRoom(this.sources, columns.count);
      const banks = new Uint8Array(columns.values.length);
      banks.set(columns.banks);
      columns.banks = banks;
    }
    const { owners, banks, values, isSsa } = columns;
    for (let id = first; id < registers.length; id++) {
      const bank = classes[id]?.bank.index ?? 0;
      for (let lane = firstLanes[id]; lane < firstLanes[id + 1]; lane++) {
        owners[lane] = id;
        banks[lane] = bank;
        values[lane] = isSsa ? UNDEFINED_VALUE : lane;
      }
    }
  }

  /** Counts a definition in, with a positive weight, or out. */
  countDefinition(register: number, weight: number): void {
    const before = this.writes[register];
    this.writes[register] = before + weight;
    if (before > 1 !== before + weight > 1) this.nonSsaCount += weight > 0 ? 1 : -1;
    this.noteChange(register);
  }

  noteChange(register: number): void {
    if (this.isChanged[register] === 0) this.changed.push(register);
    this.isChanged[register] = 1;
  }

  isMultiplyDefined(register: number): boolean {
    return this.writes[register] > 1;
  }

  /** Brings definitions and values up to date, and tells `visit` of each alias whose values may have changed. */
  settle(visit: ((register: number) => void) | undefined): void {
    const { columns, changed, isChanged } = this;
    for (let at = 0; at < changed.length; at++) columns.definitions[changed[at]] = this.lastDefinitionOf(changed[at]);
    const wasSsa = columns.isSsa;
    const isSsa = this.nonSsaCount === 0;
    columns.isSsa = isSsa;
    if (isSsa !== wasSsa) for (let id = 0; id < columns.classes.length; id++) this.noteChange(id);
    const aliases: number[] = [];
    // The list grows by the aliases that name what is in it.
    for (let at = 0; at < changed.length && (isSsa || wasSsa); at++) {
      const register = changed[at];
      if (this.resetValues(register)) aliases.push(register);
      if (changed.length < columns.classes.length && isSsa) this.noteAliasesOf(register);
    }
    for (const alias of aliases) {
      this.resolve(alias);
      visit?.(alias);
    }
    for (let at = 0; at < changed.length; at++) isChanged[changed[at]] = 0;
    changed.length = 0;
  }

  /** A copy that later edits leave alone. A register that no instruction names has no size in it. */
  snapshot(): LaneTable {
    const { count, isSsa, owners, banks, values, firstLanes, sizes, aliases, classes, definitions } = this.columns;
    const { heads } = this.table.rows;
    const named = sizes.slice(0, classes.length);
    for (let id = 0; id < named.length; id++) if (heads[id] < 0) named[id] = 0;
    return Object.assign(new LaneTable(this.fn, this.target), {
      count,
      isSsa,
      owners: owners.subarray(0, count),
      banks: banks.subarray(0, count),
      values: values.slice(0, count),
      firstLanes,
      sizes: named,
      aliases: aliases.slice(0, classes.length),
      classes: classes.slice(),
      definitions: definitions.slice(),
    });
  }

  private lastDefinitionOf(register: number): Instruction | undefined {
    const { rows, instrs } = this.table;
    let last: Instruction | undefined;
    let lastPlace = -1;
    for (let row = this.writes[register] > 0 ? rows.heads[register] : -1; row >= 0; row = rows.next[row]) {
      if (!(rows.flags[row] & OperandFlag.Def)) continue;
      const instr = instrs[rows.owners[row]] as Instruction;
      if (this.writes[register] === 1) return instr;
      if (rows.places[row] < lastPlace || (last && rows.places[row] === lastPlace && instr.comesBefore(last))) continue;
      last = instr;
      lastPlace = rows.places[row];
    }
    return last;
  }

  /** Makes each lane stand for itself, or for nothing. An alias's lanes are left to `resolve`. Returns whether it is one. */
  private resetValues(register: number): boolean {
    const { values, firstLanes, definitions, aliases, isSsa } = this.columns;
    const { traits } = this.table;
    const definition = definitions[register];
    const isNaming = definition !== undefined && (traits[definition.id] & Trait.Naming) !== 0;
    const isAlias = isNaming && isSsa && this.findSources(register, definition);
    if (isNaming)
      traits[definition.id] = isAlias ? traits[definition.id] | Trait.Alias : traits[definition.id] & ~Trait.Alias;
    // Outside SSA form the register may have other definitions, which were aliases until now.
    if (aliases[register] && !isSsa) this.clearAliasTraits(register);
    aliases[register] = isAlias ? 1 : 0;
    for (let lane = firstLanes[register]; lane < firstLanes[register + 1]; lane++)
      values[lane] = isAlias ? UNRESOLVED : definition || !isSsa ? lane : UNDEFINED_VALUE;
    return isAlias;
  }

  private clearAliasTraits(register: number): void {
    const { rows, traits } = this.table;
    for (let row = rows.heads[register]; row >= 0; row = rows.next[row]) traits[rows.owners[row]] &= ~Trait.Alias;
  }

  private noteAliasesOf(register: number): void {
    const { rows, traits, firstRows } = this.table;
    for (let row = rows.heads[register]; row >= 0; row = rows.next[row]) {
      const owner = rows.owners[row];
      if (traits[owner] & Trait.Naming) this.noteChange(rows.registers[firstRows[owner]]);
    }
  }

  /** False if the instruction moves data after all: it crosses banks, changes a width or reads a physical register. */
  private findSources(register: number, { opcodeId, operands, id }: Instruction): boolean {
    const { sources, target } = this;
    const { classes, firstLanes } = this.columns;
    const { rows, firstRows } = this.table;
    const regClass = classes[register] as RegClass;
    if (!regClass || rows.registers[firstRows[id]] !== register || rows.indices[firstRows[id]] !== 0) return false;
    const base = firstLanes[register];
    for (let lane = 0; lane < regClass.lanes; lane++) sources[base + lane] = UNDEFINED_VALUE;
    for (let at = 1, row = firstRows[id] + 1; at < operands.length && opcodeId !== Op.ImplicitDef; at++, row++) {
      if (operands[at].kind !== "virtual" || classes[rows.registers[row]]?.bank !== regClass.bank) return false;
      let first = 0;
      let count = regClass.lanes;
      if (at > 1 || opcodeId !== Op.InsertSubreg) {
        const index = operands[++at];
        const range = index?.kind === "text" && target.subregLanes(regClass, index.text.slice(SUBREG_PREFIX));
        if (!range) return false;
        ({ first, count } = range);
      }
      if (rows.widths[row] !== count) return false;
      for (let lane = 0; lane < count; lane++)
        sources[base + first + lane] = rows.flags[row] === 0 ? rows.lanes[row] + lane : UNDEFINED_VALUE;
    }
    return true;
  }

  /** Follows each of an alias's lanes through other aliases to a value. */
  private resolve(register: number): void {
    const { values, firstLanes } = this.columns;
    const { sources } = this;
    for (let lane = firstLanes[register]; lane < firstLanes[register + 1]; lane++) {
      let end = lane;
      for (; end >= 0 && values[end] === UNRESOLVED; end = sources[end]) values[end] = ON_PATH;
      // Only broken SSA has a cycle of names, and that holds no value.
      const value = end < 0 ? UNDEFINED_VALUE : Math.max(UNDEFINED_VALUE, values[end]);
      for (let at = lane; at >= 0 && values[at] === ON_PATH; at = sources[at]) values[at] = value;
    }
  }
}
