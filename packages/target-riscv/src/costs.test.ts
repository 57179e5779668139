import { cycleEstimate, FunctionContext } from "@ssara/mir-ir";
import { expect, test } from "vitest";
import { riscvTarget } from "./index.js";
import { functionWith } from "./testing/fixtures.js";

function stallAfter(opcode, attributes) {
  const fn = functionWith(`$x10 = ${opcode} $x10, $x11\n$x10 = ADDI $x10, 1\nPseudoRET`, { attributes });
  const estimate = new FunctionContext(fn, riscvTarget(fn)).get(cycleEstimate);
  return estimate.ofInstruction(fn.blocks[0].instructions()[1]).stall;
}

test("latencies are those of the processor that the function is tuned for", () => {
  expect(stallAfter("ADD", "")).toBe(0);
  expect(stallAfter("MUL", "")).toBe(3);
  expect(stallAfter("DIV", '"tune-cpu"="sifive-u74"')).toBe(65.5);
});

test("an out-of-order processor hides a short latency", () => {
  expect(stallAfter("MUL", '"tune-cpu"="sifive-p670"')).toBe(0);
});
