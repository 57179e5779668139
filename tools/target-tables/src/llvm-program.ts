import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

function run(program: string, args: readonly string[]): string {
  return execFileSync(program, args, { encoding: "utf8", maxBuffer: 1 << 30, stdio: ["ignore", "pipe", "inherit"] });
}

/** Builds one of the C++ programs in this folder against LLVM, runs it, and parses the JSON that it prints. */
export function askLlvm(name: string, args: readonly string[]): unknown {
  const folder = mkdtempSync(join(tmpdir(), "target-tables-"));
  try {
    const program = join(folder, name);
    const source = fileURLToPath(new URL(`${name}.cpp`, import.meta.url));
    const flags = run("llvm-config-22", ["--cxxflags", "--ldflags", "--libs"]).trim().split(/\s+/);
    run("clang++-22", [source, ...flags, "-o", program]);
    return JSON.parse(run(program, args));
  } finally {
    rmSync(folder, { recursive: true });
  }
}
