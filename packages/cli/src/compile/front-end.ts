import { FunctionError, parseMir, targetFor } from "@ssara/pipeline";
import { displayName, Failure, located } from "../failure.js";
import { textOf } from "../files.js";
import { clangUnit } from "./clang-unit.js";
import { irUnit } from "./ir-unit.js";
import { isIr, type Lowering, type Source, type Unit } from "./source.js";
import type { Toolchain } from "./toolchain.js";

/** Finds out how a source is compiled. Fails if it is for a machine that ssara has no description of. */
export async function unitOf(tools: Toolchain, source: Source): Promise<Unit> {
  const unit = await (isIr(source.language) ? irUnit : clangUnit)(tools, source);
  try {
    targetFor(parseMir("name: any").functions[0], { ...source.target, triple: unit.triple });
  } catch (error) {
    throw error instanceof FunctionError ? new Failure(located(source.path, 0, error.reason)) : error;
  }
  return unit;
}

/** Machine IR, just before register allocation. */
export async function toMir(tools: Toolchain, { ir, flags }: Lowering, path: string): Promise<string> {
  const mir = await tools.run("llc", [...flags, "-stop-before=greedy", "-o", "-"], { input: ir });
  return textOf(mir, `${displayName(path)} (as MIR)`);
}
