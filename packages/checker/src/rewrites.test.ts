import { describe, expect, it } from "vitest";
import { check, checkText, fill, mir, reasons, riscvErrors, wrong } from "./testing/fixtures.js";

describe("commuted operands", () => {
  const errorsOf = (original: string, own: string) =>
    checkText(
      mir(`def %0:vgpr_32\ndef %1:vgpr_32\n%2:vgpr_32 = ${original}\nuse %2`),
      mir(`def $v0\ndef $v1\n$v2 = ${own}\nuse $v2`),
      "gfx90a",
    );

  it.each([
    ["V_ADD_U32_e32 %0, %1", "V_ADD_U32_e32 $v1, $v0", "V_ADD_U32_e32 $v1, $v1"],
    ["V_SUB_U32_e32 %0, %1", "V_SUBREV_U32_e32 $v1, $v0", "V_SUB_U32_e32 $v1, $v0"],
    ["V_SUB_U32_e32 %0, %1", "V_SUBREV_U32_e32 $v1, $v0", "V_SUBREV_U32_e32 $v0, $v1"],
    ["V_AND_B32_e64 %0, 7", "V_AND_B32_e64 7, $v0", "V_AND_B32_e64 7, $v1"],
    ["V_MAD_U32_U24_e64 %0, %1, %0, 0", "V_MAD_U32_U24_e64 $v1, $v0, $v0, 0", "V_MAD_U32_U24_e64 $v0, $v0, $v1, 0"],
    // These may raise exceptions, so they are effects. A negation must stay with its source.
    ["V_MUL_F32_e64 0, %0, 0, %1, 0, 0", "V_MUL_F32_e64 0, $v1, 0, $v0, 0, 0", "V_MUL_F32_e64 0, $v0, 0, $v0, 0, 0"],
    ["V_MAX_F32_e64 1, %0, 0, %1, 0, 0", "V_MAX_F32_e64 0, $v1, 1, $v0, 0, 0", "V_MAX_F32_e64 1, $v1, 0, $v0, 0, 0"],
  ])("takes %s as %s, but not as %s", (original, right, bad) => {
    expect(errorsOf(original, right)).toEqual([]);
    expect(errorsOf(original, bad)).toHaveLength(1);
  });

  it.each(["V_LSHLREV_B32_e32 A, B", "V_ADD_U32_dpp undef $v2, A, B, 1, 15, 15, 1", "V_ADD_I16_e64 8, A, 0, B, 0, 0"])(
    "does not commute %s",
    (form) => {
      const original = form.replace("A,", "%0,").replace(" B", " %1");
      expect(errorsOf(original, form.replace("A,", "$v0,").replace(" B", " $v1"))).toEqual([]);
      expect(errorsOf(original, form.replace("A,", "$v1,").replace(" B", " $v0"))).toHaveLength(1);
    },
  );

  it("finds the order of each instruction of a loop whose values look alike, and blames only a wrong one", () => {
    const loop = (a: string, b: string, body: string[]): string =>
      `bb.0 -> 1\ndef ${a}\ndef ${b}\nbb.1 -> 1, 2\n${body.join("\n")}\nS_CBRANCH_SCC1 %bb.1\nbb.2:\nuse ${a}\nS_ENDPGM 0`;
    const rounds = (isCommuted: (at: number) => boolean, a: string, b: string): string[] =>
      Array.from({ length: 40 }, (_, at) => {
        const to = at % 2 ? a : b;
        return `${to} = V_ADD_U32_e32 ${isCommuted(at) ? `${b}, ${a}` : `${a}, ${b}`}`;
      });
    const before = loop(
      "%0:vgpr_32",
      "%1:vgpr_32",
      rounds(() => false, "%0", "%1"),
    );
    const body = rounds((at) => at % 3 > 0, "$v0", "$v1");
    expect(reasons(before, loop("$v0", "$v1", body))).toEqual([]);
    const [error, ...others] = check(before, loop("$v0", "$v1", body.with(20, "$v1 = V_ADD_U32_e32 $v5, $v0")));
    expect([error.message.split("\n")[0], others]).toEqual(["in f, bb.1: $vgpr5 may hold the wrong value", []]);
  });

  it("knows those of RISC-V", () => {
    const ending = (code: string): string[] => [`$x10 = ${code}`, "PseudoRET implicit $x10"];
    expect(riscvErrors(ending("MUL $x10, $x11"), ending("MUL $x11, $x10"))).toEqual([]);
    expect(riscvErrors(ending("SUB $x10, $x11"), ending("SUB $x11, $x10"))).toHaveLength(1);
  });
});

describe("a matrix instruction in its AGPR form", () => {
  const multiply = (form: string, sum: string, sources: string): string =>
    `${sum} = V_MFMA_F32_4X4X1F32${form}_e64 ${sources}, ${sum}, 0, 0, 0, implicit $mode`;
  const before = mir(`def %0:vreg_128_align2\n${multiply("_vgprcd", "%0", "$v8, $v9")}\nuse %0`);
  const [AGPRS, VGPRS] = ["$agpr0_agpr1_agpr2_agpr3", "$vgpr0_vgpr1_vgpr2_vgpr3"];
  const kinds = (copy: string, code: string) =>
    checkText(before, mir(`def ${VGPRS}\n${copy}\n${code}\n${VGPRS} = COPY ${AGPRS}\nuse ${VGPRS}`), "gfx942").map(
      ({ kind }) => kind,
    );
  const COPY = `${AGPRS} = COPY ${VGPRS}`;

  it("is accepted", () => {
    expect(kinds(COPY, multiply("", AGPRS, "$v8, $v9"))).toEqual([]);
  });

  it("must still read the right values from the right file", () => {
    expect(kinds("", multiply("", AGPRS, "$v8, $v9"))).toEqual(["value"]);
    expect(kinds(COPY, multiply("", AGPRS, "$v9, $v8"))).toEqual(["value"]);
    expect(kinds("", `${multiply("", VGPRS, "$v8, $v9")}\n${COPY}`)).toContain("constraint");
  });
});

