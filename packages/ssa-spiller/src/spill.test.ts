import { checkAllocation } from "@ssara/checker";
import { FunctionContext, parseMir, pressure, printFunction, verifyFunction } from "@ssara/mir-ir";
import { nextUse } from "@ssara/next-use";
import { recomputation } from "@ssara/rematerializer";
import { repairSsa } from "@ssara/ssa-updater";
import { amdgpuTarget } from "@ssara/target-amdgpu";
import { amdgpuKernel, codeOf } from "@ssara/test-support";
import { describe, expect, test } from "vitest";
import { spillPass } from "./index.js";

function spilled(body, budget, options = {}, cpu = "gfx900") {
  const limits = typeof budget === "number" ? { vgpr: budget } : budget;
  const [[before], [fn]] = [0, 1].map(() => parseMir(amdgpuKernel(body, cpu)).functions);
  const context = new FunctionContext(fn, amdgpuTarget(fn, { limits }));
  context.run(spillPass({ nextUse, repairSsa, ...options }));
  expect(verifyFunction(context)).toEqual([]);
  expect(checkAllocation(before, fn, amdgpuTarget(before)).map(({ message }) => message)).toEqual([]);
  expect(context.get(pressure).peak(context.target.banks[1])).toBeLessThanOrEqual(limits.vgpr);
  const code = codeOf(printFunction(fn));
  const blockOf = (at) => code.slice(0, at).findLast((line) => line.startsWith("bb."));
  const blocksWith = (word) => code.flatMap((line, at) => (line.includes(word) ? [blockOf(at)] : []));
  return {
    fn,
    code,
    stores: blocksWith("_SAVE "),
    reloads: blocksWith("_RESTORE "),
    stored: code.flatMap((line) => /_SAVE (\S+),/.exec(line)?.[1] ?? []),
  };
}

const def = (name, regClass = "vgpr_32") => `S_NOP 0, implicit-def ${name}:${regClass}`;
const use = (...names) => `S_NOP 0, ${names.map((name) => `implicit ${name}`).join(", ")}`;
/** A point at which this many registers are taken. */
const burst = (name, dwords) => `${def(name, `vreg_${32 * dwords}`)}\n${use(name)}`;
const branch = (to) => `S_CBRANCH_SCC1 %bb.${to}, implicit undef $scc`;
const lines = (...all) => all.join("\n");

const THREE_VALUES = lines("bb.0:", def("%a"), def("%b"), def("%c"), use("%c"), use("%b"), use("%a"));

test("the value that is used last leaves, unless a policy says otherwise", () => {
  expect(spilled(THREE_VALUES, 2).stored).toEqual(["%a"]);
  expect(spilled(THREE_VALUES, 2, { evictionPolicy: ({ distance }) => -distance }).stored).toEqual(["%b"]);
  expect(spilled(THREE_VALUES, 3).stored).toEqual([]);
});

test("only the furthest part of a tuple is spilled, to a slot of its own size", () => {
  const { fn, stored } = spilled(
    lines("bb.0:", def("%t", "vreg_128"), def("%x"), use("%x", "%t.sub0_sub1"), use("%t.sub3"), use("%t.sub2")),
    4,
  );
  expect(stored).toEqual(["%t.sub2"]);
  expect(fn.stack.map(({ size }) => size)).toEqual([4]);
});

test("lanes that leave and return together move as one register", () => {
  const { stored, reloads } = spilled(lines("bb.0:", def("%t", "vreg_64"), burst("%x", 2), use("%t")), 2);
  expect([stored, reloads.length]).toEqual([["%t"], 1]);
});

test("a tuple of two accesses leaves whole, so that the next one fits its gap, unless the bank is small", () => {
  const storedWith = (budget) => {
    const names = Array.from({ length: budget / 8 }, (_, at) => `%t${at}`);
    const body = lines(
      "bb.0:",
      ...names.map((name) => def(name, "vreg_256")),
      burst("%x", 4),
      ...names.map((name) => use(name)),
    );
    return spilled(body, budget, {}, "gfx1100").stored;
  };
  expect([storedWith(96), storedWith(16)]).toEqual([["%t11"], ["%t1.sub0_sub1_sub2_sub3"]]);
});

