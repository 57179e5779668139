import {
  FunctionContext,
  type Instruction,
  parseMir,
  printInstruction,
  type Remark,
  type TargetOptions,
} from "@ssara/mir-ir";
import { amdgpuTarget } from "@ssara/target-amdgpu";
import type { RematRegister } from "../remat-register.js";
import type { Rematerializer } from "../rematerializer.js";

/** A file with one gfx900 kernel, `k`. In the body, `VALU` stands for a vector instruction's implicit operand. */
export function kernel(body: string): string {
  const lines = body
    .replaceAll(/\bVALU\b/g, "implicit $exec")
    .trim()
    .split("\n");
  const indented = lines.map((line) => (/^\s*bb\./.test(line) ? "  " : "    ") + line.trim());
  return `--- |
  target triple = "amdgcn-amd-amdhsa"
  define amdgpu_kernel void @k() #0 { ret void }
  attributes #0 = { "target-cpu"="gfx900" "amdgpu-flat-work-group-size"="1,64" }
...
---
name: k
tracksRegLiveness: true
machineFunctionInfo:
  isEntryFunction: true
body: |
${indented.join("\n")}
...
`;
}

/** The first function of a file. */
export function load(text: string, options: TargetOptions = {}, onRemark?: (remark: Remark) => void): FunctionContext {
  const [fn] = parseMir(text).functions;
  return new FunctionContext(fn, amdgpuTarget(fn, options), { onRemark });
}

/** A block's instructions without classes, implicit EXEC and MODE, and encodings. */
export function listing({ fn }: FunctionContext, block: number): string[] {
  const shorten = (instr: Instruction): string =>
    printInstruction(instr).replace(/:\w+|,? implicit \$(exec|mode)|_e32|_e64|nofpexcept /g, "");
  return fn.blocks[block].instructions().map(shorten);
}

/** The handle of the register with this name, which must be recomputable. */
export function handleNamed(rematerializer: Rematerializer, name: string): RematRegister {
  const handle = rematerializer.handles().find(({ register }) => register.name === name);
  if (!handle) throw new Error(`%${name} is not recomputable`);
  return handle;
}
