/*
 * The least spill traffic that any allocator can reach in a given order of instructions, as an integer program.
 *
 * Within a block, the life of a dword is cut into spans: where an instruction names it, the gaps between those, and
 * the block's two borders. In each span it is `away` from the registers or not, and `stored` in memory or not. It
 * cannot be away where it is named, nor away without being stored, nor stored where it is written. From one span to
 * the next, or along an edge, becoming stored costs a store and ceasing to be away costs a load. At each point, enough
 * dwords must be away for the rest to fit. One state for a whole gap loses nothing: a dword that leaves for a part
 * of a gap can leave for all of it at the same cost.
 *
 * Moves between registers are free, so tuples constrain nothing.
 */
import { createRequire } from "node:module";
import type { Highs } from "highs";
import { type Flow, type FlowBlock, livePoints, pointAfter, pointBefore } from "./problem.js";

/** The names of a span's variables. Without a name, the variable is 0. */
interface State {
  readonly away?: string;
  readonly stored?: string;
}

interface Borders {
  readonly top: Map<number, State>;
  readonly bottom: Map<number, State>;
}

/** HiGHS declares its types as CommonJS, so it is loaded as that. */
export function loadSolver(): Promise<Highs> {
  return (createRequire(import.meta.url)("highs") as () => Promise<Highs>)();
}

/** The optimum, unless the time ran out before it was proved. */
export function leastTraffic(highs: Highs, flow: Flow, budget: number, seconds = Infinity): number | undefined {
  const program = new Program();
  const points = livePoints(flow);
  const borders = flow.map((block, at) => addBlock(program, block, points[at], budget));
  flow.forEach(({ edges }, from) => {
    for (const { to, weight } of edges) {
      for (const [dword, state] of borders[to].top)
        program.charge(borders[from].bottom.get(dword) ?? {}, state, weight);
    }
  });
  if (program.isFree) return 0;
  const limit = Number.isFinite(seconds) ? { time_limit: seconds } : {};
  const { Status, ObjectiveValue } = highs.solve(program.text(), { output_flag: false, mip_rel_gap: 0, ...limit });
  if (Status === "Time limit reached") return undefined;
  if (Status !== "Optimal") throw new Error(`no allocation fits ${budget} registers: the solver says '${Status}'`);
  return Math.abs(Math.round(ObjectiveValue));
}

function addBlock(program: Program, block: FlowBlock, points: readonly ReadonlySet<number>[], budget: number): Borders {
  const last = points.length - 1;
  const excess = points.map(({ size }) => size - budget);
  const crowdedBelow = [0];
  for (const over of excess) crowdedBelow.push(crowdedBelow[crowdedBelow.length - 1] + Number(over > 0));
  /** By point, the terms by which the number of dwords away changes there. */
  const changes: string[][] = [...points, undefined].map(() => []);
  const freeSpan = (from: number, to: number): State => {
    const state = program.freeState();
    changes[from].push(`+ ${state.away}`);
    changes[to + 1].push(`- ${state.away}`);
    return state;
  };

  const top = new Map([...points[0]].map((dword) => [dword, freeSpan(0, 0)]));
  const latest = new Map([...top].map(([dword, state]) => [dword, { state, end: 0 }]));
  /** The state just before `point`. Where there is room throughout, a gap needs no state of its own. */
  const crossGap = (dword: number, point: number): State => {
    const before = latest.get(dword);
    if (!before) throw new Error(`dword ${dword} is live where nothing defines it`);
    if (crowdedBelow[point] === crowdedBelow[before.end + 1]) return before.state;
    const gap = freeSpan(before.end + 1, point - 1);
    program.charge(before.state, gap, block.weight);
    return gap;
  };
  block.accesses.forEach(({ reads, writes }, at) => {
    for (const dword of new Set(reads)) {
      const gap = crossGap(dword, pointBefore(at));
      // A store here could as well wait for the next span.
      const state = { stored: gap.stored };
      program.charge(gap, state, block.weight);
      latest.set(dword, { state, end: pointBefore(at) });
    }
    for (const dword of writes) latest.set(dword, { state: {}, end: pointAfter(at) });
  });
  const bottom = new Map<number, State>();
  for (const dword of points[last]) {
    const state = freeSpan(last, last);
    program.charge(crossGap(dword, last), state, block.weight);
    bottom.set(dword, state);
  }

  // Each count is stated by its change from the last, which keeps the program linear in size.
  let terms: string[] = [];
  excess.forEach((over, point) => {
    for (const term of changes[point]) terms.push(term);
    if (over > 0) terms = [`+ ${program.sumOfAtLeast(terms, over)}`];
  });
  return { top, bottom };
}

/** An integer program in CPLEX's LP format. */
class Program {
  private readonly costs: string[] = [];
  private readonly constraints: string[] = [];
  private readonly binaries: string[] = [];
  private variables = 0;
  /** Whether everything fits without a spill. */
  isFree = true;

  /** Only `away` is declared an integer: once that is fixed, the rest is a minimum cut, whose optimum is whole. */
  freeState(): Required<State> {
    const state = { away: this.variable(), stored: this.variable() };
    this.binaries.push(state.away);
    this.constraints.push(`${state.stored} - ${state.away} >= 0`);
    return state;
  }

  /** Adds the cost of going from one state to the next. */
  charge(from: State, to: State, weight: number): void {
    this.chargeExcess(to.stored, from.stored, weight);
    this.chargeExcess(from.away, to.away, weight);
  }

  /** A variable that equals the sum of the signed terms. */
  sumOfAtLeast(terms: readonly string[], least: number): string {
    const total = this.variable();
    const signed = new Set(terms);
    // The format allows a variable once in a row, and a span that began and ended since the last count adds nothing.
    const left = terms.filter((term) => !signed.has(`${term[0] === "+" ? "-" : "+"}${term.slice(1)}`));
    this.constraints.push(`${left.join(" ")} - ${total} = 0`, `${total} >= ${least}`);
    this.isFree = false;
    return total;
  }

  text(): string {
    const rows = this.constraints.map((row, at) => `c${at}: ${row}`);
    const sections = [["Minimize", "cost:"], this.costs, ["Subject To"], rows, ["Binary"], this.binaries, ["End"]];
    return sections.flat().join("\n");
  }

  private chargeExcess(larger: string | undefined, smaller: string | undefined, weight: number): void {
    if (!larger || larger === smaller) return;
    const excess = this.variable();
    this.costs.push(`+ ${weight} ${excess}`);
    this.constraints.push(`${excess} - ${larger}${smaller ? ` + ${smaller}` : ""} >= 0`);
  }

  private variable(): string {
    return `x${this.variables++}`;
  }
}
