import { type FieldMap, MachineFunction, type MirModule, type TargetOptions } from "@ssara/mir-ir";
import { isKernel } from "./calling-convention.js";
import { ldsOf, uses } from "./dynamic-lds.js";
import { Limits, WAVES_PER_EU } from "./limits.js";
import { subtargetOf } from "./subtarget.js";

const INFO = "machineFunctionInfo";
/** The entries of `argumentInfo` from which llc counts a kernel's user SGPRs as it reads MIR, with their sizes. */
const USER_SGPRS: Readonly<Record<string, number>> = {
  privateSegmentBuffer: 4,
  dispatchPtr: 2,
  queuePtr: 2,
  kernargSegmentPtr: 2,
  dispatchID: 2,
  flatScratchInit: 2,
  implicitBufferPtr: 2,
};
/** Only chips of this generation pad their user SGPRs. None of them preloads kernel arguments. */
const PADDING_GENERATION = 11;

const KEEPS_SAVES = "@ssara.keeps.saves";

/** What the second run of llc must be told of AMDGPU code, beyond what the first printed. */
export interface AmdgpuHandOff {
  /** What MIR text has lost of the function, if it is something that cannot be stated again. */
  lossIn(fn: MachineFunction): string | undefined;
  /** States again what was lost of the function. */
  mend(fn: MachineFunction): void;
  /** Lines to add to the IR module, given the names of its machine functions. */
  globalsFor(names: readonly string[]): string[];
  /** The text of the IR module, with the `Target.amendedAttributes` of the functions of these names. */
  amend(ir: string, names: readonly string[]): string;
}

/** Knows what LLVM's `SIMachineFunctionInfo` holds and its YAML form does not, for the functions of one module. */
export function amdgpuHandOff(module: MirModule, options: TargetOptions = {}): AmdgpuHandOff {
  const triple = options.triple ?? module.triple ?? "";
  const { variables, barriers, dynamicArrays } = ldsOf(module);

  /** llc takes a variable of this name as the sign that a kernel uses dynamic LDS, which its metadata must state. */
  const dynamicLdsMarkers = (name: string): string[] => {
    const { symbol = "", prefix = "" } = module.irSource(name) ?? {};
    const marker = symbol.replace(/^(@"?)(.*?)("?)$/, "$1llvm.amdgcn.$2.dynlds$3");
    const isNeeded = prefix.includes("_kernel ") && !variables.has(marker) && uses(module, name, dynamicArrays);
    return isNeeded ? [`${marker} = external addrspace(3) global [0 x i8]`] : [];
  };

  /**
   * llc lets a private function that does not recurse skip its saves, and tells its callers what it clobbers. Those
   * have been allocated without knowing. A function whose address is taken always saves, and this list is not emitted.
   */
  const keepSaves = (names: readonly string[]): string[] => {
    const callees = names.flatMap((name) => {
      const { prefix = "", symbol } = module.irSource(name) ?? {};
      const isPrivate = /^(internal|private) /.test(prefix);
      return isPrivate && module.irFunction(name)?.attributes.has("norecurse") ? [`ptr ${symbol}`] : [];
    });
    if (callees.length === 0 || module.ir?.includes(`${KEEPS_SAVES} = `)) return [];
    const list = `[${callees.length} x ptr] [${callees.join(", ")}]`;
    return [`${KEEPS_SAVES} = private addrspace(1) constant ${list}, section "llvm.metadata"`];
  };

  return {
    lossIn(fn) {
      if (uses(module, fn.name, barriers)) return "the count of named barriers";
      const isOlder = paddingOf(fn, options) && subtargetOf(fn, options).tables.LLVM_MAJOR < 22;
      if (isOlder) return "the padding of user SGPRs before LLVM 22";
      return undefined;
    },
    mend(fn) {
      statePadding(fn, options);
      if (triple.includes("amdpal")) uncountArguments(fn);
    },
    globalsFor(names) {
      // Other systems have no such metadata, and would get a symbol for the marker.
      return [...(triple.includes("amdhsa") ? names.flatMap(dynamicLdsMarkers) : []), ...keepSaves(names)];
    },
    amend(ir, names) {
      let amended = ir;
      for (const name of names) {
        if (!module.irFunction(name)?.attributes.has(WAVES_PER_EU)) continue;
        const fn = Object.assign(new MachineFunction(name), { module });
        const { amendedAttributes } = new Limits(fn, subtargetOf(fn, options), 0, options);
        const { symbol = "", rest = "" } = module.irSource(name) ?? {};
        const header = `${symbol}(${rest.slice(0, /\{\s*$/m.exec(rest)?.index)}`;
        for (const [key, value] of amendedAttributes) amended = withAttribute(amended, header, key, value);
      }
      return amended;
    },
  };
}

