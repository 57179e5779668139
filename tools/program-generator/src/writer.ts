import { type Label, Listing } from "./listing.js";
import { alignmentOf, type BankName, classOf, MACHINES, type Machine, tupleName, WIDTHS } from "./machines.js";
import type { Plan } from "./plan.js";
import { hash, Random } from "./random.js";

/** A virtual register. */
export interface Value {
  readonly number: number;
  /** Its identity when operands are chosen. Unlike the number, it stays when other statements are taken out. */
  readonly key: number;
  readonly bank: BankName;
  readonly dwords: number;
  readonly className: string;
  /** Whether it may be written again. */
  readonly isMutable: boolean;
  /** Whether only the statement that made it may name it. */
  readonly isPrivate: boolean;
}

/** An operand: some dwords of a value. */
export interface Part {
  readonly value: Value;
  readonly first: number;
  readonly dwords: number;
  /** Present on a definition. `undef` leaves the value's other dwords undefined. */
  readonly def?: "plain" | "undef" | "early-clobber";
}

/** A value that statements may use, with a bit for each dword that is defined on every path. */
interface InScope {
  readonly value: Value;
  readonly defined: number;
}

const bitsOf = (first: number, dwords: number): number => (2 ** dwords - 1) << first;

export const whole = (value: Value): Part => ({ value, first: 0, dwords: value.dwords });
export const use = ({ value, first, dwords }: Part): Part => ({ value, first, dwords });
export const def = (part: Part): Part => ({ ...part, def: "plain" });

/** Writes instructions, and knows which values are defined and how many registers the instructions need. */
export class Writer {
  readonly machine: Machine;
  readonly listing = new Listing();
  /** The choices of the statement that is being written. */
  random = new Random(0);
  scope: InScope[] = [];
  /** By bank, the most registers that any one instruction needs. */
  readonly demand: Record<BankName, number> = { vgpr: 0, sgpr: 0, agpr: 0 };
  /** By bank, how many fixed registers hold a value now. */
  readonly pinned: Record<BankName, number> = { vgpr: 0, sgpr: 0, agpr: 0 };
  /** How many dwords of scalar registers were written, which bounds those that can be spilled. */
  scalarDwords = 0;
  makesCalls = false;
  /** How many dwords need registers of their own, since whole-wave code writes them. */
  wholeWaveDwords = 0;
  callsInWholeWave = false;
  /** Where a uniform branch may leave to without skipping a change of EXEC. */
  exits: readonly Label[] = [];
  private registers = 0;

  constructor(readonly plan: Plan) {
    this.machine = MACHINES[plan.cpu];
  }

  /** Writes one instruction. What it defines comes into scope. */
  emit(texts: TemplateStringsArray, ...items: (Part | readonly Part[] | string | number)[]): void {
    const parts = items.flatMap((item) => (typeof item === "object" ? item : []));
    const words = items.map((item) => (typeof item === "object" ? [item].flat().map(spell).join(", ") : item));
    this.listing.current.lines.push(String.raw({ raw: texts }, ...words));
    for (const bank of new Set(parts.map(({ value }) => value.bank))) {
      let before = this.pinned[bank];
      let after = before;
      for (const { value, dwords, def } of parts) {
        const alignment = alignmentOf(this.machine, bank, dwords);
        const size = value.bank === bank ? Math.ceil(dwords / alignment) * alignment : 0;
        if (def) after += size;
        if (!def || def === "early-clobber") before += size;
      }
      this.demand[bank] = Math.max(this.demand[bank], before, after);
    }
    for (const part of parts) if (part.def) this.define(part);
  }

  /** A tuple size, most often a small one. */
  width(bank: BankName): number {
    const widths = WIDTHS[bank].filter((dwords) => dwords <= this.plan.widest);
    return widths[Math.min(this.random.below(widths.length), this.random.below(widths.length + 2))];
  }

  /** A definition of a whole new register. */
  fresh(bank: BankName, dwords: number, traits: Partial<Value> = {}): Part {
    const { random } = this;
    const className = classOf(this.machine, bank, dwords);
    const value = { number: this.registers++, key: random.next(), bank, dwords, className, isPrivate: false };
    return def(whole({ ...value, isMutable: random.chance(0.6), ...traits }));
  }

  /** A definition of a new register for a mask of threads, which no other statement can name. */
  mask(): Part {
    const { waveSize } = this.machine;
    return this.fresh("sgpr", waveSize / 32, { className: `sreg_${waveSize}`, isPrivate: true });
  }

