// A version number does not tell whether the plugin works with an LLVM, least of all with a vendor's. Trying it does.
import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { promisify } from "node:util";
import { IN_PLACE_TARGETS, type Trial } from "@ssara/pipeline/internal";
import { Failure } from "../failure.js";
import type { Llvm } from "./llvm.js";

/** More than fit under a trial's limits. */
const VALUES = 10;

/** A function that keeps many values across a loop. */
function sourceOf({ triple, start, pointer }: Trial): string {
  const values = Array.from({ length: VALUES }, (_, number) => `%v${number}`);
  return `target triple = "${triple}"
${start}
${values.map((value) => `${value} = load volatile i64, ${pointer} %p`).join("\n")}
br label %loop
loop:
%at = phi i32 [0, %entry], [%next, %loop]
%wide = zext i32 %at to i64
store volatile i64 %wide, ${pointer} %p
%next = add i32 %at, 1
%again = icmp ult i32 %next, %count
br i1 %again, label %loop, label %end
end:
${values.map((value) => `store volatile i64 ${value}, ${pointer} %p`).join("\n")}
ret void
}
`;
}

/** The program to try the plugin in: one of the LLVM's own, or the one that is to load it. */
export function hostOf({ binFolder, version }: Llvm, beside: string | undefined): string {
  const own = ["llc", "clang"].map((name) => join(binFolder, name)).find((path) => existsSync(path));
  // lld takes no IR as text, and a wrapper such as hipcc adds flags of its own.
  const host = beside && /clang|\bllc\b/.test(basename(beside)) ? beside : own;
  if (host) return host;
  throw new Failure(`the plugin is tried in llc or clang, but LLVM ${version} has neither in ${binFolder}`);
}

/** Has a function spilled, allocated, proved and verified by LLVM. Returns what went wrong, if anything. */
export async function selfTest(
  host: string,
  plugin: string,
  architecture: string,
  scratch: string,
  signal?: AbortSignal,
): Promise<string | undefined> {
  const { trial } = IN_PLACE_TARGETS[architecture];
  const { triple, cpu, cpuFlag, limits } = trial;
  const input = join(scratch, `${architecture}.ll`);
  await writeFile(input, sourceOf(trial));
  const isLlc = /\bllc\b/.test(basename(host));
  const args = isLlc
    ? ["-load", plugin, `-mcpu=${cpu}`, "-pass-remarks=ssara", "-verify-machineinstrs"]
    : [
        ...[`-fpass-plugin=${plugin}`, `--target=${triple}`, `${cpuFlag}=${cpu}`, "-O1", "-S", "-nogpulib"],
        ...["-Rpass=ssara", "-mllvm", "-verify-machineinstrs", "-fno-crash-diagnostics", "-Qunused-arguments"],
      ];
  const env = { ...process.env, SSARA_SERVER: "off", SSARA_OPTIONS: `--strict --host ${limits}` };
  try {
    const { stderr } = await promisify(execFile)(host, [...args, input, "-o", "-"], { env, signal });
    return /trial: .* [1-9]\d* spills?\b/.test(stderr)
      ? undefined
      : `the plugin's self-test was not allocated: ${stderr.trim() || "the plugin did not run"}`;
  } catch (error) {
    const { stderr, message, signal: ending } = error as { stderr?: string; message: string; signal?: string };
    // A verdict is remembered, and these say nothing of the plugin.
    if (signal?.aborted || ending === "SIGKILL" || ending === "SIGTERM")
      throw new Failure(`${host} was ended while it tried the plugin`);
    const lines = (stderr || message).trim().split("\n");
    return `the plugin's self-test failed: ${lines.find((line) => /error|\*\*\*/i.test(line)) ?? lines[0]}`;
  }
}
