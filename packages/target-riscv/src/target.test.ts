import { printInstruction } from "@ssara/mir-ir";
import { describeWithLlvm, llc } from "@ssara/test-support";
import { describe, expect, it } from "vitest";
import { riscvTarget } from "./index.js";
import { crowd, type Extras, functionWith, mirWith } from "./testing/fixtures.js";

function inspect(text: string, extras?: Extras) {
  const fn = functionWith(text, extras);
  return { target: riscvTarget(fn), instr: fn.blocks[0].instructions()[0] };
}

describe("refusals", () => {
  it.each([
    ["PseudoRET", { triple: "riscv32" }, /RV32 is not supported.*"riscv32"/],
    ["PseudoRET", { cpu: "sifive-e31" }, /RV32 is not supported.*"sifive-e31"/],
    ["PseudoRET", { cpu: "gfx900" }, /"gfx900" is not a RISC-V processor/],
    ["PseudoRET", { limits: { vgpr: 8 } }, /no register bank "vgpr"/],
    ["PseudoRET", { limits: { gpr: -1 } }, /-1 is not a number/],
    ["%0:vr = IMPLICIT_DEF", {}, /vector extension.*class vr/],
    ["%0:gpr = PseudoReadVLENB", {}, /vector extension.*PseudoReadVLENB/],
    ["$v8 = COPY $v9", {}, /vector extension.*\$v8/],
    ["$v8 = PseudoVADD_VV_M1 undef $v8, $v8, $v9, 4, 5, 0", {}, /vector extension.*PseudoVADD_VV_M1/],
  ])("%s with %j", (body, options, message) => {
    expect(() => riscvTarget(functionWith(body), options)).toThrow(message);
  });
});

describe("registers", () => {
  it("gives all widths of a register one unit, and a pair two", () => {
    const { target } = inspect("PseudoRET");
    const names = ["x10", "x10_w", "f10_h", "f10_f", "f10_d", "x10_x11", "x11_x12", "x32", "f10", "x010"];
    const none = undefined;
    expect(names.map(target.registerUnits)).toEqual([[10], [10], [42], [42], [42], [10, 11], none, none, none, none]);
  });

  it("keeps a register for the callee's address and two callee-saved ones among 8", () => {
    const target = riscvTarget(functionWith("PseudoRET"), { limits: { gpr: 8 } });
    expect(target.budget(target.banks[0]).units).toEqual([10, 11, 12, 13, 14, 6, 8, 9]);
  });

  it("counts a register as clobbered if the ABI keeps too little of it", () => {
    const call = "PseudoCALL @g, csr_ilp32f_lp64f, implicit-def $x1";
    const losesF8 = (className: string) => {
      const { target, instr } = inspect(`${call}\n%0:${className} = IMPLICIT_DEF`);
      return target.clobberedUnits(instr).includes(40);
    };
    expect([losesF8("fpr32"), losesF8("fpr64")]).toEqual([false, true]);
  });
});

describe("instructions", () => {
  it.each([
    ["%0:gpr = ADDI %stack.0, 8", true],
    ["%0:gpr = COPY $x0", true],
    ["%0:gpr = COPY $x10", false],
    ["%0:gpr = AUIPC 0", false],
    ["%0:gpr = LD %1:gpr, 0 :: (load (s64) from constant-pool)", true],
    ["%0:gpr = LD %1:gpr, 0 :: (load (s64))", false],
    ["%0:gpr = LD %fixed-stack.0, 0 :: (load (s64) from %fixed-stack.0)", true],
    ["%0:gpr = LD %fixed-stack.1, 0 :: (load (s64) from %fixed-stack.1)", false],
    ["%0:fpr64 = nofpexcept FADD_D %1:fpr64, %1, 7, implicit $frm", true],
    ["%0:fpr64 = FADD_D %1:fpr64, %1, 7, implicit $frm", false],
    ["%0:gpr = ReadFFLAGS implicit $fflags", false],
  ])("%s is recomputable: %s", (text, expected) => {
    const fields = "stack: [{ id: 0, size: 16 }]\nfixedStack: [{ id: 0, isImmutable: true }, { id: 1 }]";
    const { target, instr } = inspect(text, { fields });
    expect(target.isRecomputable(instr)).toBe(expected);
  });

  it("takes only accesses to spill slots for spills", () => {
    const fields = "stack: [{ id: 0, size: 8 }, { id: 1, type: spill-slot, size: 8 }]";
    const kinds = ["SD $x5, %stack.0, 0", "SD $x5, %stack.1, 0", "$f1_f = FLW %stack.1, 0"].map((text) => {
      const { target, instr } = inspect(text, { fields });
      return target.slotAccessOf(instr)?.kind;
    });
    expect(kinds).toEqual([undefined, "spill", "reload"]);
  });

  it("spills a float at its own width beside doubles", () => {
    const { target, instr } = inspect("%0:fpr32 = FCVT_S_D %1:fpr64, 7");
    const [plain, result] = [target.plainClass(target.banks[1], 1), instr.operands[0]];
    const reload = plain && result.kind === "virtual" && target.reload(result, plain, target.createSlot(plain));
    expect(reload && printInstruction(reload)).toMatch(/= FLW %stack.0, 0 :: \(load \(s32\) from %stack.0, align 8\)/);
  });

  it.each([
    ["%0:gpr = AND %1:gpr, %2:gpr", true, [1, 2]],
    ["%0:gpr = ADDI %1:gpr, 31", false, [1]],
    ["%0:gpr = ADDI %1:gpr, 32", false, undefined],
    ["%0:gpr = LD %1:gpr, 248", true, undefined],
    ["%0:gpr = LD %1:gpr, 256", false, undefined],
  ])("hints at the compressed form of %s", (text, isNarrow, ties) => {
    const { target, instr } = inspect(text);
    expect([target.preferredUnits?.(instr, 0) !== undefined, target.preferredTies?.(instr)]).toEqual([isNarrow, ties]);
    expect(riscvTarget(functionWith(text), { features: "-c,-zca" }).preferredTies?.(instr)).toBeUndefined();
  });
});

describeWithLlvm("reserved registers", () => {
  const aligned = "{ id: 0, size: 8, alignment: 64 }";
  const dynamic = "{ id: 1, type: variable-sized, alignment: 1 }";
  it.each<Extras>([
    {},
    { attributes: '"frame-pointer"="all"' },
    { attributes: '"frame-pointer"="non-leaf"' },
    { attributes: '"frame-pointer"="non-leaf"', fields: "frameInfo: { hasCalls: true }" },
    { attributes: '"stackrealign"' },
    { attributes: '"target-features"="+reserve-x20,+reserve-x5"' },
    { attributes: '"target-features"="+e"' },
    { fields: "frameInfo: { isFrameAddressTaken: true }" },
    { fields: `stack: [${aligned}]` },
    { fields: `stack: [${aligned}]`, attributes: '"no-realign-stack"' },
    { fields: `stack: [${dynamic}]` },
    { fields: `stack: [${aligned}, ${dynamic}]` },
  ])("are those that llc never allocates, with %j", (extras) => {
    const body = `${crowd(32)}\nPseudoRET`;
    const allocated = llc(mirWith(body, extras), "-run-pass=greedy,virtregrewriter");
    const used = new Set([...allocated.matchAll(/\$x(\d+) = LD/g)].map((match) => Number(match[1])));
    const target = riscvTarget(functionWith(body, extras));
    expect(new Set(target.budget(target.banks[0]).units)).toEqual(used);
  });
});
