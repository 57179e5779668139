// Finds what a module's IR says of LDS that is asked for only at the launch.
import {
  FunctionError,
  type MachineFunction,
  type MirModule,
  type TargetOptions,
  weaklyMemoized,
} from "@ssara/mir-ir/internal";
import { isKernel } from "./calling-convention.js";
import type { Subtarget } from "./subtarget.js";

const DYNAMIC_LDS = "ssara-dynamic-lds";

const SYMBOL = /@(?:"[^"\n]*"|[\w$.-]+)/g;
const LDS_VARIABLE = /^ *(@"[^"\n]*"|@[\w$.-]+) = ([^"\n]*?)addrspace\(3\) (?:global|constant) (.*)/gm;
const NAMED_BARRIER = 'target("amdgcn.named.barrier"';
const ANNOTATIONS = /^ *@llvm\.global\.annotations = .*/m;
const METADATA = /^ *(@[\w$.-]+) = [^"\n]* (?:c"([^"\n]*)\\00"|\{ i\d+ (-?\d+) \}), section "llvm\.metadata"/gm;

/** The symbols of a module's variables in LDS. */
type Lds = Readonly<Record<"variables" | "barriers" | "dynamicArrays", Set<string>>>;

export const ldsOf: (module: MirModule) => Lds = weaklyMemoized(({ ir }: MirModule) => {
  const lds: Lds = { variables: new Set(), barriers: new Set(), dynamicArrays: new Set() };
  for (const [, symbol, linkage, type] of ir?.matchAll(LDS_VARIABLE) ?? []) {
    lds.variables.add(symbol);
    if (type.includes(NAMED_BARRIER)) lds.barriers.add(symbol);
    else if (linkage.startsWith("external") && /\[0 x |^\{\}/.test(type)) lds.dynamicArrays.add(symbol);
  }
  return lds;
});

/** Whether the IR of a function names one of the symbols. */
export function uses(module: MirModule, name: string, symbols: ReadonlySet<string>): boolean {
  return symbols.size > 0 && (module.irSource(name)?.rest.match(SYMBOL) ?? []).some((symbol) => symbols.has(symbol));
}

/** By a function's symbol, the bytes in its `annotate("ssara-dynamic-lds", BYTES)` or `annotate("ssara-dynamic-lds=BYTES")`. */
const annotatedSizes = weaklyMemoized(({ ir = "" }: MirModule) => {
  const sizes = new Map<string, string>();
  const list = ir.includes(`c"${DYNAMIC_LDS}`) ? ANNOTATIONS.exec(ir)?.[0] : undefined;
  if (!list) return sizes;
  const constants = new Map(Array.from(ir.matchAll(METADATA), ([, symbol, text, number]) => [symbol, text ?? number]));
  for (const [entry] of list.matchAll(/\{[^{}]*\}/g)) {
    const [annotated = "", text = "", , values = ""] = entry.match(SYMBOL) ?? [];
    const [name, size = constants.get(values) ?? ""] = constants.get(text)?.split("=") ?? [];
    if (name === DYNAMIC_LDS) sizes.set(annotated, size);
  }
  return sizes;
});

/** Whether the kernel's symbol is this name, or is C++'s mangling of a function that has it. */
function isNamed(symbol: string, name: string): boolean {
  if (symbol === name || !symbol.startsWith("_Z")) return symbol === name;
  const part = /^(?:_ZN?)?L?(\d+)/;
  let last = "";
  for (let rest = symbol, match = part.exec(rest); match; match = symbol[2] === "N" ? part.exec(rest) : null) {
    const end = match[0].length + Number(match[1]);
    [last, rest] = [rest.slice(match[0].length, end), rest.slice(end)];
  }
  return last === name;
}

/**
 * The bytes of LDS that the launch asks for, or undefined if nothing hints at any. An option that names the kernel
 * goes before what the kernel states, and that before the option for all kernels.
 */
export function dynamicLdsOf(
  fn: MachineFunction,
  subtarget: Subtarget,
  { dynamicLds: given = {} }: TargetOptions,
): number | "unknown" | undefined {
  const { module, name } = fn;
  if (!module || !isKernel(subtarget)) return undefined;
  const key = Object.hasOwn(given, name) ? name : Object.keys(given).find((each) => isNamed(name, each));
  const symbol = module.irSource(name)?.symbol ?? "";
  const stated =
    key === undefined ? (subtarget.attributes.get(DYNAMIC_LDS) ?? annotatedSizes(module).get(symbol)) : given[key];
  if (stated === undefined && !hasDynamicLds(module, name)) return undefined;
  const size = stated === undefined || stated === "unknown" ? given["*"] : stated;
  if (size === undefined) return "unknown";
  if (/^\s*(\d+|0x[\da-f]+)\s*$/i.test(`${size}`)) return Number(size);
  throw new FunctionError(fn, `cannot read "${DYNAMIC_LDS}"="${size}" as a number of bytes`);
}

/** OpenCL passes it as a parameter, and HIP declares an array. LLVM gives a kernel a marker for its callees' arrays. */
function hasDynamicLds(module: MirModule, name: string): boolean {
  const hasParameter = module.irFunction(name)?.parameters.includes("addrspace(3)");
  return hasParameter || uses(module, name, ldsOf(module).dynamicArrays);
}
