import { type Cpu, MACHINES } from "./machines.js";
import { Random } from "./random.js";

/** Statements without control flow, and how often each is drawn. */
const SIMPLE = {
  vector: 12,
  scalar: 6,
  load: 8,
  "scalar-load": 4,
  store: 4,
  wide: 4,
  gather: 5,
  copy: 6,
  rotate: 2,
  constant: 5,
  tied: 3,
  "early-clobber": 2,
  "cross-bank": 2,
  half: 3,
  matrix: 2,
  bundle: 1,
  debug: 2,
  fixed: 2,
  call: 1,
  waterfall: 1,
  break: 2,
  indexed: 2,
  "clobber-beside-holes": 1,
  "twin-sources": 1,
  "whole-wave": 1,
} as const;

/** Statements that hold others: how often each is drawn, and how many bodies it has. */
const COMPOUND = {
  "live-scc": [2, 1],
  "live-vcc": [2, 1],
  "uniform-if": [3, 2],
  "uniform-loop": [3, 1],
  "while-loop": [1, 1],
  irreducible: [2, 3],
  "divergent-if": [3, 1],
  "divergent-if-else": [3, 2],
  "collapsed-if": [1, 2],
  "divergent-loop": [3, 1],
  "late-loads": [1, 1],
} as const;

export type SimpleKind = keyof typeof SIMPLE;
export type CompoundKind = keyof typeof COMPOUND;
export type StatementKind = SimpleKind | CompoundKind;

export const STATEMENT_KINDS = Object.keys({ ...SIMPLE, ...COMPOUND }) as readonly StatementKind[];

/** One step of a program. It is valid wherever it stands, so any statement can be taken out. */
export interface Statement {
  readonly kind: StatementKind;
  /** Decides its opcodes and operands. */
  readonly seed: number;
  readonly bodies: readonly (readonly Statement[])[];
}

/** The structure of a program, as plain data. Every plan gives a valid program. */
export interface Plan {
  readonly cpu: Cpu;
  /** A kernel, or else a function that others call. */
  readonly isKernel: boolean;
  /** The widest tuple, in dwords. */
  readonly widest: number;
  /** By bank, how many registers the budget has beyond the least feasible. An absent bank has the machine's. */
  readonly slack: { readonly vgpr?: number; readonly sgpr?: number };
  /** How many values may be in scope between top-level statements, which bounds the pressure. */
  readonly window: number;
  /** Whether some blocks are laid out away from their predecessors. */
  readonly scatters: boolean;
  readonly body: readonly Statement[];
}

/** Narrows what is generated. */
export interface GeneratorOptions {
  readonly cpu?: Cpu;
  /** The most statements. Each becomes about three instructions. The default is 60. */
  readonly size?: number;
  /** Kinds of statement to leave out. */
  readonly without?: readonly StatementKind[];
  /** `least` gives the least feasible budgets, and `free` the machine's. The default is a mixture. */
  readonly budget?: "least" | "free";
}

const DEFAULT_SIZE = 60;
const DEEPEST_NEST = 4;

/** The plan of a random program. */
export function generatePlan(seed: number, options: GeneratorOptions = {}): Plan {
  const random = new Random(seed);
  // Leaving out some kinds altogether makes the rest meet each other far more often than a uniform draw would.
  const kept = random.pick([0.4, 0.7, 1]);
  const allows = (kind: StatementKind): boolean =>
    (random.chance(kept) || kind === "vector") && !options.without?.includes(kind);
  const planner = new Planner(random, allows, random.pick([0.05, 0.15, 0.3]));
  const slack = (): number | undefined => {
    const drawn = random.pick([0, 0, 1, 2, 4, 8, 16, undefined]);
    return options.budget ? { least: 0, free: undefined }[options.budget] : drawn;
  };
  const cpu = random.pick(Object.keys(MACHINES) as Cpu[]);
  return {
    cpu: options.cpu ?? cpu,
    isKernel: random.chance(0.8),
    widest: random.pick([2, 4, 4, 8, 16, 32]),
    slack: { vgpr: slack(), sgpr: slack() },
    window: random.pick([8, 24, 64]),
    scatters: random.chance(0.3),
    body: planner.body(1 + random.below(options.size ?? DEFAULT_SIZE), 0),
  };
}

/** The plan of a long gfx900 kernel, made of short pieces, that needs about twice the registers that it has. */
export function largePlan(statements: number, branchiness: number, seed: number): Plan {
  const PIECE = 12;
  const rare: StatementKind[] = ["call", "waterfall", "fixed", "debug", "half", "matrix", "bundle"];
  rare.push("indexed", "clobber-beside-holes", "twin-sources", "whole-wave", "late-loads");
  const planner = new Planner(new Random(seed), (kind) => !rare.includes(kind), branchiness);
  const body = Array.from({ length: Math.ceil(statements / PIECE) }, () => planner.body(PIECE, 0)).flat();
  return { cpu: "gfx900", isKernel: true, widest: 4, slack: { vgpr: 24, sgpr: 32 }, window: 64, scatters: false, body };
}

class Planner {
  private readonly simple: SimpleKind[];
  private readonly compound: CompoundKind[];

  constructor(
    private readonly random: Random,
    allows: (kind: StatementKind) => boolean,
    private readonly branchiness: number,
  ) {
    const simple = (Object.keys(SIMPLE) as SimpleKind[]).filter(allows);
    const compound = (Object.keys(COMPOUND) as CompoundKind[]).filter(allows);
    this.simple = simple.flatMap((kind) => new Array<SimpleKind>(SIMPLE[kind]).fill(kind));
    this.compound = compound.flatMap((kind) => new Array<CompoundKind>(COMPOUND[kind][0]).fill(kind));
  }

  body(size: number, depth: number): Statement[] {
    const { random } = this;
    const statements: Statement[] = [];
    for (let left = size; left > 0; left--) {
      if (depth < DEEPEST_NEST && this.compound.length > 0 && random.chance(this.branchiness)) {
        const kind = random.pick(this.compound);
        const bodies = Array.from({ length: COMPOUND[kind][1] }, () => {
          const inner = random.below(Math.ceil(left / COMPOUND[kind][1]));
          left -= inner;
          return this.body(inner, depth + 1);
        });
        statements.push({ kind, seed: random.next(), bodies });
      } else if (this.simple.length > 0) {
        statements.push({ kind: random.pick(this.simple), seed: random.next(), bodies: [] });
      }
    }
    return statements;
  }
}
