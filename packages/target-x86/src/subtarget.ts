import {
  FunctionError,
  llvmArchitecture,
  llvmFeatures,
  type MachineFunction,
  memoized,
  type TargetOptions,
  weaklyMemoized,
} from "@ssara/mir-ir/internal";
import { type Catalog, catalogOf } from "./catalog.js";
import { SHIPPED, type Tables } from "./tables.js";

/**
 * Whatever a convention has its functions preserve, LLVM saves after allocation, and each call brings its own mask. So
 * a convention bears only on the reserved registers, and on which are dear to use. `cc11` is HiPE's.
 */
export const CONVENTIONS: RegExp = new RegExp(
  `^(${[
    "(c|fast|cold|tail|ghc|graal|anyreg|swift|swifttail|cxx_fast_tls|preserve_(most|all|none))cc|cc ?11",
    "(x86_(stdcall|fastcall|thiscall|vectorcall|regcall|intr|64_sysv)|win64|intel_ocl_bi)cc",
  ].join("|")})$`,
);

/** The processor with its features, and what the IR says of the function that runs on it. */
export interface Subtarget {
  readonly catalog: Catalog;
  readonly cpu: string;
  /** Only the extensions of the vector registers, and the reservations of integer ones. */
  readonly features: ReadonlySet<string>;
  readonly callingConvention: string;
  readonly attributes: ReadonlyMap<string, string>;
}

/** The functions of a module mostly have one list of features, which may be long. */
const featuresOf = weaklyMemoized((tables: Tables) =>
  memoized((cpu: string) => memoized((changes: string) => llvmFeatures(tables, cpu, [changes]))),
);

export function subtargetOf(fn: MachineFunction, options: TargetOptions): Subtarget {
  const triple = options.triple ?? fn.module?.triple ?? "x86_64";
  if (llvmArchitecture(triple) !== "x86_64")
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
  const tables = SHIPPED.for(fn, options);
  const features = featuresOf(tables)(cpu)(
    [attributes.get("target-features"), options.features].filter(Boolean).join(),
  );
  if (!features) throw new FunctionError(fn, `"${cpu}" is not an x86 processor that LLVM ${tables.LLVM_MAJOR} knows`);
  return {
    catalog: catalogOf(tables),
    cpu,
    features,
    callingConvention: irFunction?.callingConvention ?? "ccc",
    attributes,
  };
}
