import { expect, test } from "vitest";
import { delayBetween, IssueClock } from "./issue-clock.js";

const costs = {
  pipes: [{ name: "vector" }, { name: "matrix", inputDelays: [8] }, { name: "lds", backlog: 100, depth: 2 }],
};
const add = { issue: 4, pipe: 0, busy: 4, latency: 4 };
const product = { issue: 4, pipe: 1, busy: 32, latency: 44, forwardedLatency: 32 };
const read = { issue: 4, pipe: 2, busy: 4, latency: 64 };

function run(...timings) {
  const clock = new IssueClock(costs);
  return { starts: timings.map((timing) => clock.issue(timing, 0)), end: clock.now };
}

test("a pipe's depth bounds the accesses that are under way", () => {
  expect(run(read, read, read, read).starts).toEqual([0, 4, 64, 68]);
});

test("an instruction waits for its rival, or is split to run beside it", () => {
  expect(run(product, add)).toEqual({ starts: [0, 4], end: 8 });
  expect(run(product, { ...add, rival: 1 })).toEqual({ starts: [0, 32], end: 36 });
  expect(run(product, { ...add, rival: 1, splitIssue: 8 })).toEqual({ starts: [0, 4], end: 12 });
  expect(run({ ...add, rival: 1, splitIssue: 8 }).end).toBe(4);
});

test("a result takes longer to another pipe than within its own", () => {
  expect([add, product].map((reader) => delayBetween(costs, product, reader))).toEqual([44, 32]);
  expect([add, product].map((reader) => delayBetween(costs, add, reader))).toEqual([4, 12]);
});
