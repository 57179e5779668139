import { execFileSync } from "node:child_process";
import { allocate, checkModule, MirError, parseMir, passesNamed, statisticsOf } from "@ssara/pipeline";
import type { Program } from "../program.js";

/** Stands for the passes of a whole allocation. */
export const STANDARD = "standard";

/** Between them these run every pass, on input in SSA form and out of it where the pass takes both. */
export const PASS_LISTS: readonly string[] = [
  STANDARD,
  "rebuild-ssa",
  "rebuild-ssa,remat",
  "rebuild-ssa,split",
  "rebuild-ssa,spill",
  "rebuild-ssa,spill,assign",
  "rebuild-ssa,coerce-vectors,split,remat,spill,assign,copy-prop",
];

/** A crash has its stack, and a refusal only its message. */
export function describeError(error: unknown): string {
  return error instanceof MirError ? `refused: ${error.message}` : `crashed: ${(error as Error).stack ?? error}`;
}

/**
 * Runs passes on a program, with the verifier after each, and has the checker prove the printed result.
 *
 * @param passes {@link STANDARD}, or names with commas between them.
 * @param withLlvm Whether llc's verifier must accept the result too.
 * @returns What went wrong, if anything. Every generated program can be allocated, so a refusal is a fault too.
 */
export function faultIn({ text, options }: Program, passes: string, withLlvm = false): string | undefined {
  const names = passes.split(",");
  const requirePhysical = passes === STANDARD || names.includes("assign");
  try {
    const chosen = passes === STANDARD ? undefined : passesNamed(names);
    const { mir, functions } = allocate(text, { target: options, verify: true, passes: chosen });
    const [error] = checkModule(parseMir(text), parseMir(mir), { target: options, requirePhysical, maxErrors: 1 });
    if (error) return `rejected: ${error.message}`;
    for (const { name, used, limit } of requirePhysical ? statisticsOf(functions[0]).banks : []) {
      if (used > limit) return `over budget: ${used} of ${limit} in ${name}`;
    }
    return withLlvm ? complaintOfLlc(mir, options.cpu) : undefined;
  } catch (error) {
    return describeError(error);
  }
}

function complaintOfLlc(mir: string, cpu: string | undefined): string | undefined {
  const flags = ["-x=mir", `-mcpu=${cpu}`, "-run-pass=none", "-verify-machineinstrs", "-o", "-"];
  try {
    execFileSync("llc-22", flags, { input: mir, stdio: "pipe", maxBuffer: 1 << 30 });
    return undefined;
  } catch (error) {
    const output = (error as { stderr?: Buffer }).stderr?.toString();
    if (!output) throw error;
    return `llc: ${output.slice(Math.max(0, output.indexOf("*** Bad"))).slice(0, 600)}`;
  }
}
