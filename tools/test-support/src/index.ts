import { execFileSync, spawnSync } from "node:child_process";
import { describe } from "vitest";

export { launchChromium, launchFirefox } from "./browser.js";

/** A suite that needs programs on PATH. It is skipped aloud without them, and fails under SSARA_REQUIRE_TOOLS. */
export function describeWithTools(programs: readonly string[], name: string, suite: () => void): void {
  const missing = programs.filter((program) => spawnSync(program, ["--version"]).error).join(", ");
  if (!missing) describe(name, suite);
  else if (process.env.SSARA_REQUIRE_TOOLS) throw new Error(`"${name}" needs ${missing}`);
  else {
    console.warn(`Skipping "${name}": it needs ${missing} on PATH.`);
    describe.skip(name, suite);
  }
}

/** A suite that needs LLVM 22. */
export function describeWithLlvm(name: string, suite: () => void): void {
  describeWithTools(["llc-22", "clang-22"], name, suite);
}

/** Runs a program on the given standard input and returns what it prints. Throws with its messages if it fails. */
export function runTool(program: string, args: readonly string[], input = ""): string {
  return execFileSync(program, args, { input, encoding: "utf8", maxBuffer: 1 << 30, stdio: "pipe" });
}

/** Runs llc on MIR, or with `-x=ir` among the flags on LLVM IR. */
export function llc(input: string, ...flags: string[]): string {
  const language = flags.includes("-x=ir") ? [] : ["-x=mir"];
  return runTool("llc-22", [...language, ...flags, "-o", "-"], input);
}

/** A gfx900 kernel named `kernel` with this body, as MIR. */
export function amdgpuKernel(body: string, cpu = "gfx900"): string {
  const indented = body
    .trim()
    .replace(/^\s*/gm, (_, at: number, all: string) => (/^\s*bb\./.test(all.slice(at)) ? "  " : "    "));
  return `--- |
  target triple = "amdgcn-amd-amdhsa"
  define amdgpu_kernel void @kernel() #0 { ret void }
  attributes #0 = { "target-cpu"="${cpu}" }
...
---
name: kernel
tracksRegLiveness: true
machineFunctionInfo:
  isEntryFunction: true
  scratchRSrcReg: '$sgpr0_sgpr1_sgpr2_sgpr3'
  stackPtrOffsetReg: '$sgpr32'
body: |
${indented}
...
`;
}

/** The labels and instructions of a printed function, without what only distracts in an expectation. */
export function codeOf(mir: string): string[] {
  return mir
    .slice(mir.indexOf("body: |"))
    .split("\n")
    .slice(1)
    .map((line) => line.trim().replace(/ :: .*|, implicit \$exec|renamable |killed /g, ""))
    .filter((line) => line && !/^(successors|liveins|\.\.\.)/.test(line));
}