  /** Somewhere to put a result: a new register, part of a new tuple, or all or part of an old one. */
  output(bank: BankName, dwords: number): Part {
    const roll = this.random.below(10);
    const old = roll < 4 ? this.find(bank, dwords, ({ value }) => value.isMutable) : undefined;
    if (old) return def(old);
    const wider = roll === 9 ? this.width(bank) : 0;
    if (wider <= dwords || dwords > 8) return this.fresh(bank, dwords);
    const { value } = this.fresh(bank, wider, { isMutable: true });
    return { value, first: this.random.pick(this.placesIn(value, dwords)), dwords, def: "undef" };
  }

  /** Defined dwords to read. If no value has them, one is made first. */
  input(bank: BankName, dwords: number, accepts: (value: Value) => boolean = () => true): Part {
    const isDefined = ({ value, defined }: InScope, bits: number): boolean =>
      (defined & bits) === bits && accepts(value);
    const found = this.find(bank, dwords, isDefined);
    if (found) return found;
    const made = this.fresh(bank, dwords, { isMutable: true });
    this.opaque(made, []);
    return use(made);
  }

  /** A whole value that is in scope, of which some dwords may be undefined. */
  anyValue(): Part {
    const salt = this.random.next();
    const best = this.scope.reduce((a, b) => (hash(salt, a.value.key) >= hash(salt, b.value.key) ? a : b));
    return whole(best.value);
  }

  /** An instruction that stands for any other with operands of these sizes. */
  opaque(result: Part | undefined, inputs: readonly Part[]): void {
    const isVector = [result, ...inputs].some((part) => part && part.value.bank !== "sgpr");
    const parts = result ? [result, ...inputs] : inputs;
    const texts = [`S_NOP ${this.random.below(16)}`, ...parts.map(() => "")];
    for (const [at, part] of parts.entries()) texts[at] += part.def ? ", implicit-def " : ", implicit ";
    if (isVector) texts[parts.length] += ", implicit $exec";
    this.emit(Object.assign(texts, { raw: texts }), ...parts);
  }

  /** Reads a value for the last time, piece by piece, and takes it out of scope. */
  retire(entry: InScope): void {
    const { value, defined } = entry;
    this.scope = this.scope.filter((other) => other !== entry);
    this.random = new Random(value.key);
    if (this.random.chance(0.15)) return;
    if (defined === bitsOf(0, value.dwords) && this.random.chance(0.5)) this.opaque(undefined, [whole(value)]);
    else {
      for (let first = 0; first < value.dwords; first += 1 + this.random.below(value.dwords)) {
        if (defined & bitsOf(first, 1)) this.opaque(undefined, [{ value, first, dwords: 1 }]);
      }
    }
  }

  /** Runs `write` for code that not every path reaches: what it defines goes out of scope at its end. */
  region(write: () => void): void {
    const { scope, random } = this;
    this.scope = [...scope];
    write();
    for (const entry of this.scope.slice(scope.length)) this.retire(entry);
    this.scope = scope;
    this.random = random;
  }

  /** Brings into scope a whole value that every path has defined. */
  admit({ value }: Part): void {
    this.define(whole({ ...value, isPrivate: false }));
  }

  private define({ value, first, dwords, def }: Part): void {
    if (value.bank === "sgpr") this.scalarDwords += value.dwords;
    if (value.isPrivate) return;
    const at = this.scope.findIndex((entry) => entry.value === value);
    const kept = at < 0 || def === "undef" ? 0 : this.scope[at].defined;
    this.scope[at < 0 ? this.scope.length : at] = { value, defined: kept | bitsOf(first, dwords) };
  }

  /** The candidate with the highest hash wins, so taking other values out of the program leaves the choice alone. */
  private find(bank: BankName, dwords: number, accepts: (entry: InScope, bits: number) => boolean): Part | undefined {
    const salt = this.random.next();
    let best: Part | undefined;
    let bestScore = -1;
    for (const entry of this.scope) {
      const { value } = entry;
      const score = hash(salt, value.key);
      if (value.bank !== bank || value.dwords < dwords || score <= bestScore) continue;
      const places = this.placesIn(value, dwords).filter((first) => accepts(entry, bitsOf(first, dwords)));
      if (places.length === 0) continue;
      best = { value, first: places[score % places.length], dwords };
      bestScore = score;
    }
    return best;
  }

  /** Where subregisters of this size start. LLVM has indices for the wide ones only at multiples of their size. */
  private placesIn(value: Value, dwords: number): number[] {
    const step = dwords > 6 ? dwords : alignmentOf(this.machine, value.bank, dwords);
    const places: number[] = [];
    for (let first = 0; first + dwords <= value.dwords; first += step) places.push(first);
    return places;
  }
}

export function spell({ value, first, dwords, def }: Part): string {
  const name = `%${value.number}${dwords < value.dwords ? `.${tupleName("sub", first, dwords)}` : ""}`;
  if (!def) return name;
  return `${def === "plain" ? "" : `${def} `}${name}:${value.className}`;
}
