import { join } from "node:path";
import { describeWithTools, runTool } from "@ssara/test-support";
import { expect, it } from "vitest";
import { EXAMPLES, emptyFolder, ssara } from "../testing/command.js";

const CLANG = ["--driver-mode=g++", "--target=riscv64-linux-gnu", "-O2"];

/** With `--strict`, a function that ssara refuses or cannot prove is an error, and is not left to Greedy. */
const plugin = (...options) => ssara(["plugin", "--strict", ...options]).stdout.trim();

describeWithTools(["clang-22", "llc-22", "qemu-riscv64"], "RISC-V through the plugin", () => {
  it("a C++ program throws through frames with spilled values", { timeout: 300_000 }, () => {
    const program = join(emptyFolder(), "unwind");
    const outputWith = (...flags) => {
      const link = ["-static", "-fuse-ld=lld", "-o", program];
      runTool("clang-22", [...CLANG, ...flags, join(EXAMPLES, "riscv/unwind.cpp"), ...link]);
      return runTool("qemu-riscv64", [program]);
    };
    const expected = outputWith();
    expect(expected).toContain("escaped");
    for (const limits of [[], ["--limit", "gpr=8", "--limit", "fpr=4"]])
      expect(outputWith(`-fpass-plugin=${plugin(...limits)}`)).toBe(expected);
  });

  it("functions without names keep their own attributes", { timeout: 300_000 }, () => {
    const body = (number, attributes) => `define i64 @${number}(i64 %a) ${attributes} {
      call void @g()
      ret i64 %a
    }`;
    const ir = `target triple = "riscv64"\ndeclare void @g()\n${body(0, "")}\n${body(1, '"frame-pointer"="all"')}`;
    const assembly = runTool("llc-22", ["-load", plugin(), "-verify-machineinstrs", "-o", "-"], ir);
    expect(assembly.match(/(?<=mv\s+)s\d(?=, a0)/g)).toEqual(["s0", "s1"]);
  });
});