describe("an accumulator that starts lane by lane, in a loop that has no room for it", () => {
  const lanes = [0, 1, 2, 3];
  const body = (between = [], after = []) =>
    lines(
      "bb.0:",
      ...lanes.flatMap((at) => [def(`%z${at}`), ...(at === 1 ? between : [])]),
      "bb.1:",
      ...lanes.map((at) => `%p${at}:vgpr_32 = PHI %z${at}, %bb.0, %sum.sub${at}, %bb.1`),
      burst("%x", 8),
      `%old:vreg_128 = REG_SEQUENCE ${lanes.map((at) => `%p${at}, %subreg.sub${at}`).join(", ")}`,
      `${def("%sum", "vreg_128")}, implicit %old`,
      branch(1),
      "bb.2:",
      ...after,
    );

  test("starts each round in memory, and is accessed whole", () => {
    const { code, stores, reloads } = spilled(body(), 8, {}, "gfx1100");
    expect([stores, reloads]).toEqual([["bb.0:", "bb.1:"], ["bb.1:"]]);
    expect(code.filter((line) => line.includes("PHI"))).toEqual([]);
  });

  test("comes back whole after the loop, though its lanes are read one by one", () => {
    const after = [burst("%y", 8), ...lanes.map((at) => use(`%sum.sub${at}`))];
    expect(spilled(body([], after), 8, {}, "gfx1100").reloads).toEqual(["bb.1:", "bb.2:"]);
  });

  test("comes back in parts where an instruction leaves no room for the other lanes", () => {
    const after = [burst("%y", 8), def("%w", "vreg_192"), use("%w", "%sum.sub0"), use("%sum")];
    expect(spilled(body([], after), 8, {}, "gfx1100").reloads.length).toBeGreaterThan(2);
  });

  test("is stored in parts where the mask changes between them, or some leave early", () => {
    for (const between of ["$exec = S_MOV_B64 undef $sgpr0_sgpr1", burst("%y", 8)])
      expect(spilled(body([between]), 8, {}, "gfx1100").stores.filter((block) => block === "bb.0:")).toHaveLength(2);
  });
});

test("a small bank with aligned tuples keeps three registers free once it spills, and one if it is far too small", () => {
  const keptOf = (count) => {
    const pairs = Array.from({ length: count }, (_, at) => `%p${at}`);
    const body = lines("bb.0:", ...pairs.map((pair) => def(pair, "vreg_64_align2")), ...pairs.map((pair) => use(pair)));
    return count - spilled(body, { vgpr: 40, agpr: 0 }, {}, "gfx942").stored.length;
  };
  expect([keptOf(20), keptOf(21), keptOf(40)]).toEqual([20, 18, 19]);
});

test("a value is stored once however often it is evicted, and slots are shared", () => {
  const twice = (name) => lines(def(name), burst(`${name}1`, 2), use(name), burst(`${name}2`, 2), use(name));
  const { fn, stored, reloads } = spilled(lines("bb.0:", twice("%a"), twice("%b")), 2);
  expect([stored, reloads.length, fn.stack.length]).toEqual([["%a", "%b"], 4, 1]);
});

test("a value that a loop does not use leaves before it and returns after it", () => {
  const { stores, reloads } = spilled(
    lines("bb.0:", def("%a"), def("%b"), "bb.1:", burst("%x", 2), use("%b"), branch(1), "bb.2:", use("%a")),
    3,
  );
  expect([stores, reloads]).toEqual([["bb.0:"], ["bb.2:"]]);
});

test("a value from a loop that is evicted after it is stored after it", () => {
  expect(spilled(lines("bb.0:", "bb.1:", def("%a"), branch(1), "bb.2:", burst("%x", 2), use("%a")), 2).stores).toEqual([
    "bb.2:",
  ]);
});

test("a PHI whose inputs are all in memory is merged there", () => {
  const { fn, code, reloads } = spilled(
    lines(
      "bb.0:",
      def("%a"),
      burst("%x", 2),
      branch(2),
      "bb.1:",
      def("%b"),
      burst("%y", 2),
      "bb.2:",
      "%p:vgpr_32 = PHI %a, %bb.0, %b, %bb.1",
      use("%p"),
    ),
    2,
  );
  expect(code.join()).not.toContain("PHI");
  expect([reloads, fn.stack.length]).toEqual([["bb.2:"], 1]);
});

