import { FunctionError, llvmFeatures, type MachineFunction, type TargetOptions } from "@ssara/mir-ir";
import * as PROCESSORS from "./generated/processors.js";

/** The processor with its features, and what the IR says of the function that runs on it. */
export interface Subtarget {
  readonly cpu: string;
  /** Only those that bear on reserved registers or on encodings. */
  readonly features: ReadonlySet<string>;
  readonly callingConvention: string;
  readonly attributes: ReadonlyMap<string, string>;
}

export function subtargetOf(fn: MachineFunction, options: TargetOptions): Subtarget {
  const refuseRv32 = (cause: string): never => {
    throw new FunctionError(fn, `RV32 is not supported, only RV64, and ${cause} is 32-bit`);
  };
  const triple = options.triple ?? fn.module?.triple ?? "riscv64";
  if (triple.startsWith("riscv32")) refuseRv32(`the triple "${triple}"`);
  if (!/^riscv64(-|$)/.test(triple)) throw new FunctionError(fn, `the triple "${triple}" is not a riscv64 triple`);
  const irFunction = fn.module?.irFunction(fn.name);
  const attributes = irFunction?.attributes ?? new Map<string, string>();
  const cpu = options.cpu || attributes.get("target-cpu") || "generic-rv64";
  const features = llvmFeatures(PROCESSORS, cpu, [attributes.get("target-features"), options.features]);
  if (!features) throw new FunctionError(fn, `"${cpu}" is not a RISC-V processor that LLVM 22 knows`);
  if (features.has("32bit")) refuseRv32(`the processor "${cpu}"`);
  return { cpu, features, callingConvention: irFunction?.callingConvention ?? "ccc", attributes };
}
