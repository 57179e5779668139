import { type Flow, type FlowBlock, livePoints, pointAfter, pointBefore } from "../problem.js";

/** Bit sets of the dwords in registers and in memory. */
type Places = readonly [inRegisters: number, inMemory: number];

const bitsOf = (dwords: Iterable<number>): number => [...dwords].reduce((bits, dword) => bits | (1 << dword), 0);
const count = (bits: number): number => (bits ? 1 + count(bits & (bits - 1)) : 0);
const traffic = (from: Places, to: Places): number => count(to[0] & ~from[0]) + count(to[1] & ~from[1]);

function placements(live: number, budget: number): Places[] {
  const subsets = Array.from({ length: live + 1 }, (_, bits) => bits).filter((bits) => (bits & ~live) === 0);
  return subsets
    .filter((inRegisters) => count(inRegisters) <= budget)
    .flatMap((held) => subsets.filter((stored) => (held | stored) === live).map((stored): Places => [held, stored]));
}

/** The least cost of reaching each placement at the bottom of a block, trying every placement at every point. */
function run(block: FlowBlock, live: readonly number[], start: Places, budget: number): [Places, number][] {
  let reached: [Places, number][] = [[start, 0]];
  const advance = (point: number, isAllowed: (to: Places) => boolean, cost: typeof traffic): void => {
    reached = placements(live[point], budget)
      .filter(isAllowed)
      .map((to) => [to, Math.min(...reached.map(([from, spent]) => spent + block.weight * cost(from, to)))]);
  };
  block.accesses.forEach((access, at) => {
    const [reads, writes] = [bitsOf(access.reads), bitsOf(access.writes)];
    advance(pointBefore(at), ([held]) => (reads & ~held) === 0, traffic);
    advance(
      pointAfter(at),
      ([held, stored]) => (writes & ~held) === 0 && (writes & stored) === 0,
      (from, to) => (traffic([from[0] | writes, from[1]], to) === 0 ? 0 : Infinity),
    );
  });
  advance(live.length - 1, () => true, traffic);
  return reached;
}

/** The least traffic, by trying every combination of placements at the tops of the blocks. */
export function bruteForce(flow: Flow, budget: number): number {
  const live = livePoints(flow).map((points) => points.map(bitsOf));
  const choices = flow.map((block, at) =>
    placements(live[at][0], budget).map((top) => ({ top, bottoms: run(block, live[at], top, budget) })),
  );
  const search = (chosen: (typeof choices)[number]): number => {
    if (chosen.length < flow.length) return Math.min(...choices[chosen.length].map((one) => search([...chosen, one])));
    const costs = flow.map(({ edges }, at) =>
      Math.min(
        ...chosen[at].bottoms.map(([bottom, spent]) =>
          edges.reduce((total, { to, weight }) => total + weight * traffic(bottom, chosen[to].top), spent),
        ),
      ),
    );
    return costs.reduce((a, b) => a + b);
  };
  return search([]);
}
