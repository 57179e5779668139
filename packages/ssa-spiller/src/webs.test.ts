import { checkAllocation } from "@ssara/checker";
import { defineTarget, FunctionContext, parseMir } from "@ssara/mir-ir";
import { nextUse } from "@ssara/next-use";
import { repairSsa } from "@ssara/ssa-updater";
import { expect, test } from "vitest";
import { spillPass } from "./index.js";

const machine = defineTarget({
  name: "pairs",
  banks: { gpr: { registers: ["r0", "r1"], bits: 32 } },
  aliases: { d0: ["r0", "r1"] },
  classes: { word: ["r0", "r1"], pair: ["d0"] },
  instructions: {
    GET: { defs: ["pair"] },
    PUT: { uses: ["pair"] },
    TEST: { role: "branch", uses: ["block"], reads: ["r0"] },
    JUMP: { role: "jump", uses: ["block"] },
    RET: { role: "return" },
    MOVE: { role: "copy", defs: ["word"], uses: ["word"] },
    STORE: { role: "spill", uses: ["word", "slot"] },
    LOAD: { role: "reload", defs: ["word"], uses: ["slot"] },
  },
});

test("a PHI's input that fills the bank is copied although the branch reads a fixed register", () => {
  const text = `name: f
body: |
  bb.0:
    %0:pair = GET
  bb.1:
    %1:pair = PHI %0, %bb.0, %3, %bb.1
    %2:pair = GET
    PUT %1
    $r0 = COPY %2.sub0
    %3:pair = REG_SEQUENCE %2.sub1, %subreg.sub0, %2.sub0, %subreg.sub1
    TEST %bb.1, implicit $r0
  bb.2:
    RET
`;
  const [[before], [after]] = [parseMir(text).functions, parseMir(text).functions];
  new FunctionContext(after, machine.targetFor(after)).run(spillPass({ nextUse, repairSsa }));
  expect(after.stack.length).toBeGreaterThan(0);
  expect(checkAllocation(before, after, machine.targetFor(before))).toEqual([]);
});
