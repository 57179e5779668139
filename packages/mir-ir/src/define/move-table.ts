/*
 * Chooses among a machine's copies, swaps, spills and reloads. Classes of one bank may differ in width, as `eax` and
 * `rax` do, or floats and doubles in the same registers. A value is moved by the instruction for its own class, else by
 * the narrowest that is wide enough. Where the description states no widths, that is one whose class lists the value's
 * registers, or else one that moves whole registers.
 */
import type { Bank } from "../target/registers.js";
import type { Role } from "./description.js";
import type { Opcode } from "./instruction-table.js";
import type { NamedClass, RegisterTable } from "./register-table.js";

/** How well an instruction's class suits a value. The lowest wins. */
const Fit = { OwnClass: 0, SameNames: 1, Whole: 2, MayLoseBits: Infinity } as const;

/** What is moved: a value of a class, the register of a name, or without either, all bits of the units. */
export type Cargo = NamedClass | string | undefined;

/** An opcode that only moves registers. */
export interface MoveOpcode {
  readonly name: string;
  readonly role: Role;
  /** The classes written and read. They are one for all but a copy. */
  readonly to: NamedClass;
  readonly from: NamedClass;
}

export interface SlotAccesses {
  readonly spill: MoveOpcode;
  readonly reload: MoveOpcode;
}

function cheapest<Item>(items: readonly Item[], costOf: (item: Item) => number): Item | undefined {
  const costs = items.map(costOf);
  const least = Math.min(...costs);
  return least === Fit.MayLoseBits ? undefined : items[costs.indexOf(least)];
}

export class MoveTable {
  readonly byName = new Map<string, MoveOpcode>();
  /** Whether the instruction that moves a unit depends on the class of its value. */
  readonly dependsOnClass: boolean;
  private readonly all: readonly MoveOpcode[];
  private readonly accesses = new WeakMap<NamedClass, SlotAccesses | undefined>();
  private readonly twins: ReadonlySet<string>;
  /** By bank index. */
  private readonly widest: readonly number[];
  private readonly wholeClasses: ReadonlySet<NamedClass>;

  constructor(
    opcodes: Iterable<Opcode>,
    private readonly registers: RegisterTable,
  ) {
    for (const { name, description, kinds } of opcodes) {
      const { role } = description;
      const [to, from = to] = kinds.flatMap((kind) => registers.classes.get(kind) ?? []);
      if (role === "copy" || role === "swap" || role === "spill" || role === "reload")
        this.byName.set(name, { name, role, to, from });
    }
    this.all = [...this.byName.values()];
    this.widest = registers.banks.map((bank) => registers.widestIn(bank));
    this.wholeClasses = new Set([...registers.classes.values()].filter((regClass) => this.isWhole(regClass)));
    const alike = this.all.filter(({ role, to }) => this.hasTwin(role, to));
    this.twins = new Set(alike.map(({ role, to }) => `${role} ${to.name}`));
    const singles = this.all.filter(({ to, from }) => to.lanes === 1 && from.lanes === 1);
    const jobs = new Set(singles.map(({ role, to, from }) => `${role} ${to.bank.index} ${from.bank.index}`));
    this.dependsOnClass = jobs.size < singles.length || singles.some((move) => !this.keeps(move, undefined));
  }

  /** Whether the bank has any opcode of the role for its own registers. */
  has(role: Role, bank: Bank): boolean {
    return this.all.some((move) => move.role === role && move.to.bank === bank && move.from.bank === bank);
  }

  /** Whether some opcode of the role takes each single register of the bank, whatever it keeps of it. */
  covers(role: Role, bank: Bank): boolean {
    const { registers } = this;
    return this.all.some(
      (move) => move.role === role && registers.fills(move.to, bank) && registers.fills(move.from, bank),
    );
  }

  keeps(move: MoveOpcode, cargo: Cargo): boolean {
    return this.costOf(move, cargo) < Fit.MayLoseBits;
  }

  /** The opcode of a role for two physical registers of one bank. A spill or a reload has the same one twice. */
  within(role: Role, to: string, from: string, cargo: Cargo): MoveOpcode | undefined {
    return cheapest(this.taking(role, to, from), (move) => this.costOf(move, cargo));
  }

  /** The opcodes of a role that can name two physical registers. */
  taking(role: Role, to: string, from: string): MoveOpcode[] {
    const { registers } = this;
    return this.all.filter(
      (move) => move.role === role && registers.has(move.to, to) && registers.has(move.from, from),
    );
  }

  /** The copy from one bank to another. A virtual register may have to be brought into the copy's class first. */
  across(to: NamedClass | string, from: NamedClass | string): MoveOpcode | undefined {
    const { registers } = this;
    const costOf = (own: NamedClass, cargo: NamedClass | string): number => {
      // A name does not tell classes of the same registers apart, so the other side decides.
      if (typeof cargo === "string") {
        if (!registers.has(own, cargo)) return Fit.MayLoseBits;
        return this.lists(own, cargo) ? Fit.SameNames : this.fitOf("copy", own, cargo);
      }
      if (own.bank !== cargo.bank || own.lanes !== cargo.lanes) return Fit.MayLoseBits;
      return this.fitOf("copy", own, cargo) + (registers.holds(own, cargo) ? 0 : 2 * Fit.Whole + 1);
    };
    const copies = this.all.filter(({ role }) => role === "copy");
    return cheapest(copies, (move) => costOf(move.to, to) + costOf(move.from, from));
  }

