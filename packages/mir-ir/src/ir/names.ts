// A program may load this package twice, as CommonJS and as a module, and hand instructions from one to the other.
const shared = globalThis as unknown as Record<symbol, [string[], Map<string, number>] | undefined>;

/** Numbers the names of one kind for the whole process. Numbers are given out as names are first seen, so they must decide nothing. */
export class NameTable {
  /** By number. */
  readonly names: readonly string[];
  private readonly list: string[];
  private readonly ids: Map<string, number>;

  /** @param first - The names whose numbers are fixed. */
  constructor(kind: string, first: readonly string[]) {
    const key = Symbol.for(`ssara ${kind} ${first}`);
    shared[key] ??= [[...first], new Map(first.map((name, id) => [name, id]))];
    [this.list, this.ids] = shared[key];
    this.names = this.list;
  }

  /** The name's number. */
  idOf(name: string): number {
    const known = this.ids.get(name);
    if (known !== undefined) return known;
    // A key is a string of its own, which V8 compares by address. A slice would keep the whole file alive.
    const [own] = Object.keys({ [name]: true });
    this.ids.set(own, this.list.length);
    return this.list.push(own) - 1;
  }

  /** Remembers a fact about each name, which is worked out once and then found by the name's number. */
  facts<Fact>(compute: (name: string, id: number) => Fact): (id: number) => Fact {
    const { list } = this;
    let facts: (Fact | null | undefined)[] = [];
    return (id) => {
      const known = id < facts.length ? facts[id] : undefined;
      if (known !== undefined) return (known ?? undefined) as Fact;
      if (id >= facts.length) facts = facts.concat(new Array(id + 1 + (id >> 1) - facts.length));
      const fact = compute(list[id], id);
      facts[id] = fact ?? null;
      return fact;
    };
  }
}

/** The names of physical registers. */
export const REGISTER_NAMES: NameTable = new NameTable("registers", []);
/** The names of subregister indices. Number 0 is the whole register. */
export const SUBREG_NAMES: NameTable = new NameTable("subregisters", [""]);
/** The names of register classes. */
export const CLASS_NAMES: NameTable = new NameTable("classes", [""]);