test("PHIs that swap their values do not share a slot", () => {
  const phis = lines("%p:vgpr_32 = PHI %a, %bb.0, %q, %bb.1", "%q:vgpr_32 = PHI %b, %bb.0, %p, %bb.1");
  const { fn } = spilled(
    lines("bb.0:", def("%a"), def("%b"), "bb.1:", phis, burst("%x", 2), branch(1), "bb.2:", use("%p"), use("%q")),
    2,
  );
  expect(fn.stack.length).toBeGreaterThanOrEqual(2);
});

test("a reload above a restore of the mask does not serve the code below it", () => {
  const { code } = spilled(
    lines(
      "bb.0:",
      def("%a"),
      def("%c", "sreg_64"),
      "%old:sreg_64 = COPY $exec",
      "%new:sreg_64 = S_AND_B64 %old, %c, implicit-def dead $scc",
      "$exec = S_MOV_B64_term %new",
      "S_CBRANCH_EXECZ %bb.2, implicit $exec",
      "bb.1:",
      burst("%x", 2),
      "bb.2:",
      use("%a"),
      "$exec = S_OR_B64 $exec, %old, implicit-def $scc",
      use("%a"),
    ),
    2,
  );
  expect(code.at(-2)).toContain("_RESTORE");
});

test("a constant is computed again, not stored", () => {
  const { code, stored } = spilled(
    lines("bb.0:", "%a:vgpr_32 = V_MOV_B32_e32 7, implicit $exec", burst("%x", 2), use("%a")),
    2,
    { recomputation },
  );
  expect(stored).toEqual([]);
  expect(code.filter((line) => line.includes("V_MOV_B32_e32 7"))).toEqual([code.at(-2)]);
});

test("a scalar constant leaves before a value that is needed later, since a reload takes the vector ALU", () => {
  const singles = [0, 1, 2, 3, 4, 5, 6].map((at) => `%x${at}`);
  const body = lines(
    "bb.0:",
    def("%near", "sreg_64"),
    def("%far", "sreg_64"),
    "%c:sreg_64 = S_MOV_B64_IMM_PSEUDO 4564047942368979991",
    ...singles.map((name) => def(name, "sreg_32")),
    ...singles.map((name) => use(name)),
    use("%c"),
    ...Array(24).fill("S_NOP 0"),
    use("%near"),
    use("%far"),
  );
  expect(spilled(body, { vgpr: 8, sgpr: 20 }, { recomputation }).stored).toEqual(["%far"]);
});

test("a free AGPR is taken before scratch memory", () => {
  const { fn, code } = spilled(THREE_VALUES, 2, {}, "gfx908");
  expect(fn.stack).toEqual([]);
  expect(code.join()).toMatch(/agpr_32 = COPY %a/);
});

test("an instruction that needs more than the budget is named, with both numbers", () => {
  expect(() => spilled(lines("bb.0:", burst("%x", 4)), 3)).toThrow(
    /needs 4 vgpr registers at once, but the budget is 3.*\n.*implicit-def %x/,
  );
});

test("a pair that need not be aligned is stored in halves where spills must be", () => {
  const body = (regClass) =>
    lines("bb.0:", def("%t", regClass), burst("%x", 2), use("%t"), def("%a", "areg_1024"), use("%a"));
  const storesOf = (regClass) => spilled(body(regClass), { vgpr: 2, agpr: 32 }, {}, "gfx90a").stored;
  expect([storesOf("vreg_64_align2"), storesOf("vreg_64")]).toEqual([["%t"], ["%t.sub0", "%t.sub1"]]);
});

test("tuples get no room from units that only narrower registers can take", () => {
  const body = lines("bb.0:", def("%t", "sgpr_256"), "S_NOP 0, implicit-def %u:sgpr_128, implicit %t", use("%t"));
  // The first leaves s4 to s13 and VCC: twelve units, but only two aligned fours.
  const storesWith = (sgpr) => spilled(body, { vgpr: 8, sgpr }).stored.length;
  expect([storesWith(20) > 0, storesWith(22)]).toEqual([true, 0]);
});
