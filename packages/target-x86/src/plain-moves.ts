import { byOpcode, type Instruction } from "@ssara/mir-ir/internal";

/** An opcode that moves bits unchanged. */
export interface PlainMove {
  readonly kind: "load" | "store" | "copy";
  readonly bits: number;
  /** What its address must be aligned to, in bytes. */
  readonly alignment: number;
}

/** The opcodes' names without the part that tells loads, stores and copies apart, and how many bits each moves. */
const STEMS: readonly (readonly [RegExp, number])[] = [
  [/^(MOV8|KMOVB)$/, 8],
  [/^(MOV16|KMOVW)$/, 16],
  [/^(MOV32|KMOVD|V?MOV(DI2SS|SS2DI|DI2PDI|PDI2DI)Z?)$/, 32],
  [
    /^(MOV64|KMOVQ|MMX_MOV(Q64|D64to64|D64from64)|V?MOV(64toSD|SDto64|64toPQI|PQIto64|QI2PQI|PQI2QI|ZPQILo2PQI)Z?)$/,
    64,
  ],
  [/^V?MOV([AU]P[SD]|DQ[AU]\d*)(Z128)?$/, 128],
  [/^VMOV([AU]P[SD]|DQ[AU]\d*)(Y|Z256)$/, 256],
  [/^VMOV([AU]P[SD]|DQ[AU]\d*)Z$/, 512],
];
/** Between registers, these merge two inputs. */
const SCALAR_STEMS: readonly (readonly [RegExp, number])[] = [
  [/^VMOVSHZ$/, 16],
  [/^V?MOVSSZ?$/, 32],
  [/^V?MOVSDZ?$/, 64],
];
const NAME = /^(\w+?)(rr|kk|kr|rk|rm|km|mr|mk)(_alt|_NOREX|_NOVLX|_EVEX)?$/;
const X87_ACCESS = /^(?:(LD)_Fp|ST_FpP?)(32|64|80)m$/;

export const plainMoveOf: (instr: Instruction) => PlainMove | undefined = byOpcode(
  (opcode: string): PlainMove | undefined => {
    const x87 = X87_ACCESS.exec(opcode);
    if (x87) return { kind: x87[1] ? "load" : "store", bits: Number(x87[2]), alignment: 1 };
    const [, stem = "", form = ""] = NAME.exec(opcode) ?? [];
    const kind = form.startsWith("m") ? "store" : form.endsWith("m") ? "load" : "copy";
    const bits = [...STEMS, ...(kind === "copy" ? [] : SCALAR_STEMS)].find(([pattern]) => pattern.test(stem))?.[1];
    return bits ? { kind, bits, alignment: /MOV(AP|DQA)/.test(stem) ? bits / 8 : 1 } : undefined;
  },
);