  /** The spill and the reload for any register of a class. They suit it equally if they can, to agree on the slot's layout. */
  accessesFor(regClass: NamedClass): SlotAccesses | undefined {
    if (!this.accesses.has(regClass)) this.accesses.set(regClass, this.findAccesses(regClass));
    return this.accesses.get(regClass);
  }

  private findAccesses(regClass: NamedClass): SlotAccesses | undefined {
    const [spills, reloads] = ["spill", "reload"].map((role) =>
      this.all.filter((move) => move.role === role && this.registers.holds(move.to, regClass)),
    );
    const pairs = spills.flatMap((spill) => reloads.map((reload) => ({ spill, reload })));
    return cheapest(pairs, ({ spill, reload }) => {
      const [stored, loaded] = [this.costOf(spill, regClass), this.costOf(reload, regClass)];
      return 2 * Math.max(stored, loaded) + (stored === loaded ? 0 : 1);
    });
  }

  /** A class with all the bank's units whose spill and reload keep a value of each of `classes`. */
  slotClassFor(classes: readonly NamedClass[]): NamedClass | undefined {
    const { registers } = this;
    const wide = [...registers.classes.values()].filter((each) => registers.fills(each, classes[0].bank));
    return cheapest(wide, (candidate) => {
      const accesses = this.accessesFor(candidate);
      if (!accesses) return Fit.MayLoseBits;
      return Math.max(
        ...classes.flatMap((each) => [this.costOf(accesses.spill, each), this.costOf(accesses.reload, each)]),
      );
    });
  }

  /** By lanes, the class with the most registers that has a copy, a spill and a reload, if the bank does, best of whole registers. */
  plainClassesOf(bank: Bank): Map<number, NamedClass> {
    const { registers } = this;
    const plain = new Map<number, NamedClass>();
    const worth = (regClass: NamedClass): number =>
      2 * registers.openUnits(regClass).length + Number(this.wholeClasses.has(regClass));
    for (const regClass of registers.classes.values()) {
      const serves = (move: MoveOpcode): boolean =>
        registers.holds(move.to, regClass) &&
        registers.holds(move.from, regClass) &&
        (regClass.lanes === 1 || this.keeps(move, undefined));
      const roles = new Set(regClass.bank === bank ? this.all.filter(serves).map(({ role }) => role) : []);
      const isMoved = (["copy", "spill", "reload"] as const).every(
        (role) => roles.has(role) || (regClass.lanes === 1 && !this.has(role, bank)),
      );
      if (regClass.bank !== bank || !isMoved) continue;
      const known = plain.get(regClass.lanes);
      if (!known || worth(regClass) > worth(known)) plain.set(regClass.lanes, regClass);
    }
    return plain;
  }

  /** Whether the class names all bits of its units, as far as names can tell. */
  namesWholeUnits(regClass: NamedClass): boolean {
    return this.wholeClasses.has(regClass);
  }

  private costOf({ role, to, from }: MoveOpcode, cargo: Cargo): number {
    return Math.max(this.fitOf(role, to, cargo), this.fitOf(role, from, cargo));
  }

  private fitOf(role: Role, own: NamedClass, cargo: Cargo): number {
    if (own === cargo) return Fit.OwnClass;
    if (own.bits !== undefined) {
      const { unitBits, index } = own.bank;
      const named = typeof cargo === "string" ? this.registers.narrowBits.get(cargo) : cargo?.bits;
      const spare = Math.min(own.bits, unitBits) - Math.min(named ?? unitBits, this.widest[index]);
      return spare < 0 ? Fit.MayLoseBits : Fit.SameNames + spare / unitBits;
    }
    if (this.twins.size > 0 && this.twins.has(`${role} ${own.name}`)) return Fit.MayLoseBits;
    if (cargo !== undefined && this.lists(own, cargo)) return Fit.SameNames;
    return this.wholeClasses.has(own) ? Fit.Whole : Fit.MayLoseBits;
  }

  private lists({ names }: NamedClass, cargo: NamedClass | string): boolean {
    if (typeof cargo === "string") return names.get(this.registers.units.get(cargo)?.[0] ?? -1) === cargo;
    return this.registers.openUnits(cargo).every((unit) => names.get(unit) === cargo.names.get(unit));
  }

  /** Two classes of the same names, each with its own instruction, can differ only in what they hold. */
  private hasTwin(role: Role, own: NamedClass): boolean {
    return this.all.some(
      ({ role: other, to, from }) =>
        other === role &&
        to === from &&
        to !== own &&
        to.names.size === own.names.size &&
        this.lists(to, own) &&
        this.lists(own, to),
    );
  }

  /** A bank's own registers are whole. So are aliases, unless a class at least as large names their units otherwise. */
  private isWhole({ names, lanes, bits, bank }: NamedClass): boolean {
    if (bits !== undefined) return bits >= this.widest[bank.index];
    const { unitNames, classes } = this.registers;
    const entries = [...names];
    const isRival = (other: NamedClass): boolean =>
      other.lanes === lanes &&
      other.names.size >= names.size &&
      entries.some(([unit, name]) => (other.names.get(unit) ?? name) !== name);
    return entries.every(([unit, name]) => unitNames[unit] === name) || ![...classes.values()].some(isRival);
  }
}
