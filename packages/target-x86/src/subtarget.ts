import { FunctionError, llvmFeatures, type MachineFunction, memoized, type TargetOptions } from "@ssara/mir-ir";
import * as PROCESSORS from "./generated/processors.js";

/** The processor with its features, and what the IR says of the function that runs on it. */
export interface Subtarget {
  readonly cpu: string;
  /** Only the extensions of the vector registers. */
  readonly features: ReadonlySet<string>;
  readonly callingConvention: string;
  readonly attributes: ReadonlyMap<string, string>;
}

/** The functions of a module mostly have one list of features, which may be long. */
const featuresOf = memoized((cpu: string) => memoized((changes: string) => llvmFeatures(PROCESSORS, cpu, [changes])));

export function subtargetOf(fn: MachineFunction, options: TargetOptions): Subtarget {
  const triple = options.triple ?? fn.module?.triple ?? "x86_64";
  if (!/^(x86_64|amd64)(-|$)/.test(triple))
    throw new FunctionError(fn, `the triple "${triple}" is not an x86_64 triple`);
  const foreign = /windows|win32|mingw|cygwin|uefi|x32$/.exec(triple)?.[0];
  if (foreign)
    throw new FunctionError(
      fn,
      `x86-64 is supported with the System V ABI and 64-bit pointers, and not for ${foreign}`,
    );
  const irFunction = fn.module?.irFunction(fn.name);
  const attributes = irFunction?.attributes ?? new Map<string, string>();
  const cpu = options.cpu || attributes.get("target-cpu") || "x86-64";
  const features = featuresOf(cpu)([attributes.get("target-features"), options.features].filter(Boolean).join());
  if (!features) throw new FunctionError(fn, `"${cpu}" is not an x86 processor that LLVM 22 knows`);
  return { cpu, features, callingConvention: irFunction?.callingConvention ?? "ccc", attributes };
}
