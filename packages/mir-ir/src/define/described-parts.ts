import type { VirtualOperand } from "../ir/operand.js";
import type { LaneRange, RegClass } from "../target/registers.js";
import type { MoveTable } from "./move-table.js";
import type { NamedClass, RegisterTable } from "./register-table.js";

/** Names the class of exactly one part of each register of another, as in `sub1_of_pair`. */
const PART_CLASS = /^(sub\d+(?:_sub\d+)*)_of_(.+)$/;

export const indexOf = ({ first, count }: LaneRange): string =>
  Array.from({ length: count }, (_, at) => `sub${first + at}`).join("_");

interface Part {
  readonly lanes: LaneRange;
  readonly regClass: NamedClass;
}

/** The subregisters of a described machine, which follow from its classes. */
export class DescribedParts {
  /** By the class's name and then the index. */
  private readonly subregs = new Map<string, Map<string, Part | undefined>>();

  constructor(
    private readonly registers: RegisterTable,
    private readonly moves: MoveTable,
  ) {}

  /** A class of the description, or one that {@link subreg} made. */
  classNamed(name: string): NamedClass | undefined {
    const declared = this.registers.classes.get(name);
    if (declared) return declared;
    const [, index, parent] = PART_CLASS.exec(name) ?? [];
    const whole = parent && this.classNamed(parent);
    return whole ? this.subreg(whole, index)?.regClass : undefined;
  }

  /** The class of what an operand names. */
  classOf({ register, subreg }: Pick<VirtualOperand, "register" | "subreg">): NamedClass | undefined {
    const whole = this.classNamed(register.className);
    return whole && subreg ? this.subreg(whole, subreg)?.regClass : whole;
  }

  /** An index exists where some class holds that part of every register. */
  subreg(regClass: RegClass, index: string): Part | undefined {
    const known = this.subregs.get(regClass.name) ?? new Map();
    this.subregs.set(regClass.name, known);
    if (known.has(index)) return known.get(index);
    const lanes = { first: Number.parseInt(index.slice("sub".length), 10), count: index.split("_").length };
    const isPart =
      indexOf(lanes) === index &&
      lanes.first >= 0 &&
      lanes.count < regClass.lanes &&
      lanes.first + lanes.count <= regClass.lanes;
    known.set(index, isPart ? this.partOf(regClass, lanes) : undefined);
    return known.get(index);
  }

  /** A part may be an operand of any class that holds it, and so may its own parts. Its class must promise as much. */
  private partOf(whole: RegClass, lanes: LaneRange): Part | undefined {
    const { registers } = this;
    const isNarrow = (each: NamedClass): number => Number(!this.moves.namesWholeUnits(each));
    const holders = [...registers.classes.values()]
      .filter((each) => registers.holds(each, whole, lanes))
      .sort((a, b) => isNarrow(a) - isNarrow(b) || a.firstUnits.length - b.firstUnits.length);
    const [smallest] = holders;
    if (!smallest) return undefined;
    const firstUnits = registers.openUnits(whole).map((unit) => unit + lanes.first);
    const ranges = Array.from({ length: lanes.count }, (_, first) =>
      Array.from({ length: lanes.count - first }, (_, extra) => ({ first, count: extra + 1 })),
    ).flat();
    const promisesAsMuch = (range: LaneRange, other: NamedClass): boolean =>
      !registers.holds(other, whole, { ...range, first: lanes.first + range.first }) ||
      registers.holds(other, smallest, range);
    const isTight = ranges.every((range) =>
      [...registers.classes.values()].every((other) => promisesAsMuch(range, other)),
    );
    if (isTight) return { lanes, regClass: smallest };
    const names = new Map([...smallest.names].filter(([unit]) => firstUnits.includes(unit)));
    return { lanes, regClass: { ...smallest, name: `${indexOf(lanes)}_of_${whole.name}`, firstUnits, names } };
  }
}
