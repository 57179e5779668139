import {
  type Budget,
  cpuBudgets,
  type MachineFunction,
  type TargetOptions,
  weaklyMemoized,
} from "@ssara/mir-ir/internal";
import { scratchRegistersOf } from "./expansions.js";
import type { Frame } from "./frame.js";
import { BANK_SIZES, FIRST_OTHER_UNIT, unitOf } from "./names.js";
import type { Registers } from "./registers.js";
import type { Subtarget } from "./subtarget.js";

/**
 * Those that need no prefix come first, and as the base of an address the last three take a byte more. The registers
 * that APX adds are never allocated.
 */
const GPRS = ["rax", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11", "rbx", "r14", "r15", "r12", "r13", "rbp"];
/** What a limit keeps first: those with high bytes, one for the address of a tail call, and two that outlast calls. */
const KEPT_FIRST = ["rax", "rcx", "rdx", "rbx", "r11", "r14"];
const VECTORS_BEFORE_AVX512 = 16;
/** A function saves a vector register if its convention keeps any part of it. */
const NARROWEST_VECTOR_BITS = 128;

/** By calling convention, the mask of what its functions preserve, as in LLVM's `X86RegisterInfo::getCalleeSavedRegs`. */
const SAVE_LISTS: Readonly<Record<string, string>> = {
  ghccc: "csr_noregs",
  cc11: "csr_noregs",
  "cc 11": "csr_noregs",
  anyregcc: "csr_64_allregs",
  x86_intrcc: "csr_64_allregs_avx512",
  preserve_mostcc: "csr_64_rt_mostregs",
  preserve_allcc: "csr_64_rt_allregs",
  preserve_nonecc: "csr_64_noneregs",
  cxx_fast_tlscc: "csr_64_tls_darwin",
  intel_ocl_bicc: "csr_64_intel_ocl_bi",
  x86_regcallcc: "csr_sysv64_regcall",
  coldcc: "csr_64_mostregs",
  win64cc: "csr_win64",
  swifttailcc: "csr_64_swifttail",
};

const upTo = (count: number): number[] => Array.from({ length: count }, (_, number) => number);
const [gprs, keptFirst] = [GPRS, KEPT_FIRST].map((names) => names.map(unitOf));

/** Nearly all functions of a program have one of a few. */
const knownBudgets = weaklyMemoized((_: Registers) => new Map<string, readonly Budget[]>());

function saveListOf({ attributes, callingConvention }: Subtarget): string {
  if (attributes.has("no_callee_saved_registers")) return SAVE_LISTS.ghccc;
  if (attributes.has("no_caller_saved_registers")) return SAVE_LISTS.x86_intrcc;
  return SAVE_LISTS[callingConvention] ?? "csr_64";
}

/** By bank index, the registers that may be allocated, the cheapest first. */
export function budgetsOf(
  fn: MachineFunction,
  registers: Registers,
  subtarget: Subtarget,
  { reserved }: Frame,
  limits: TargetOptions["limits"],
): readonly Budget[] {
  const { features, catalog } = subtarget;
  const vectors = features.has("avx512f") ? BANK_SIZES.xmm : VECTORS_BEFORE_AVX512;
  const saveList = saveListOf(subtarget);
  const closed = scratchRegistersOf(fn).map(unitOf);
  for (let unit = 0; unit < FIRST_OTHER_UNIT; unit++) if (reserved[unit]) closed.push(unit);
  const key = `${vectors} ${saveList} ${closed} ${JSON.stringify(limits)}`;
  const known = knownBudgets(registers).get(key);
  if (known) return known;
  const orders = [
    { bank: registers.bankNamed("gpr"), order: gprs, keptFirst },
    { bank: registers.bankNamed("xmm"), order: upTo(vectors) },
    ...(["mask", "x87", "mmx"] as const).map((name) => ({
      bank: registers.bankNamed(name),
      order: upTo(BANK_SIZES[name]),
    })),
  ];
  const unsaved = catalog.registersFor(NARROWEST_VECTOR_BITS).clobbersOf(saveList);
  const budgets = cpuBudgets(fn, orders, unsaved, (unit) => closed.includes(unit), limits);
  knownBudgets(registers).set(key, budgets);
  return budgets;
}
