// The VOPD pairs of wave32 code, as LLVM's GCNVOPDUtils.cpp forms them.
import type { DualIssue, Instruction } from "@ssara/mir-ir/internal";
import { fileOf, type Machine, opcodeFact } from "./machine.js";
import { VGPR } from "./register-files.js";

/** V_CNDMASK_B32 is left out, since it pairs only if its mask is in VCC. */
const EITHER_HALF =
  /^V_((FMAC|FMAAK|FMAMK|MUL|MUL_LEGACY|ADD|SUB|SUBREV|MAX|MIN)_F32|MOV_B32|DOT2C_F32_F16)(_e32|_e64)?$/;
const SECOND_HALF = /^V_(ADD_U32|LSHLREV_B32|AND_B32)_e(32|64)$/;
/** The results must be an even and an odd VGPR, and each of the two sources must be in another of four banks. */
const PERIODS = [2, 4, 4];
const UNUSED = -1;

interface Form {
  readonly mayLead: boolean;
  readonly sources: readonly number[];
  /** The operands that must be 0 for the short encoding. */
  readonly modifiers: readonly number[];
}

const formFor = opcodeFact((name, opcode): Form | undefined => {
  const info = opcode(name);
  if (!info || !(EITHER_HALF.test(name) || SECOND_HALF.test(name))) return undefined;
  const inputs = [...info.operandClasses.keys()].slice(info.defCount);
  return {
    mayLead: EITHER_HALF.test(name),
    sources: inputs.filter((at) => info.operandClasses[at] && !info.ties.some(([, use]) => use === at)),
    modifiers: name.endsWith("_e64") ? inputs.filter((at) => !info.operandClasses[at]) : [],
  };
});

export function dualIssueFor(machine: Machine): ((instr: Instruction) => DualIssue | undefined) | undefined {
  const { processor, generation, waveSize } = machine.subtarget;
  if (waveSize !== 32 || generation < 11) return undefined;
  const formOf = formFor(processor);
  return (instr) => {
    const form = formOf(instr);
    if (!form) return undefined;
    const { operands } = instr;
    if (form.modifiers.some((at) => operands[at].kind !== "immediate" || operands[at].value !== 0)) return undefined;
    const [first = UNUSED, second] = form.sources.filter((at) => {
      const operand = operands[at];
      return operand.kind === "virtual" && fileOf(machine, operand) === VGPR;
    });
    // The short encoding's second source must be a VGPR, so a lone one is commuted there.
    const sources = form.sources.length > 1 && second === undefined ? [UNUSED, first] : [first, second ?? UNUSED];
    return { mayLead: form.mayLead, operands: [0, ...sources], periods: PERIODS };
  };
}
