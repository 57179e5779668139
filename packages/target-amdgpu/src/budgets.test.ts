import { describeWithLlvm } from "@ssara/test-support";
import { describe, expect, test } from "vitest";
import { append, def, runLlc, touch, use } from "./testing/code.js";
import { load, STACK_REGISTERS } from "./testing/fixtures.js";

function budgetOf(cpu, bankName, source = {}, options = {}) {
  const { target } = load(cpu, source, options);
  const bank = target.banks.find(({ name }) => name === bankName);
  const budget = target.budget(bank);
  return { ...budget, numbers: budget.units.map((unit) => unit - bank.firstUnit) };
}

describe("reasons", () => {
  const SMALL = '"amdgpu-flat-work-group-size"="1,256"';
  test.each([
    ["gfx900", "vgpr", "", 64, "a work-group of 1024 (the default) needs 4 waves per EU"],
    ["gfx900", "vgpr", SMALL, 256, "all that a wave can have on gfx900"],
    ["gfx900", "vgpr", '"amdgpu-num-vgpr"="40"', 40, '"amdgpu-num-vgpr"="40"'],
    ["gfx900", "vgpr", '"amdgpu-num-vgpr"="128"', 64, '"amdgpu-num-vgpr"="128" is ignored, as it asks for more'],
    ["gfx900", "vgpr", '"amdgpu-waves-per-eu"="2"', 64, "is ignored, as its minimum is below 4"],
    ["gfx900", "vgpr", '"amdgpu-waves-per-eu"="8"', 32, '"amdgpu-waves-per-eu"="8"'],
    ["gfx900", "vgpr", '"amdgpu-waves-per-eu"="4,4" "amdgpu-num-vgpr"="20"', 49, "is raised to 49"],
    ["gfx900", "vgpr", `${SMALL} "amdgpu-waves-per-eu"="8" "amdgpu-lds-size"="32768"`, 256, "LDS allow only 2"],
    ["gfx942", "vgpr", '"amdgpu-num-vgpr"="32" "amdgpu-agpr-alloc"="0"', 64, "doubled"],
    ["gfx942", "agpr", "", 64, "128 are split into 64 VGPRs and 64 AGPRs"],
    ["gfx900", "sgpr", '"amdgpu-num-sgpr"="40"', 40, '"amdgpu-num-sgpr"="40"'],
    ["gfx900", "sgpr", '"amdgpu-num-sgpr"="4"', 108, "is ignored, as special registers take 6"],
  ])("%s %s %s", (cpu, bank, attributes, limit, reason) => {
    expect(budgetOf(cpu, bank, { attributes })).toMatchObject({ limit, reason: expect.stringContaining(reason) });
  });
});

test("a requested limit lowers the budget, reserves nothing and never raises it", () => {
  const { target } = load("gfx900", {}, { limits: { vgpr: 10, sgpr: 20 } });
  const [sgprs, vgprs] = target.banks.map((bank) => target.budget(bank));
  expect([vgprs.limit, vgprs.units.length]).toEqual([10, 10]);
  expect([sgprs.limit, sgprs.units.slice(-3)]).toEqual([20, [13, 106, 107]]);
  expect(target.isReserved(target.registerUnits("vgpr31")[0])).toBe(false);
  expect(budgetOf("gfx900", "vgpr", {}, { limits: { vgpr: 200 } }).limit).toBe(64);
});

test("a callable function takes callee-saved registers last", () => {
  const source = { convention: "ccc", info: STACK_REGISTERS };
  expect(budgetOf("gfx900", "vgpr", source).numbers.slice(38, 42)).toEqual([38, 39, 48, 49]);
  const { numbers } = budgetOf("gfx900", "sgpr", source);
  expect(numbers[0]).toBe(4);
  expect(numbers.indexOf(30)).toBeGreaterThan(numbers.indexOf(95));
  expect(numbers).not.toContain(32);
});

test("a whole-wave register leaves the budget and is recorded whole", () => {
  const { fn, target } = load("gfx900", { info: "wwmReservedRegs: ['$vgpr0']" });
  const vgpr = target.banks[1];
  expect(target.budget(vgpr).units[0]).toBe(vgpr.firstUnit + 1);
  target.mask.reserveWholeWave("vgpr1_vgpr2");
  expect(target.budget(vgpr).units[0]).toBe(vgpr.firstUnit + 3);
  expect(fn.fields.map("machineFunctionInfo").wwmReservedRegs).toEqual(["$vgpr0", "$vgpr1_vgpr2"]);
});

