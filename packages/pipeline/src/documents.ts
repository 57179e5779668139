import { type MirModule, parseMir, printFunction } from "@ssara/mir-ir";
import { makeLoadable } from "@ssara/target-amdgpu";
import { allocateFunction, type PipelineOptions } from "./run.js";

/**
 * Allocates a part of a file, so that threads can share out its functions. The parts, after the IR module's document,
 * add up to what {@link allocate} prints.
 *
 * @param documents The YAML documents of one or more functions.
 * @param module The file's first document, parsed: the IR module, which gives the functions their attributes.
 * @throws {@link MirError} as {@link allocate} does. Lines are counted from the start of the part.
 */
export function allocateDocuments(documents: string, module: MirModule, options: PipelineOptions = {}): string {
  const printed = parseMir(documents).functions.map((fn) => {
    fn.module = module;
    allocateFunction(fn, options);
    makeLoadable(fn);
    return printFunction(fn);
  });
  return printed.join("");
}
