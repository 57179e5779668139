import { describeWithTools } from "@ssara/test-support";
import { expect, it } from "vitest";
import { printed, SSARA, strictPlugin } from "../tools.js";
import { countAssembly } from "./measure.js";
import { assemblyOf, CLANG_FLAGS, outputOf, sourceOf, TRIPLE } from "./toolchain.js";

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

describeWithTools(["clang-22", "llc-22", "llvm-config-22", "qemu-riscv64"], "RISC-V programs under qemu", () => {
  const routes = {
    plugin: async (name, flags, limit) => assemblyOf(name, flags, await strictPlugin(...limit)),
    text(name, flags, limit) {
      const compile = ["compile", sourceOf(name), "--mtriple", TRIPLE, "--via", "text", "--verify", ...limit];
      return printed([...SSARA, ...compile, "-o", "-", "--", ...CLANG_FLAGS, ...flags]);
    },
  };

  it.each([
    ["sprintf", ["-O2"], "plugin"],
    ["features", ["-O2", "-g"], "text"],
  ])(
    "%s %j via %s prints what clang's build prints, with all registers and with 8",
    { timeout: 300_000 },
    async (name, flags, route) => {
      const expected = await outputOf(await assemblyOf(name, flags));
      expect(expected).not.toBe("");
      for (const limit of [[], ["--limit", "gpr=8"]])
        expect(await outputOf(await routes[route](name, flags, limit))).toBe(expected);
    },
  );
});