/** Functions share their groups of attributes, so this one gets a further group. LLVM lets the last one win. */
function withAttribute(ir: string, header: string, key: string, value: string): string {
  const stated = `"${key}"="${value}"`;
  const last = [...header.matchAll(/ #\d+\b/g)].at(-1);
  if (!last) return ir.replace(header, () => header.replace(new RegExp(`"${key}"\\s*=\\s*"[^"]*"`), stated));
  const groups = [...ir.matchAll(/^( *)attributes #(\d+)/gm)];
  const group = `#${groups.reduce((next, [, , number]) => Math.max(next, Number(number) + 1), 0)}`;
  const end = last.index + last[0].length;
  const amended = ir.replace(header, () => `${header.slice(0, end)} ${group}${header.slice(end)}`);
  return `${amended}${groups[0]?.[1] ?? ""}attributes ${group} = { ${stated} }\n`;
}

function inputsOf(fn: MachineFunction): Readonly<Record<string, FieldMap | undefined>> {
  return (fn.fields.map(INFO).argumentInfo ?? {}) as Record<string, FieldMap | undefined>;
}

/** The SGPRs between a kernel's last user SGPR and its work-group ID, which the hardware puts right after them all. */
function paddingOf(fn: MachineFunction, options: TargetOptions): { first: number; count: number } | undefined {
  const inputs = inputsOf(fn);
  const workGroupId = Number(/^\$sgpr(\d+)$/.exec(String(inputs.workGroupIDX?.reg))?.[1] ?? 0);
  const first = Object.keys(inputs).reduce((sum, input) => sum + (USER_SGPRS[input] ?? 0), 0);
  if (workGroupId <= first || inputs.firstKernArgPreloadReg) return undefined;
  const subtarget = subtargetOf(fn, options);
  const pads = subtarget.generation === PADDING_GENERATION && isKernel(subtarget);
  return pads ? { first, count: workGroupId - first } : undefined;
}

/** Preloaded arguments are the only other thing that llc adds to the count of user SGPRs. */
function statePadding(fn: MachineFunction, options: TargetOptions): void {
  const padding = paddingOf(fn, options);
  if (!padding) return;
  const argumentInfo = { ...inputsOf(fn), firstKernArgPreloadReg: { reg: `$sgpr${padding.first}` } };
  fn.fields.set(INFO, { ...fn.fields.map(INFO), argumentInfo, numKernargPreloadSGPRs: `${padding.count}` });
}

/**
 * A callable function has no user SGPRs, but llc counts its inputs as such when it reads them. For PAL it then merges
 * that count into the compute shader's. Nothing after allocation asks where those inputs are.
 */
function uncountArguments(fn: MachineFunction): void {
  const info = fn.fields.map(INFO);
  if (info.isEntryFunction !== "false" || !info.argumentInfo) return;
  const others = Object.entries(inputsOf(fn)).filter(([input]) => !(input in USER_SGPRS));
  fn.fields.set(INFO, { ...info, argumentInfo: others.length > 0 ? Object.fromEntries(others) : undefined });
}
