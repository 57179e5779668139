import { FunctionContext, parseMir, printFunction } from "@ssara/mir-ir";
import { amdgpuTarget } from "@ssara/target-amdgpu";
import { amdgpuKernel } from "@ssara/test-support";
import { expect, test } from "vitest";
import { assignPass } from "../index.js";
import { def, each, lines, use } from "../testing/assigned.js";

const CLASSES = ["vreg_64", "vreg_96", "vreg_128", "vreg_256"];

/** Tuples of mixed widths whose lives overlap, so that first fit leaves gaps between them. */
function assignedWithUnknownLds(keys, stride) {
  const endOf = (at) => at + 1 + ((at * stride) % 11);
  const tuples = each(60, (at) => at);
  const body = lines(
    "bb.0:",
    ...each(keys, (at) => def(`%key${at}`)),
    ...each(72, (now) =>
      lines(
        ...(now < tuples.length ? [def(`%t${now}`, CLASSES[((now * now + now * stride) % 7) % 4])] : []),
        ...tuples.filter((at) => endOf(at) === now).map((at) => use(`%t${at}`)),
      ),
    ),
    use(...each(keys, (at) => `%key${at}`)),
  );
  const text = amdgpuKernel(body).replace('"target-cpu"', '"ssara-dynamic-lds"="unknown" $&');
  const [fn] = parseMir(text).functions;
  const context = new FunctionContext(fn, amdgpuTarget(fn));
  context.run(assignPass());
  const highest = Math.max(
    ...printFunction(fn)
      .match(/(?<=vgpr)\d+/g)
      .map(Number),
  );
  return { registers: highest + 1, moves: context.counts.get("moves") ?? 0 };
}

test.each([
  [2, 3, 32],
  [7, 5, 48],
  [6, 7, 32],
])("with dynamic LDS of unknown size, a wave that takes no move is kept (%i, %i)", (keys, stride, tier) => {
  const { registers, moves } = assignedWithUnknownLds(keys, stride);
  expect(registers).toBeLessThanOrEqual(tier);
  expect(moves).toBe(0);
});

test("with dynamic LDS of unknown size, a wave that takes moves is given up, and only that one", () => {
  const { registers, moves } = assignedWithUnknownLds(2, 5);
  expect([registers > 40 && registers <= 48, moves]).toEqual([true, 0]);
});
