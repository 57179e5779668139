import { NO_ENTRIES, withRoom } from "../support/arrays.js";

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
    // A process may know thousands of names, and a function has few of them.
    const facts: (Fact | undefined)[] = [undefined];
    let places = NO_ENTRIES;
    const learn = (id: number): Fact => {
      const fact = compute(list[id], id);
      places = withRoom(places, list.length);
      places[id] = facts.push(fact) - 1;
      return fact;
    };
    return (id) => (id < places.length && places[id] > 0 ? (facts[places[id]] as Fact) : learn(id));
  }
}

/** The names of physical registers. */
export const REGISTER_NAMES: NameTable = new NameTable("registers", []);
/** The names of subregister indices. Number 0 is the whole register. */
export const SUBREG_NAMES: NameTable = new NameTable("subregisters", [""]);
/** The names of register classes. */
export const CLASS_NAMES: NameTable = new NameTable("classes", [""]);
