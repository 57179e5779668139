import { allocate, checkModule, parseMir } from "@ssara/pipeline";
import { describeWithTools } from "@ssara/test-support";
import { expect, it } from "vitest";
import { countAssembly } from "./measure.js";
import { assemblyOf, mirOf, outputOf, referenceOutput } from "./toolchain.js";

it("weighs instructions and spills by loop depth", () => {
  const assembly = [
    "\t.globl\tf  # -- Begin function f",
    "\tsd\tra, 8(sp)  # 8-byte Folded Spill",
    ".LBB0_1:  # Parent Loop BB0_0 Depth=1",
    "  # =>  This Inner Loop Header: Depth=2",
    "\tld\ta0, 0(sp)  # 8-byte Folded Reload",
    "\tbnez\ta0, .LBB0_1",
    "# %bb.2:",
    "\tret",
  ];
  expect(countAssembly(assembly.join("\n"))).toEqual(new Map([["f", { spills: 65, instructions: 130 }]]));
});

describeWithTools(["clang-22", "llc-22", "qemu-riscv64"], "RISC-V programs under qemu", () => {
  it.each([
    ["sprintf", ["-O2"]],
    ["features", ["-O2", "-g"]],
  ])(
    "%s %j prints what clang's build prints, with all registers and with 8",
    { timeout: 300_000 },
    async (name, flags) => {
      const expected = await referenceOutput(name, flags);
      const mir = await mirOf(name, flags);
      expect(expected).not.toBe("");
      for (const limits of [{}, { gpr: 8 }] as Record<string, number>[]) {
        const allocated = allocate(mir, { target: { limits } }).mir;
        const options = { target: { limits }, requirePhysical: true };
        expect(checkModule(parseMir(mir), parseMir(allocated), options)).toEqual([]);
        expect(await outputOf(await assemblyOf(allocated))).toBe(expected);
      }
    },
  );
});
