import { packedFields, packedValue, type Timing } from "@ssara/mir-ir/internal";
import type { Opcode } from "../opcodes.js";
import type { Processor } from "../subtarget.js";
import {
  EXPORT,
  LDS,
  LDS_LATENCY,
  MATRIX,
  MEMORY,
  type Rates,
  SCALAR,
  SCALAR_MEMORY,
  SCALAR_MEMORY_LATENCY,
  TRANSCENDENTAL,
  VECTOR,
} from "./rates.js";

/** From gfx10 on, LLVM's latencies include this many stages of the pipeline beyond the time that an instruction holds it. */
const PIPELINE_STAGES = 4;
/** The wait states between a matrix instruction's last pass and another pipe's read of its result. */
const MATRIX_WRITE_BACK = 3;
/** The passes of a matrix instruction for which LLVM's model looks at the operands' formats. */
const MATRIX_PASSES = { small: 8, large: 16 };
/** The clocks of a 16×16×16 WMMA on gfx11. gfx12 takes half, and so do 4-bit integers. LLVM's tables lack them. */
const WMMA_CLOCKS = 32;
/** These are taken to run at full rate, as LLVM has them from gfx10 on, though its older tables say a quarter. */
const NARROW_CONVERSION = /^V_CVT_(?!.*F64)/;

/** On CDNA, packed f32 and dot instructions do not issue beside an MFMA. `SIPreEmitPeephole` unpacks some of them there. */
const RIVALS_MATRIX = /^V_PK_\w+_[FB]32|^V_DOT/;
const SPLIT_IN_SHADOW = /^V_PK_(ADD|MUL|FMA)_F32/;

export const NO_TIME: Timing = { issue: 0, pipe: SCALAR, busy: 0, latency: 0 };

/** The resource and latency in LLVM's scheduling model for the processor. */
function scheduleOf({ tables, cpu }: Processor, name: string): { resource: string; cycles: number } | undefined {
  const { BY_STEM, BY_WORD, MODELS, STEM_END, TIMINGS } = tables;
  const key =
    packedValue(BY_STEM, name.split(new RegExp(STEM_END), 1)[0]) ?? packedValue(BY_WORD, name.split("_", 1)[0]);
  const model = packedValue(MODELS, cpu.startsWith("generic") ? "bonaire" : cpu);
  const [resource, cycles] = packedFields(TIMINGS, key ?? "")[Number(model)]?.split(",") ?? [];
  return resource ? { resource, cycles: Number(cycles) } : undefined;
}

/** Whether a gfx9 processor is gfx942 or gfx950. Just those have architected flat scratch. */
function isCdna3({ features }: Processor): boolean {
  return features.has("architected-flat-scratch");
}

/** The instructions that must stand between a vector instruction and its reader on gfx942 and gfx950, or else `s_nop`. */
function waitStatesAfter(processor: Processor, name: string): number {
  if (!isCdna3(processor)) return 0;
  if (/^V_(CMP|READLANE|READFIRSTLANE)_/.test(name)) return 2;
  return Number(/^V_(EXP|LOG|RCP|RSQ|SQRT|SIN|COS)_|^V_PK_\w+_F32/.test(name));
}

/** What an opcode takes. One that goes to memory is timed for a single dword. */
export function opcodeTiming(subtarget: Processor, rates: Rates, name: string, opcode: Opcode | undefined): Timing {
  const { slot, passes } = rates;
  if (opcode?.isMeta) return NO_TIME;
  const scalar: Timing = { issue: slot, pipe: SCALAR, busy: slot, latency: slot };
  const { resource, cycles = 1 } = scheduleOf(subtarget, name) ?? {};
  const latency = cycles * slot;
  if (resource === "XDL" || (!resource && opcode?.flags.has("IsMAI"))) {
    const busy = resource ? latency : slot * (name.includes("32X32") ? MATRIX_PASSES.large : MATRIX_PASSES.small);
    return { issue: slot, pipe: MATRIX, busy, latency: busy + MATRIX_WRITE_BACK * slot, forwardedLatency: busy };
  }
  if (opcode?.flags.has("IsWMMA") || opcode?.flags.has("IsSWMMAC")) {
    const busy = WMMA_CLOCKS / (subtarget.generation >= 12 ? 2 : 1) / (name.includes("IU4") ? 2 : 1);
    // These run on the vector ALU, so only other pipes work in their shadow.
    return { issue: slot, pipe: VECTOR, busy, latency: busy + PIPELINE_STAGES, forwardedLatency: busy };
  }
  switch (resource) {
    case "VMEM":
      return { issue: slot, pipe: MEMORY, busy: rates.memoryDword, latency };
    case "LGKM":
      return opcode?.flags.has("SMRD") || name.startsWith("S_")
        ? { issue: slot, pipe: SCALAR_MEMORY, busy: slot, latency: SCALAR_MEMORY_LATENCY }
        : { issue: slot, pipe: LDS, busy: rates.ldsDword, latency: LDS_LATENCY };
    case "Export":
      return { issue: slot, pipe: EXPORT, busy: latency, latency };
    case "SALU":
      return { ...scalar, latency };
    case "VALU":
    case "TransVALU": {
      // LLVM leaves many pseudo-instructions in the class of a plain vector instruction.
      if (opcode?.flags.has("SALU")) return scalar;
      if (subtarget.generation < 10) {
        const busy = NARROW_CONVERSION.test(name) ? slot : latency;
        const timing = { issue: busy, pipe: VECTOR, busy, latency: busy + slot * waitStatesAfter(subtarget, name) };
        if (!RIVALS_MATRIX.test(name)) return timing;
        const isSplit = SPLIT_IN_SHADOW.test(name) && subtarget.tables.LLVM_MAJOR >= 22 && isCdna3(subtarget);
        return { ...timing, rival: MATRIX, splitIssue: isSplit ? 2 * busy : undefined };
      }
      const busy = passes * 2 ** Math.floor(Math.log2(Math.max(1, cycles - PIPELINE_STAGES)));
      const isApart = resource === "TransVALU";
      return { issue: isApart ? passes : busy, pipe: isApart ? TRANSCENDENTAL : VECTOR, busy, latency };
    }
    default:
      return scalar;
  }
}
