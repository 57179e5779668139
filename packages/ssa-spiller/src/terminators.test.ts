import { checkAllocation } from "@ssara/checker";
import { defineTarget, FunctionContext, parseMir, printFunction, verifyFunction } from "@ssara/mir-ir";
import { nextUse } from "@ssara/next-use";
import { repairSsa } from "@ssara/ssa-updater";
import { expect, test } from "vitest";
import { spillPass } from "./index.js";

const machine = defineTarget({
  name: "counting",
  banks: { gpr: { registers: ["r0", "r1"], bits: 32 } },
  classes: { word: ["r0", "r1"] },
  instructions: {
    GET: { defs: ["word"] },
    PUT: { uses: ["word"] },
    CALL: { role: "call", clobbers: ["r0", "r1"] },
    COUNT: { role: "branch", defs: ["word"], uses: ["word", "block"] },
    MAYBE: { role: "branch", uses: ["block"] },
    JUMP: { role: "jump", uses: ["block"] },
    RET: { role: "return" },
    MOVE: { role: "copy", defs: ["word"], uses: ["word"] },
    STORE: { role: "spill", uses: ["word", "slot"] },
    LOAD: { role: "reload", defs: ["word"], uses: ["slot"] },
  },
});
const parsed = (body, fields = "") =>
  parseMir(`name: f\n${fields}body: |\n  ${body.replaceAll("CALL", "CALL csr_CALL").replaceAll("; ", "\n  ")}\n`)
    .functions[0];
const complaints = (body, after) => {
  const before = parsed(body);
  return checkAllocation(before, after, machine.targetFor(before)).map(({ message }) => message);
};

function spilled(body) {
  const fn = parsed(body);
  const context = new FunctionContext(fn, machine.targetFor(fn));
  context.run(spillPass({ nextUse, repairSsa }));
  expect(verifyFunction(context)).toEqual([]);
  expect(complaints(body, fn), printFunction(fn)).toEqual([]);
  return fn.blocks.map((block) =>
    block
      .instructions()
      .map(({ opcode }) => opcode)
      .join(" "),
  );
}

const LOOP =
  "bb.0:; %0:word = GET; bb.1:; %1:word = PHI %0, %bb.0, %2, %bb.1; CALL; %2:word = COUNT %1, %bb.1; bb.2:; CALL; PUT %2; RET";

test("a branch's result is stored both round the loop and after it", () => {
  expect(spilled(LOOP)).toEqual(["GET", "PHI STORE CALL LOAD COUNT", "STORE CALL LOAD PUT RET"]);
});

test("the checker rejects a store on the exit edge alone", () => {
  const wrong = parsed(
    "bb.0:; $r0 = GET; STORE $r0, %stack.0; bb.1:; CALL; $r0 = LOAD %stack.0; $r0 = COUNT $r0, %bb.1; " +
      "bb.2:; STORE $r0, %stack.0; CALL; $r0 = LOAD %stack.0; PUT $r0; RET",
    "stack:\n  - { id: 0, type: spill-slot, size: 4, alignment: 4 }\n",
  );
  expect(complaints(LOOP, wrong)[0]).toMatch(/COUNT/);
});

test("a result that outlives the PHI that it feeds does not share that PHI's slot", () => {
  const blocks = spilled(
    "bb.0:; %0:word = GET; %1:word = COUNT %0, %bb.2; bb.1:; %2:word = PHI %1, %bb.0, %3, %bb.1; CALL; PUT %2; " +
      "%3:word = GET; CALL; MAYBE %bb.1; bb.2:; CALL; PUT %1; RET",
  );
  expect(blocks.filter((block) => /COPY.*JUMP$/.test(block))).toHaveLength(1);
});
