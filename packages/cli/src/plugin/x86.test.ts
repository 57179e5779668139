import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { runTool } from "@ssara/test-support";
import { expect, it } from "vitest";
import { EXAMPLES, emptyFolder, ssara } from "../testing/command.js";
import { compiler, describeWithPlugin, plugin } from "../testing/plugin.js";

const TRIPLE = "x86_64-linux-gnu";
const TIGHT = "--strict --limit gpr=8 --limit xmm=6";

function clang(options: string, ...args: string[]): string {
  const command = ["clang-22", `--target=${TRIPLE}`, "-O2", `-fpass-plugin=${plugin()}`, ...args];
  const { status, stdout, stderr } = compiler(command, "int f(int x) { return 3 * x; }", options);
  expect(stderr).not.toMatch(/error|warning: ssara/);
  expect(status).toBe(0);
  return stdout + stderr;
}

describeWithPlugin("x86-64", () => {
  it.runIf(process.arch === "x64").each([
    ["x86/features.c", "--driver-mode=gcc"],
    ["riscv/unwind.cpp", "--driver-mode=g++"],
  ])("%s prints the same with few registers as Greedy's proved build", { timeout: 300_000 }, (file, mode) => {
    const program = join(emptyFolder(), "program");
    const outputWith = (options: string, ...flags: string[]) => {
      clang(options, mode, ...flags, "-mllvm", "-verify-machineinstrs", join(EXAMPLES, file), "-lm", "-o", program);
      return runTool(program, ["1"]);
    };
    expect(outputWith(TIGHT, "-g")).toBe(outputWith("--strict --audit"));
  });

  it("leaves the host's code to LLVM unless it is asked", () => {
    const isTaken = (options: string, ...flags: string[]) =>
      /f: \d+ gprs?, 0 xmms, 0 spills/.test(clang(options, ...flags, "-Rpass=ssara", "-S", "-o-", "-xc", "-"));
    expect([isTaken("--vgprs 8"), isTaken("", "-fopenmp"), isTaken("--host", "-fopenmp")]).toEqual([true, false, true]);
  });

  it.each(["-mretpoline", "-mlvi-cfi"])("gets the thunks that LLVM adds for %s", (flag) => {
    const thunkOf = (...flags: string[]) => {
      const command = ["clang-22", `--target=${TRIPLE}`, "-O2", flag, ...flags, "-S", "-o-", "-xc", "-"];
      const { status, stdout } = compiler(command, "int f(int (*g)(void)) { return g() + 1; }");
      expect(status).toBe(0);
      return stdout.match(/^__llvm_\w+:[\s\S]*/m)[0];
    };
    expect(thunkOf(`-fpass-plugin=${plugin()}`, "-mllvm", "-verify-machineinstrs")).toBe(thunkOf());
  });

  it("compiles a call with arguments on the stack through text", () => {
    const source = join(emptyFolder(), "a.c");
    writeFileSync(source, "long g(long, ...); long f(long x) { return x + g(1, 2, 3, 4, 5, 6, x, 8); }");
    const machine = ["--mtriple", TRIPLE, "--mcpu", "znver3"];
    const { status, stderr } = ssara(["compile", source, ...machine, "--via", "text", "--verify", "-o", `${source}.s`]);
    expect([status, stderr]).toEqual([0, ""]);
  });
});
