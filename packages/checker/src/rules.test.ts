import { FunctionError } from "@ssara/mir-ir";
import { describe, expect, it } from "vitest";
import { check, checkText, fill, mir, reasons, riscvErrors, wrong } from "./testing/fixtures.js";

describe("structure", () => {
  const store = (offset: number): string => `GLOBAL_STORE_DWORD $vgpr0_vgpr1, $v2, ${offset}, 0`;
  const load = (result: string): string => `${result} = GLOBAL_LOAD_DWORD $vgpr0_vgpr1, 0, 0`;

  const MOVED = "this instruction has moved, but only copies, spills, reloads and pure computations may";
  const stores = (...offsets: number[]): string => offsets.map(store).join("\n");

  it("wants the same effects in the same order", () => {
    expect(reasons(stores(0, 4), stores(4, 0))).toEqual([MOVED]);
    expect(reasons(stores(0, 4), stores(0))).toEqual(["an instruction of the original is missing"]);
    expect(reasons(stores(0), stores(0, 4))).toEqual([
      expect.stringMatching(/^this instruction is not in the original/),
    ]);
    expect(reasons(stores(0, 0, 0), stores(4, 0, 0))).toEqual([expect.stringMatching(/differs from the original's/)]);
    const many = Array.from({ length: 100 }, (_, at) => 8 + at);
    expect(check(stores(0, 4), stores(0, ...many, 4), { maxErrors: 200 })).toHaveLength(100);
    const loadFirst = `${load("%0:vgpr_32")}\n${store(0)}\nuse %0`;
    expect(check(loadFirst, `${store(0)}\n${load("$v3")}\nuse $v3`)).toMatchObject([{ kind: "structure" }]);
  });

  it("names the effect that moved, up, down or into another block, and none that stayed", () => {
    const blamed = (before: string, after: string) =>
      check(before, after).map(({ instruction }) => instruction?.operands[2]);
    expect(blamed(stores(0, 4, 8, 12), stores(4, 8, 12, 0))).toMatchObject([{ value: 0 }]);
    expect(blamed(stores(0, 4, 8, 12), stores(12, 0, 4, 8))).toMatchObject([{ value: 12 }]);
    const blocks = "bb.0 -> 1\n<first>\nS_NOP 2\nbb.1:\n<second>\nS_ENDPGM 0";
    const before = fill(blocks, { first: load("%0:vgpr_32"), second: "use %0" });
    const errors = check(before, fill(blocks, { second: `${load("$v3")}\nuse $v3` }));
    expect(errors).toMatchObject([{ instruction: { opcode: "GLOBAL_LOAD_DWORD" } }]);
    expect(errors[0].expected).toMatch(/in bb.0, before `S_NOP 2`/);
  });

  it.each([
    ["a changed effect", "def %1:vgpr_32\nuse %1", "S_NOP 2, implicit-def $v1\nuse $v1"],
    ["an added effect", "", "S_NOP 2"],
    ["a missing effect", "def %1:vgpr_32\n%2:vgpr_32 = V_NOT_B32_e32 %1\nuse %2", "$v1 = V_NOT_B32_e32 $v1\nuse $v1"],
    ["a missing change of the mask", "$exec = S_OR_B64 $exec, $vcc", ""],
    ["an added change of the mask", "", "$exec = S_OR_B64 $exec, $vcc"],
    ["a missing branch", "S_CBRANCH_SCC1 %bb.2", ""],
  ])("reports %s once, and still finds a wrong value", (_, original, own) => {
    const shape = "bb.0 -> 1, 2\n<start>\n<odd>\nbb.1 -> 2\nbb.2:\n<end>\nS_ENDPGM 0";
    const before = fill(shape, { start: "def %0:vgpr_32\nS_NOP 3", odd: original, end: "use %0" });
    const kinds = (end: string) =>
      check(before, fill(shape, { start: "def $v0\nS_NOP 3", odd: own, end })).map(({ kind }) => kind);
    expect(kinds("use $v0")).toEqual(["structure"]);
    expect(kinds("use $v5")).toEqual(["structure", "value"]);
  });

  it("rejects a change of the mask that goes to another register, or the reverse", () => {
    const ending = (result: string): string =>
      `bb.0 -> 1\n${result} = S_OR_B64_term $exec, $vcc\nS_CBRANCH_SCC1 %bb.1\nbb.1:\nS_ENDPGM 0`;
    expect(reasons(ending("$exec"), ending("$sgpr0_sgpr1"))).toEqual(["the result must go to $exec"]);
    expect(reasons(ending("$sgpr0_sgpr1"), ending("$exec"))).toEqual([
      "$exec is reserved, and the original does not write it here",
    ]);
  });

  it("lets a load go only if nothing needs it", () => {
    const before = `${load("%0:vgpr_32")}\n${load("%1:vgpr_32")}\nuse %1`;
    expect(reasons(before, `${load("$v3")}\nuse $v3`)).toEqual([]);
    expect(reasons(before, "use $v3")).toEqual(wrong("$vgpr3"));
  });

  const diamond = "bb.0 -> 1, 2\ndef $scc\nS_CBRANCH_SCC1 %bb.2\nbb.1:\nS_ENDPGM 0\nbb.2:\nS_ENDPGM 1";

  it("pairs blocks by their edges, whatever their numbers", () => {
    const split = "bb.0 -> 1, 3\ndef $scc\nS_CBRANCH_SCC1 %bb.3\nbb.1 -> 2\nbb.2:\nS_ENDPGM 0\nbb.3:\nS_ENDPGM 1";
    expect(reasons(diamond, split)).toEqual([]);
    expect(check(diamond, diamond.replace("%bb.2", "%bb.1"))[0].kind).toBe("structure");
  });

  it("rejects code that only the fall-through would run", () => {
    const after = diamond.replace("%bb.2", "%bb.2\n$v1 = COPY $v0");
    expect(reasons(diamond, after)).toEqual(["it stands after an instruction that ends the block"]);
  });

  it("keeps the registers that a calling convention or an assembly constraint fixes", () => {
    expect(check("use $v0", "$v1 = COPY $v0\nuse $v1")).toMatchObject([{ kind: "structure" }]);
    const assembly = (register: string): string => `INLINEASM &"", 1, 9, ${register}`;
    expect(reasons(assembly("$v0"), `$v1 = COPY $v0\n${assembly("$v1")}`)).toEqual([
      "$vgpr1 stands where $vgpr0 is fixed",
    ]);
  });

  it("refuses generic code by name", () => {
    const generic = "%0:_(s32) = G_IMPLICIT_DEF";
    expect(() => check(generic, generic)).toThrow(FunctionError);
  });
});

describe("constraints", () => {
  it("checks ties", () => {
    const mac = (result: string, tied: string): string => `${result} = V_MAC_F32_e32 $v0, $v1, ${tied}, implicit $mode`;
    const before = `def %0:vgpr_32\n${mac("%0", "%0")}\nuse %0`;
    expect(reasons(before, `def $v2\n${mac("$v2", "$v2")}\nuse $v2`)).toEqual([]);
    expect(reasons(before, `def $v2\n${mac("$v3", "$v2")}\nuse $v3`)).toEqual([
      "$vgpr2 is tied to the result, which is in $vgpr3",
    ]);
  });

  it("lets an early clobber overlap no lane of an input, even an undefined one, and even if its flag is gone", () => {
    const before = "undef %0.sub0:vreg_64 = COPY $v0\nS_NOP 0, implicit-def early-clobber %1:vgpr_32, implicit %0";
    const after = (result: string): string => `S_NOP 0, implicit-def ${result}, implicit $vgpr0_vgpr1`;
    expect(reasons(before, after("$v2"))).toEqual([]);
    for (const result of ["$v0", "$v1"])
      expect(reasons(before, after(result))).toEqual([expect.stringMatching(/written before the inputs are read/)]);
  });

  it("lets it overlap an undefined lane, and no other, once LLVM's allocators have run", () => {
    const before = "undef %0.sub0:vreg_64 = COPY $v0\nS_NOP 0, implicit-def early-clobber %1:vgpr_32, implicit %0";
    const after = (result: string): string => `S_NOP 0, implicit-def early-clobber ${result}, implicit $vgpr0_vgpr1`;
    expect(check(before, after("$v1"), { isFinal: true })).toEqual([]);
    expect(check(before, after("$v0"), { isFinal: true })[0].found).toMatch(/overwrites it early/);
    expect(checkText(mir(before), `${mir(after("$v1"))}tracksDebugUserValues: true\n`)).toEqual([]);
  });

  it("checks register classes and alignment", () => {
    const before = mir("def %0:vreg_64_align2\nGLOBAL_STORE_DWORD %0, $v9, 0, 0");
    const at = (pair: string) => checkText(before, mir(`def ${pair}\nGLOBAL_STORE_DWORD ${pair}, $v9, 0, 0`), "gfx90a");
    expect(at("$vgpr2_vgpr3")).toEqual([]);
    expect(at("$vgpr1_vgpr2")[0].message).toMatch(/not in the register class/);
  });

  it("takes a whole scalar register as a 16-bit source", () => {
    const compare = (result: string, source: string): string =>
      mir(`def ${source}\n${result} = V_CMP_EQ_U16_t16_e64 0, ${source}, 0, $vgpr3_lo16, 0\nuse ${result}`);
    expect(checkText(compare("%1:sreg_32", "%0:sreg_32"), compare("$s1", "$s0"), "gfx1100")).toEqual([]);
  });

  it("guards reserved registers", () => {
    expect(reasons("def %0:sreg_32\nuse %0", "def $s0\n$s32 = COPY $s0\nuse $s0")[0]).toMatch(/\$sgpr32 is reserved/);
    expect(reasons("$s32 = S_MOV_B32 16", "$s32 = S_MOV_B32 32")[0]).toMatch(/reserved register does not get/);
    expect(reasons("$s32 = S_MOV_B32 16", "")[0]).toMatch(/reserved register does not get/);
  });

  it("checks the size of slots", () => {
    const after = "SI_SPILL_V64_SAVE $vgpr0_vgpr1, %stack.0, $sgpr32, 0, implicit $exec";
    expect(reasons("", after)).toEqual(["%stack.0 has 4 bytes, and this needs 8"]);
  });

  it("reports virtual registers only when asked, and no more errors than asked", () => {
    const code = "def %0:vgpr_32\ndef %1:vgpr_32\nuse %0, %1";
    expect(check(code, code)).toEqual([]);
    expect(check(code, code, { requirePhysical: true })).toHaveLength(2);
    expect(check(code, code, { requirePhysical: true, maxErrors: 1 })).toHaveLength(1);
  });
});

describe("on RISC-V", () => {
  it("recomputes from physical registers", () => {
    const before = ["%0:gpr = COPY $x10", "%1:gpr = SLLI %0, 3", "$x10 = COPY %1", "PseudoRET implicit $x10"];
    expect(riscvErrors(before, ["$x10 = SLLI $x10, 3", "PseudoRET implicit $x10"])).toEqual([]);
    expect(riscvErrors(before, ["$x10 = SLLI $x11, 3", "PseudoRET implicit $x10"])).toHaveLength(1);
  });

  it("loses the upper half of a double that is spilled as a float", () => {
    const before = ["%0:fpr64 = COPY $f10_d", "$f11_d = COPY %0", "PseudoRET implicit $f11_d"];
    const through = (store: string, load: string, view: string): string[] =>
      riscvErrors(before, [`${store} $f10_${view}, %stack.0, 0`, `$f11_${view} = ${load} %stack.0, 0`, before[2]]);
    expect(through("FSD", "FLD", "d")).toEqual([]);
    expect(through("FSW", "FLW", "f")[0]).toMatch(/\$f11_d \(bits 32-63\) may hold the wrong value/);
  });
});
