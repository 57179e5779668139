import {
  FunctionError,
  llvmArchitecture,
  type MachineFunction,
  packedList,
  packedValue,
  type TargetOptions,
  weaklyMemoized,
} from "@ssara/mir-ir/internal";
import { SHIPPED, type Tables } from "./tables.js";

const GENERATIONS = ["southern-islands", "sea-islands", "volcanic-islands", "gfx9", "gfx10", "gfx11", "gfx12"];
const FIRST_GENERATION = 6;
/** Later generations, and LLVM 21's switch for dynamic VGPRs, in whose place later versions have only the attribute. */
const UNRULED_FEATURE = /^(gfx(1[3-9]|[2-9]\d)|dynamic-vgpr)$/;
const DEFAULT_LDS_BYTES = 32768;

/** A processor with its features. The functions for one share the object, and what has been worked out for it. */
export interface Processor {
  readonly tables: Tables;
  readonly cpu: string;
  /** The operating system of the triple, such as `amdhsa`. */
  readonly os: string;
  /** The major number after `gfx`. */
  readonly generation: number;
  readonly waveSize: number;
  readonly features: ReadonlySet<string>;
  readonly hasAgprs: boolean;
  /** Whether VGPRs and AGPRs are cut from one file. */
  readonly sharesVectorFile: boolean;
  /** Whether vector tuples start at even registers. */
  readonly alignsTuples: boolean;
  /** Whether XNACK replay is on, or may be. */
  readonly mayUseXnack: boolean;
  /** How many VGPRs an instruction can name. */
  readonly vgprCount: number;
  /** The most LDS that one work-group can address. */
  readonly ldsBytes: number;
}

/** The processor, and what the IR says of the function that runs on it. */
export interface Subtarget extends Processor {
  readonly processor: Processor;
  readonly callingConvention: string;
  readonly attributes: ReadonlyMap<string, string>;
}

/** The processor's features, changed by a list such as `+a,-b`. */
function featuresOf({ FEATURES }: Tables, defaults: string, changes: readonly string[]): Set<string> {
  const features = new Set(packedList(defaults));
  for (const change of changes) {
    const name = change.replace(/^[+-]/, "");
    if (change.startsWith("-")) features.delete(name);
    else {
      if (name.startsWith("wavefrontsize")) for (const size of [32, 64]) features.delete(`wavefrontsize${size}`);
      for (const implied of packedList(packedValue(FEATURES, name))) features.add(implied);
    }
  }
  return features;
}

/** From LLVM 23 on, the triple may name a processor, as `amdgpu9.42` does, or a family, as `amdgpu9.4` and `amdgpu11`. */
function impliedProcessor(triple: string, os: string): string {
  const [, major, minor = ""] = /^amdgpu(\d+)(?:\.(\w+))?/.exec(triple) ?? [];
  if (!major) return os === "amdhsa" ? "generic-hsa" : "generic";
  return minor.length === 2 ? `gfx${major}${minor}` : `gfx${major}${minor && `-${minor}`}-generic`;
}

export function subtargetOf(fn: MachineFunction, options: TargetOptions): Subtarget {
  const triple = options.triple ?? fn.module?.triple ?? "amdgcn";
  if (llvmArchitecture(triple) !== "amdgcn")
    throw new FunctionError(fn, `the triple "${triple}" is not an amdgcn triple`);
  const os = /amdhsa|amdpal|mesa3d/.exec(triple)?.[0] ?? "";
  const irFunction = fn.module?.irFunction(fn.name);
  const attributes = irFunction?.attributes ?? new Map<string, string>();
  const cpu = options.cpu || attributes.get("target-cpu") || impliedProcessor(triple, os);
  const tables = SHIPPED.for(fn, options);
  const changes = [attributes.get("target-features"), options.features].filter(Boolean).join();
  const key = `${cpu} ${os} ${changes}`;
  const processor = knownProcessors(tables).get(key) ?? processorOf(fn, tables, cpu, os, packedList(changes));
  knownProcessors(tables).set(key, processor);
  return { processor, callingConvention: irFunction?.callingConvention ?? "ccc", attributes, ...processor };
}

const knownProcessors = weaklyMemoized((_: Tables) => new Map<string, Processor>());

function processorOf(
  fn: MachineFunction,
  tables: Tables,
  cpu: string,
  os: string,
  changes: readonly string[],
): Processor {
  const defaults = packedValue(tables.PROCESSORS, cpu);
  if (defaults === undefined)
    throw new FunctionError(fn, `"${cpu}" is not an AMDGPU processor that LLVM ${tables.LLVM_MAJOR} knows`);

  const features = featuresOf(tables, defaults, os === "amdhsa" ? ["+trap-handler", ...changes] : changes);
  const unruled = [...features].find((name) => UNRULED_FEATURE.test(name));
  if (unruled) throw new FunctionError(fn, `there is no rule for the registers of a processor with ${unruled}`);
  const known = GENERATIONS.findLastIndex((name) => features.has(name));
  const generation = FIRST_GENERATION + (known >= 0 ? known : Number(os === "amdhsa"));
  const isWave32 = features.has("wavefrontsize32") || (generation >= 10 && !features.has("wavefrontsize64"));
  const ldsSizes = [...features].map((name) => Number(/^addressablelocalmemorysize(\d+)$/.exec(name)?.[1] ?? 0));
  return {
    tables,
    cpu,
    os,
    generation,
    waveSize: isWave32 ? 32 : 64,
    features,
    hasAgprs: features.has("mai-insts"),
    sharesVectorFile: features.has("gfx90a-insts"),
    alignsTuples: features.has("vgpr-align2"),
    mayUseXnack: features.has("xnack-support") && changes.findLast((name) => /^.xnack$/.test(name)) !== "-xnack",
    vgprCount: features.has("1024-addressable-vgprs") ? (isWave32 ? 1024 : 512) : 256,
    ldsBytes: Math.max(0, ...ldsSizes) || DEFAULT_LDS_BYTES,
  };
}