describe("a register that holds spilled scalars", () => {
  const before = "def %0:sreg_32\nS_CMP_EQ_U32 %0, 0\ndef $v8\nuse %0";
  const after = (carry: string, back = ""): string =>
    fill(
      `def $s0\n$v8 = SI_SPILL_S32_TO_VGPR $s0, 3, undef $v8\nS_CMP_EQ_U32 $s0, 0\n<carry>\ndef $v8\n<back>
      $s1 = SI_RESTORE_S32_FROM_VGPR $v9, 3\nuse $s1`,
      { carry, back },
    );
  const [SAVED, COPY] = ["$sgpr4_sgpr5", "$v9 = COPY $v8"];
  const [OPEN, CLOSE] = [`${SAVED} = S_OR_SAVEEXEC_B64 -1`, `$exec = S_MOV_B64 ${SAVED}`];
  const QUIET_OPEN = `${SAVED} = S_MOV_B64 $exec\n$exec = S_MOV_B64 -1`;
  const save = (kind: string): string => `SI_SPILL_${kind}V32_SAVE $v8, %stack.0, $s32, 0, implicit $exec`;
  const restore = (kind: string): string => `$v9 = SI_SPILL_${kind}V32_RESTORE %stack.0, $s32, 0, implicit $exec`;

  it("may be copied or spilled in all threads", () => {
    for (const carry of ["$v9 = WWM_COPY $v8", `${OPEN}\n${COPY}\n${CLOSE}`, `${QUIET_OPEN}\n${COPY}\n${CLOSE}`])
      expect(reasons(before, after(carry))).toEqual([]);
    expect(reasons(before, after(save("WWM_"), restore("WWM_")))).toEqual([]);
  });

  it("may not be copied or spilled under the program's mask", () => {
    expect(reasons(before, after(COPY))).toEqual(wrong("$sgpr1"));
    expect(reasons(before, after(`${OPEN}\n${CLOSE}\n${COPY}`))).toEqual(wrong("$sgpr1"));
    expect(reasons(before, after(save(""), restore("WWM_")))).toEqual(wrong("$sgpr1"));
    expect(reasons(before, after(save("WWM_"), restore("")))).toEqual(wrong("$sgpr1"));
  });

  it("needs the mask put back, and loses what saving it overwrites", () => {
    expect(check(before, after(`${OPEN}\n${COPY}\n$exec = S_MOV_B64 $vcc`))[0].kind).toBe("structure");
    expect(check(before, after(`${OPEN.replace("-1", "$vcc")}\n${COPY}\n${CLOSE}`))[0].kind).toBe("structure");
    const [scalars, flag] = ["use $s4", "def $scc\n<between>\nuse $scc"];
    expect(reasons(scalars, `${OPEN}\n${CLOSE}\n${scalars}`)).toEqual(wrong("$sgpr4"));
    expect(reasons(fill(flag), fill(flag, { between: `${OPEN}\n${CLOSE}` }))).toEqual(wrong("$scc"));
    expect(reasons(fill(flag), fill(flag, { between: `${QUIET_OPEN}\n${CLOSE}` }))).toEqual([]);
  });

  it("overwrites sleeping threads when it is copied", () => {
    const shape = `<start>\ndef $vcc\n$sgpr6_sgpr7 = S_AND_SAVEEXEC_B64 $vcc\n<inside>\n$exec = S_OR_B64 $exec, $sgpr6_sgpr7\n<end>`;
    const original = fill(shape, { start: "def %0:vgpr_32", end: "use %0" });
    const around = (copy: string): string =>
      fill(shape, { start: "def $v9", inside: `spill $v9, 0\n${copy}\n$v9 = reload 0`, end: "use $v9" });
    expect(reasons(original, around(COPY))).toEqual([]);
    expect(reasons(original, around(`${OPEN}\n${COPY}\n${CLOSE}`))).toEqual(wrong("$vgpr9"));
  });
});

describe("a reload that is folded into an extension on RISC-V", () => {
  const RETURN = "PseudoRET implicit $x10";

  it.each([
    ["ADDIW $x11, 0", "LW", "LWU"],
    ["ADD_UW $x11, $x0", "LWU", "LW"],
    ["ANDI $x11, 255", "LBU", "LB"],
    ["SEXT_B $x11", "LB", "LH"],
    ["SEXT_H $x11", "LH", "LHU"],
    ["ZEXT_H_RV64 $x11", "LHU", "LD"],
  ])("takes %s as %s, but not as %s", (extension, right, bad) => {
    const errorsOf = (stored: string, load: string, offset = 0): string[] =>
      riscvErrors(
        [`$x10 = ${extension}`, RETURN],
        [`SD ${stored}, %stack.0, 0`, `$x10 = ${load} %stack.0, ${offset}`, RETURN],
      );
    expect(errorsOf("$x11", right)).toEqual([]);
    expect(errorsOf("$x11", bad)).toHaveLength(1);
    expect(errorsOf("$x11", right, 4)).toHaveLength(1);
    expect(errorsOf("$x12", right)).toEqual([expect.stringContaining(`$x10 = ${right} %stack.0, 0`)]);
  });
});
