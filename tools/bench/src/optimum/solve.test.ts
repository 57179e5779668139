import { describeWithLlvm } from "@ssara/test-support";
import fc from "fast-check";
import { expect, test } from "vitest";
import { contextOf, greedysTraffic, ourTraffic } from "./contest.js";
import { Skeleton } from "./skeleton.js";
import { leastTraffic, loadSolver } from "./solve.js";
import { bruteForce } from "./testing/brute-force.js";

const highs = await loadSolver();
const write = (dword) => ({ reads: [], writes: [dword] });
const read = (...reads) => ({ reads, writes: [] });
const straight = (...accesses) => [{ accesses, weight: 1, edges: [] }];
const edge = (to, weight = 1) => ({ to, weight });

function accessesOver(dwords, maxLength) {
  const some = (most) => fc.uniqueArray(fc.nat(dwords - 1), { maxLength: most });
  return fc.array(fc.record({ reads: some(2), writes: some(1) }), { maxLength, size: "max" });
}

test("a clean value is not stored again", () => {
  const flow = straight(write(0), write(1), read(0), read(1), read(0), read(1));
  expect(leastTraffic(highs, flow, 1)).toBe(2 + 4);
  expect(leastTraffic(highs, flow, 2)).toBe(0);
});

test("a budget below one instruction's operands is refused", () => {
  expect(() => leastTraffic(highs, straight(write(0), write(1), read(0, 1)), 1)).toThrow(/no allocation fits 1/);
});

test("single blocks agree with brute force", () => {
  const optima = fc.sample(accessesOver(4, 14), { seed: 1, numRuns: 60 }).map((accesses) => {
    const flow = straight(...[0, 1, 2, 3].map(write), ...accesses);
    const optimum = bruteForce(flow, 2);
    expect(leastTraffic(highs, flow, 2)).toBe(optimum);
    return optimum;
  });
  expect(new Set(optima).size).toBeGreaterThan(4);
});

test.each([
  ["loops", [1, 8, 1], [[edge(1)], [edge(1, 8), edge(2)], []]],
  ["branches", [1, 1, 1], [[edge(1), edge(2)], [edge(2)], []]],
  ["loops of two blocks", [1, 8, 8], [[edge(1)], [edge(2, 8)], [edge(1, 8)]]],
])("%s agree with brute force", (_, weights, edges) => {
  const bodies = fc.tuple(accessesOver(3, 3), accessesOver(3, 5), accessesOver(3, 4));
  const optima = fc.sample(bodies, { seed: 2, numRuns: 40 }).map(([first, ...rest]) => {
    const blocks = [[...[0, 1, 2].map(write), ...first], ...rest];
    const flow = blocks.map((accesses, at) => ({ accesses, weight: weights[at], edges: edges[at] }));
    const optimum = bruteForce(flow, 2);
    expect(leastTraffic(highs, flow, 2)).toBe(optimum);
    return optimum;
  });
  expect(new Set(optima).size).toBeGreaterThan(2);
});

describeWithLlvm("skeletons", () => {
  test("a tuple that a loop does not read gives up only the dwords that must go", async () => {
    const context = contextOf(`--- |
  target triple = "amdgcn-amd-amdhsa"
  define amdgpu_kernel void @k() #0 { unreachable }
  attributes #0 = { "target-cpu"="gfx900" }
...
---
name: k
tracksRegLiveness: true
body: |
  bb.0:
    %0:vreg_256 = IMPLICIT_DEF
    undef %1.sub0:vreg_128 = V_MOV_B32_e32 1, implicit $exec
  bb.1:
    S_NOP 0, implicit %1
    S_CBRANCH_SCC1 %bb.1, implicit undef $scc
  bb.2:
    S_ENDPGM 0, implicit %0
...
`);
    const skeleton = new Skeleton(context);
    expect(skeleton.peak).toBe(12);
    expect(leastTraffic(highs, skeleton.flow, 10)).toBe(2 * 2);
    const [ours, greedy] = [ourTraffic(skeleton.mir(10)), await greedysTraffic(skeleton.mir(10))];
    expect(ours).toBe(2 * 2);
    expect(greedy).toBeGreaterThanOrEqual(2 * 4);
  });
});
