import { describe, expect, test } from "vitest";
import { load } from "./testing/fixtures.js";

const HALVES = { body: "%0:vgpr_16 = IMPLICIT_DEF\nS_ENDPGM 0" };

test.each([
  ["gfx900", {}],
  ["gfx942", {}],
  ["gfx1100", HALVES],
])("on %s, each register of each plain class has a name that gives its units back", (cpu, source) => {
  const { target } = load(cpu, source);
  let classes = 0;
  for (const bank of target.banks) {
    for (let lanes = 1; lanes <= 64; lanes++) {
      const regClass = target.plainClass(bank, lanes);
      if (!regClass) continue;
      classes++;
      expect([regClass.bank, regClass.lanes]).toEqual([bank, lanes]);
      const units = regClass.firstUnits.map((first) => target.registerUnits(target.registerName(regClass, first)));
      expect(units).toEqual(regClass.firstUnits.map((first) => Array.from({ length: lanes }, (_, at) => first + at)));
    }
  }
  expect(classes).toBe(14 * target.banks.length + Number(source === HALVES));
});

test("tuples are aligned as the processor needs", () => {
  const starts = (cpu, bank, lanes) => {
    const { target } = load(cpu);
    const { firstUnits } = target.plainClass(target.banks[bank], lanes);
    return firstUnits.slice(0, 3).map((unit) => unit - firstUnits[0]);
  };
  expect([starts("gfx908", 1, 2), starts("gfx90a", 1, 2), starts("gfx900", 0, 3)].join(" ")).toBe("0,1,2 0,2,4 0,4,8");
});

test.each([
  ["sreg_64", "sub1", "sreg_32_xm0_xexec", 1, 1],
  ["sgpr_256", "sub4_sub5_sub6_sub7", "sgpr_128", 4, 4],
  ["sgpr_32", "lo16", "sgpr_lo16", 0, 1],
  ["vreg_128_align2", "sub2_sub3", "vreg_64_align2", 2, 2],
  ["vreg_128_align2", "sub1_sub2", "vreg_64", 1, 2],
  ["av_96_align2", "sub2", "av_32", 2, 1],
  ["areg_1024_align2", "sub31", "agpr_32", 31, 1],
])("%s.%s is in %s", (name, index, holder, first, count) => {
  const { target } = load("gfx942");
  const regClass = target.regClass(name);
  expect(target.subregClass(regClass, index)).toBe(target.regClass(holder));
  expect(target.subregLanes(regClass, index)).toEqual({ first, count });
  expect(target.subregIndex(regClass, { first, count })).toBe(index === "lo16" ? undefined : index);
});

test("what is no register is unknown", () => {
  const { target } = load("gfx900");
  expect(target.subregLanes(target.regClass("sgpr_128"), "sub1_sub2")).toBeUndefined();
  expect(target.subregLanes(target.regClass("vreg_64"), "sub2")).toBeUndefined();
  for (const name of ["agpr_32", "ttmp_32", "vreg_1", "gpr"]) expect(target.regClass(name), name).toBeUndefined();
  for (const name of ["sgpr106", "vgpr256", "vgpr1_vgpr3", "x1"]) expect(target.registerUnits(name)).toBeUndefined();
});

test("special registers alias their parts, and are in no bank", () => {
  const { target } = load("gfx900");
  const units = (name) => target.registerUnits(name);
  expect(units("exec")).toEqual([...units("exec_lo"), ...units("exec_hi")]);
  expect(units("vcc")).toEqual([106, 107]);
  expect(units("src_shared_base").map(target.isConstant)).toEqual([true, true]);
  expect(["exec_lo", "m0", "scc", "vcc_lo"].map((name) => target.isReserved(units(name)[0]))).toEqual([
    true,
    true,
    false,
    false,
  ]);
});

test("a class of both vector files offers AGPRs only where the function has some", () => {
  expect(load("gfx942").target.regClass("av_64_align2").choices).toEqual(["vreg_64_align2", "areg_64_align2"]);
  expect(load("gfx942", { attributes: '"amdgpu-agpr-alloc"="0"' }).target.regClass("av_32").choices).toEqual([
    "vgpr_32",
  ]);
  expect(load("gfx900").target.regClass("av_32").choices).toEqual(["vgpr_32"]);
});

describe("halves of VGPRs", () => {
  test.each([
    ["%0:vgpr_16 = IMPLICIT_DEF", 2],
    ["undef %0.hi16:vgpr_32 = IMPLICIT_DEF", 2],
    ["$vgpr0_lo16 = IMPLICIT_DEF", 2],
    ["undef %0.lo16:sgpr_32 = IMPLICIT_DEF", 1],
    ["%0:vgpr_32 = IMPLICIT_DEF", 1],
  ])("%s gives %i units to a register", (body, units) => {
    expect(load("gfx1100", { body }).target.banks[1].unitsPerRegister).toBe(units);
  });

  test("have their own lanes, indices and names", () => {
    const { target } = load("gfx1100", HALVES);
    const pair = target.regClass("vreg_64");
    expect(target.subregLanes(pair, "sub1")).toEqual({ first: 2, count: 2 });
    expect(target.subregIndex(pair, { first: 3, count: 1 })).toBe("sub1_hi16");
    expect(target.subregIndex(pair, { first: 1, count: 2 })).toBeUndefined();
    expect(target.registerName(target.subregClass(pair, "sub1_hi16"), pair.firstUnits[4] + 3)).toBe("vgpr5_hi16");
    expect(target.regClass("vgpr_16_lo128").firstUnits).toHaveLength(256);
  });
});

test.each([
  ["csr_amdgpu", ["vgpr0", "vgpr48", "sgpr4", "vcc_lo", "scc"], ["vgpr40", "sgpr32", "exec_lo", "sgpr_null"]],
  ["CustomRegMask($vgpr1,$sgpr4_sgpr5)", ["vgpr0", "sgpr6"], ["vgpr1", "sgpr5"]],
  ["CustomRegMask($vgpr0_lo16,$vgpr1_lo16,$vgpr1_hi16,$vgpr1)", ["vgpr0"], ["vgpr1"]],
])("a call with %s clobbers what the mask does not list", (mask, lost, kept) => {
  const { target, code } = load("gfx900", {
    body: `$sgpr30_sgpr31 = SI_CALL undef $sgpr4_sgpr5, @f, ${mask}\nS_ENDPGM 0`,
  });
  const clobbered = new Set(target.clobberedUnits(code[0]));
  expect([...lost, ...kept].filter((name) => clobbered.has(target.registerUnits(name)[0]))).toEqual(lost);
  expect(target.clobberedUnits(code[1])).toEqual([]);
});
