import { execFileSync } from "node:child_process";
import { type FunctionContext, type Pass, verifyFunction } from "@ssara/mir-ir";
import {
  allocate,
  allocateFunction,
  checkModule,
  MirError,
  parseMir,
  passesNamed,
  statisticsOf,
} from "@ssara/pipeline";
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
  try {
    const { mir, functions } = allocate(text, { target: options, verify: true, passes: passesOf(passes) });
    const requirePhysical = assigns(passes);
    const [error] = checkModule(parseMir(text), parseMir(mir), { target: options, requirePhysical, maxErrors: 1 });
    if (error) return `rejected: ${error.message}`;
    const excess = requirePhysical ? excessIn(functions[0]) : undefined;
    return excess ?? (withLlvm ? complaintOfLlc(mir, options.cpu) : undefined);
  } catch (error) {
    return describeError(error);
  }
}

/** The same at less cost: only the result is verified, and it is proved without being printed. */
export function faultInMemory({ text, options }: Program, passes: string): string | undefined {
  try {
    const [before, after] = [parseMir(text), parseMir(text)];
    const context = allocateFunction(after.functions[0], { target: options, passes: passesOf(passes) });
    const [damage] = verifyFunction(context);
    if (damage) return `malformed: ${damage.message}`;
    const requirePhysical = assigns(passes);
    const [error] = checkModule(before, after, { target: options, requirePhysical, maxErrors: 1 });
    if (error) return `rejected: ${error.message}`;
    return requirePhysical ? excessIn(context) : undefined;
  } catch (error) {
    return describeError(error);
  }
}

export function passesOf(list: string): Pass[] | undefined {
  return list === STANDARD ? undefined : passesNamed(list.split(","));
}

export function assigns(list: string): boolean {
  return list === STANDARD || list.split(",").includes("assign");
}

function excessIn(context: FunctionContext): string | undefined {
  const over = statisticsOf(context).banks.find(({ used, limit }) => used > limit);
  return over && `over budget: ${over.used} of ${over.limit} in ${over.name}`;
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
