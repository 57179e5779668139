import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describeWithTools } from "@ssara/test-support";
import { expect, it } from "vitest";
import { emptyFolder, SAXPY, ssara } from "./testing/command.js";

const DAMAGE = `const damage = ({ fn }) => {
  for (const instr of fn.blocks.flatMap((block) => block.instructions()))
    if (/^(GLOBAL_STORE|SD$)/.test(instr.opcode))
      instr.setOperand(instr.operands.findIndex(({ kind }) => kind === "immediate"), { kind: "immediate", value: 996 });
};`;
/** No policy is meant to change the code, so this one stands for a fault in the allocator. */
const FAULT = `${DAMAGE} export const evictionPolicy = ({ context }) => (damage(context), 1);`;
const CHANGE = `${DAMAGE} export default { name: "change", run: damage };`;
const VALUES = [..."abcdefghijklmn"];
const CROWDED = `define void @f(ptr %p) {
  ${VALUES.map((name) => `%${name} = load volatile i64, ptr %p`).join("\n")}
  ${VALUES.map((name) => `store volatile i64 %${name}, ptr %p`).join("\n")}
  ret void }`;

function outcome(module, input, args) {
  const cwd = emptyFolder();
  writeFileSync(join(cwd, "m.mjs"), module);
  const { status, stderr } = ssara([...args, "-", "-o", "out.s", "--load=m.mjs"], { cwd, input });
  expect(existsSync(join(cwd, "out.s")), stderr).toBe(status === 0);
  return status;
}

it.each([
  ["a fault", [], 1, FAULT],
  ["a fault", ["--no-proof"], 0, FAULT],
  ["a pass that changes the code", [], 0, CHANGE],
  ["a pass that changes the code", ["--verify"], 1, CHANGE],
  ["a fault", ["--verify", "--no-proof"], 2, FAULT],
])("alloc with %s and %j ends with %i", (_, flags, status, module) => {
  expect(outcome(module, SAXPY, ["alloc", "--vgprs=5", ...flags])).toBe(status);
});

describeWithTools(["llc-22", "llvm-config-22"], "compile", () => {
  it.each(["text", "plugin"])("proves via %s, unless told not to", (via) => {
    const args = ["compile", "-x", "ll", "--mtriple=riscv64", "--limit=gpr=10", `--via=${via}`];
    expect([args, [...args, "--no-proof"]].map((each) => outcome(FAULT, CROWDED, each))).toEqual([1, 0]);
  });
});
