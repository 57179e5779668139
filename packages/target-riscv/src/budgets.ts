import { type Budget, cpuBudgets, type MachineFunction, probesStack } from "@ssara/mir-ir/internal";
import { FPR, GPR } from "./registers.js";
import type { Subtarget } from "./subtarget.js";

const RETURN_ADDRESS = 1;
/** `t1` and `t2`, which a loop of stack probes overwrites. */
const PROBE_SCRATCH = [6, 7];
/** In each list, the registers that compressed instructions can name, 8 to 15, come first. */
const CALLER_SAVED_GPRS = [10, 11, 12, 13, 14, 15, 16, 17, 5, 6, 7, 28, 29, 30, 31];
const CALLER_SAVED_FPRS = [15, 14, 13, 12, 11, 10, 0, 1, 2, 3, 4, 5, 6, 7, 16, 17, 28, 29, 30, 31];
const CALLEE_SAVED = [8, 9, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27];
/**
 * By bank, what a limit keeps first. `t1` can hold the address of an indirect call or tail call whose arguments take
 * all of `a0` to `a7`, and a few callee-saved registers spare a spill around each call.
 */
const KEPT_FIRST = [
  [10, 6, 11, 9, 12, 13, 8, 14, 15],
  [10, 11, 12, 9, 13, 14, 8, 15],
];

/** The mask of what the function preserves, as in LLVM's `RISCVRegisterInfo::getCalleeSavedRegs` for the ABI LP64D. */
export function saveListOf({ attributes, callingConvention }: Subtarget): string {
  if (callingConvention === "ghccc") return "csr_noregs";
  if (callingConvention === "preserve_mostcc") return "csr_rt_mostregs";
  return attributes.has("interrupt") ? "csr_xlen_f64_interrupt" : "csr_ilp32d_lp64d";
}

/**
 * By bank index, the registers that may be allocated, the cheapest first.
 *
 * @param clobbered - The units that the mask {@link saveListOf} does not preserve.
 */
export function budgetsOf(
  fn: MachineFunction,
  reserved: Uint8Array,
  clobbered: readonly number[],
  hasCalls: boolean,
  limits: Readonly<Record<string, number>>,
): Budget[] {
  const uses = [
    { bank: GPR, order: [...CALLER_SAVED_GPRS, ...CALLEE_SAVED, RETURN_ADDRESS], keptFirst: KEPT_FIRST[0] },
    { bank: FPR, order: [...CALLER_SAVED_FPRS, ...CALLEE_SAVED], keptFirst: KEPT_FIRST[1] },
  ];
  // A function that calls has saved `ra` already.
  const unsaved = hasCalls ? [...clobbered, RETURN_ADDRESS] : clobbered.filter((unit) => unit !== RETURN_ADDRESS);
  // Under GHC's convention nothing is saved, not even `ra`.
  const savesNothing = fn.module?.irFunction(fn.name)?.callingConvention === "ghccc";
  const unusable = [...(probesStack(fn) ? PROBE_SCRATCH : []), ...(savesNothing ? [RETURN_ADDRESS] : [])];
  return cpuBudgets(fn, uses, unsaved, (unit) => reserved[unit] === 1 || unusable.includes(unit), limits);
}
