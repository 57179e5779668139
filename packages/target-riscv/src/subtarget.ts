import {
  FunctionError,
  type LlvmOpcode,
  llvmArchitecture,
  llvmFeatures,
  type MachineFunction,
  type TargetOptions,
} from "@ssara/mir-ir/internal";
import { SHIPPED, type Tables } from "./tables.js";

/**
 * Whatever a convention has its functions preserve, LLVM saves after allocation, and each call brings its own mask. So
 * a convention bears only on the reserved registers, and on which are dear to use.
 */
export const CONVENTIONS: RegExp =
  /^((c|fast|ghc|graal|preserve_most|riscv_vector_)cc|riscv_vls_cc\(\d+\)|spir_kernel)$/;

/** The processor with its features, and what the IR says of the function that runs on it. */
export interface Subtarget {
  readonly tables: Tables;
  /** Finds the scalar opcodes by name. */
  readonly opcode: (name: string) => LlvmOpcode | undefined;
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
  if (llvmArchitecture(triple) !== "riscv64")
    throw new FunctionError(fn, `the triple "${triple}" is not a riscv64 triple`);
  const irFunction = fn.module?.irFunction(fn.name);
  const attributes = irFunction?.attributes ?? new Map<string, string>();
  const cpu = options.cpu || attributes.get("target-cpu") || "generic-rv64";
  const tables = SHIPPED.for(fn, options);
  const features = llvmFeatures(tables, cpu, [attributes.get("target-features"), options.features]);
  if (!features) throw new FunctionError(fn, `"${cpu}" is not a RISC-V processor that LLVM ${tables.LLVM_MAJOR} knows`);
  if (features.has("32bit")) refuseRv32(`the processor "${cpu}"`);
  return {
    tables,
    opcode: SHIPPED.opcodesOf(tables),
    cpu,
    features,
    callingConvention: irFunction?.callingConvention ?? "ccc",
    attributes,
  };
}
