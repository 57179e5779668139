import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { divergence, FunctionContext } from "../index.js";
import { contextOf } from "../testing/machine.js";
import { contextOfGraph, graphs, reachable } from "../testing/random-functions.js";

/** `PUT $r0` restores the mask, `PUT $r1` replaces it, and `BF` is taken when no thread is on. */
function withMask({ fn, target }) {
  const mask = {
    units: [],
    writesIdleThreads: () => false,
    effectOf: ({ opcode, operands }) =>
      opcode === "PUT" ? { r0: "restore", r1: "replace" }[operands[0].name] : undefined,
    idleSuccessor: (block) => block.instructions().find(({ opcode }) => opcode === "BF")?.operands[0].block,
  };
  return new FunctionContext(fn, Object.assign(Object.create(target), { mask }));
}

describe("divergence", () => {
  const IF = "bb.0:; BF %bb.2; bb.1:; $r2 = LI 1; bb.2:; $r3 = LI 2; bb.3:; $r4 = LI 3; PUT $r0; $r5 = LI 4; RET";

  it("lets threads sleep from the skipping edge to the restore", () => {
    const context = withMask(contextOf(IF));
    const [head, body, between, join] = context.fn.blocks;
    const result = context.get(divergence);
    expect(context.fn.blocks.map((block) => result.isEnteredAsleep(block))).toEqual([false, false, true, true]);
    expect(context.fn.blocks.map((block) => result.isSealed(block))).toEqual([false, false, true, false]);
    expect(result.firstAwake(join).operands[0].name).toBe("r5");
    expect([result.isAwakeOn(head, body), result.isAwakeOn(head, between), result.isAwakeOn(between, join)]).toEqual([
      true,
      false,
      false,
    ]);
    expect(result.isStructured).toBe(true);
  });

  it("is not structured when the mask is replaced, or restored where no thread sleeps", () => {
    expect(withMask(contextOf(IF.replace("$r0", "$r1"))).get(divergence).isStructured).toBe(false);
    expect(withMask(contextOf("bb.0:; PUT $r0; RET")).get(divergence).isStructured).toBe(false);
  });

  it("finds every place awake on a machine without a mask", () => {
    const context = contextOf(IF);
    expect(context.fn.blocks.some((block) => context.get(divergence).isEnteredAsleep(block))).toBe(false);
  });

  it("agrees with following each sleeping thread to its restore", () => {
    const check = (graph, restores, idles) => {
      const bodies = graph.map((successors, at) => [
        ...(restores[at] ? ["PUT $r0"] : []),
        ...(idles[at] && successors.length ? [`BF %bb.${successors[0]}`] : []),
      ]);
      const context = withMask(contextOfGraph(graph, bodies));
      const { blocks } = context.fn;
      const starts = blocks.flatMap((block) => context.target.mask.idleSuccessor(block) ?? []);
      const sleptThrough = reachable(starts, ({ index }) => !restores[index]);
      const entered = [...starts, ...[...sleptThrough].flatMap((block) => block.successors)];
      const canWake = (block) => [...reachable([block])].some(({ index }) => restores[index]);
      expect(blocks.map((block) => context.get(divergence).isEnteredAsleep(block))).toEqual(
        blocks.map((block) => entered.includes(block) && canWake(block)),
      );
    };
    const flags = fc.array(fc.boolean(), { minLength: 10, maxLength: 10 });
    fc.assert(fc.property(graphs, flags, flags, check), { seed: 1, numRuns: 200 });
  });
});