test("occupancy gives the top of each tier", () => {
  const { target } = load("gfx942", { attributes: '"amdgpu-flat-work-group-size"="1,256"' });
  const [, vgpr] = target.banks;
  expect([8, 4, 9].map((waves) => target.occupancy.registersFor(vgpr, waves, [10, 0, 0]))).toEqual([64, 128, 0]);
  expect(target.occupancy.registersFor(vgpr, 4, [10, 0, 30])).toBe(96);
});

test.each([
  [{ cpu: "gfx9000" }, "", '"gfx9000" is not an AMDGPU processor'],
  [{ triple: "r600--" }, "", 'the triple "r600--"'],
  [{ limits: { gpr: 4 } }, "", 'no register bank "gpr"'],
  [{ limits: { vgpr: -1 } }, "", "-1 is not a number of vgprs"],
  [{}, '"amdgpu-num-vgpr"="many"', 'cannot read "amdgpu-num-vgpr"="many"'],
])("refuses %j %s", (options, attributes, message) => {
  expect(() => load("gfx900", { attributes }, options)).toThrow(message);
});

describeWithLlvm("the VGPRs left for SGPR spills", () => {
  /** Spills `lanes` SGPRs while the whole VGPR budget, and `extra` more, hold values. Returns llc's count of VGPRs. */
  function countVgprs(cpu, convention, lanes, { extra = 0, isRequested = false } = {}) {
    const isKernel = convention === "amdgpu_kernel";
    const info = `${STACK_REGISTERS}, frameOffsetReg: '$sgpr33', isEntryFunction: ${isKernel},
      sgprForEXECCopy: '${cpu === "gfx1100" ? "$sgpr81" : "$sgpr80_sgpr81"}'`;
    const attributes = isRequested ? "" : '"amdgpu-num-vgpr"="24"';
    const body = isKernel ? "S_ENDPGM 0" : "SI_RETURN";
    const { fn, target } = load(
      cpu,
      { convention, attributes, info, body },
      { limits: isRequested ? { vgpr: 24 } : {} },
    );
    const [sgpr, vgpr] = target.banks;
    const triple = target.plainClass(sgpr, 3);
    const name = target.registerName(triple, 4);
    const slots = Array.from({ length: lanes / 3 }, () => target.createSlot(triple));
    const vgprs = Array.from({ length: target.budget(vgpr).units.length + extra }, (_, number) => `vgpr${number}`);
    const everySgpr = target.budget(sgpr).units.flatMap((unit) => (unit < 106 ? `sgpr${unit}` : []));
    append(fn, [
      touch("write", [...vgprs, ...(isKernel ? [] : everySgpr), name]),
      ...slots.map((slot) => target.spill(use(name), triple, slot)),
      ...slots.flatMap((slot) => [target.reload(def(name), triple, slot), touch("read", [name])]),
      touch("read", vgprs),
    ]);
    return Number(/; NumVgprs: (\d+)/.exec(runLlc(fn, "-start-before=greedy"))[1]);
  }

  test.each([
    ["gfx900", "amdgpu_kernel", 63],
    ["gfx900", "amdgpu_kernel", 66],
    ["gfx1100", "amdgpu_kernel", 96],
    ["gfx1100", "amdgpu_kernel", 420],
    ["gfx900", "ccc", 3],
    ["gfx1100", "ccc", 33],
  ])("are just enough on %s for %s with %i lanes", (cpu, convention, lanes) => {
    expect(countVgprs(cpu, convention, lanes)).toBe(24);
    expect(countVgprs(cpu, convention, lanes, { isRequested: true })).toBe(24);
    expect(() => countVgprs(cpu, convention, lanes, { extra: 1 })).toThrow("cannot find enough VGPRs");
  });

  test("are not needed by a leaf that only changes callee-saved SGPRs", () => {
    expect(countVgprs("gfx900", "ccc", 0)).toBe(24);
    // llc does not know of a requested limit, and so finds a VGPR above it to save them in.
    expect(countVgprs("gfx900", "ccc", 0, { isRequested: true })).toBe(25);
  });
});
