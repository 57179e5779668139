import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parseMir, targetFor } from "@ssara/pipeline";
import { describeWithTools, runTool } from "@ssara/test-support";
import { expect, it } from "vitest";
import { EXAMPLES } from "../testing/command.js";
import { ofLlvm21 } from "../testing/llvm-21.js";
import { plugin } from "../testing/plugin.js";
import { OPCODE_FLAGS } from "./classified/common.js";
import { readDumpedTables, tablesFor } from "./load.js";
import { RECIPES } from "./recipes.js";

const MANUAL = readFileSync(join(EXAMPLES, "../tools/target-tables/README.md"), "utf8");
const undocumented = (names) => names.filter((name) => !MANUAL.includes(`\`${name}\``));

/** The keys of a packed table. */
function keysOf(table) {
  let key = "";
  return table.split(/\s/).map((entry) => {
    key = key.slice(0, Number.parseInt(entry[0], 36)) + entry.slice(1, entry.indexOf("="));
    return key;
  });
}

it("the manual treats every target flag", () => {
  const flags = Object.values(RECIPES).flatMap(({ classification: { ruledFlags, harmlessFlags } }) =>
    Object.keys({ ...ruledFlags, ...harmlessFlags }),
  );
  expect(undocumented(flags)).toEqual([]);
});

for (const [major, config, llc] of [
  [22, "llvm-config-22", "llc-22"],
  [21, ofLlvm21("llvm-config"), ofLlvm21("llc")],
]) {
  describeWithTools([config, llc], `LLVM ${major}`, () => {
    const dumped = () => {
      const loader = readFileSync(plugin("--llvm-config", config), "utf8");
      return readDumpedTables(/--tables=([^\0]+)/.exec(loader)[1]);
    };
    /** The enumerators after the first match of `start` in a header, with their values where those are numbers. */
    const enumerators = (header, start) => {
      const path = join(runTool(config, ["--includedir"]).trim(), "llvm", header);
      const [, body] = new RegExp(`${start}[^{]*\\{([^}]*)`).exec(readFileSync(path, "utf8").replace(/\/\/.*/g, ""));
      return [...body.matchAll(/(?:^|,)\s*(\w+)(?: = (\d+))?/g)].map(([, name, value]) => [name, Number(value)]);
    };
    const namesIn = (header, start) => enumerators(header, start).map(([name]) => name);

    it("passes the self-test, and has no flag or operand type that is not classified", { timeout: 600_000 }, () => {
      const sound = { fingerprint: expect.any(String), unclassified: {} };
      expect(dumped().targets).toEqual({ amdgcn: sound, riscv64: sound, x86_64: sound });
    });

    it("names nothing in its headers that the manual does not treat", () => {
      const flags = namesIn("MC/MCInstrDesc.h", "enum Flag ");
      expect(flags.toSorted()).toEqual(Object.values(OPCODE_FLAGS).flat().sort());
      const others = [
        ...["Constraint", "Flags", "Type"].flatMap((kind) => namesIn("MC/MCInstrDesc.h", `enum Operand${kind} `)),
        ...namesIn("CodeGen/MachineInstr.h", "enum MIFlag "),
        ...namesIn("CodeGen/MachineOperand.h", "enum MachineOperandType "),
      ];
      expect(others.length).toBeGreaterThan(60);
      expect(
        undocumented([...flags, ...others].filter((name) => !/FIRST_|LAST_|^MO_Last$|^NoFlags$/.test(name))),
      ).toEqual([]);
    });

    it("has no calling convention of the three targets without a rule", () => {
      const all = enumerators("IR/CallingConv.h", "enum ").filter(([name]) => !/^(FirstTargetCC|MaxID)$/.test(name));
      const ownerOf = ([name, number]) =>
        ({ AMDGPU: "amdgcn", RISCV: "riscv64", X86: "x86_64" })[name.split("_")[0]] ?? (number < 64 && "x86_64");
      const owned = all.filter(ownerOf);
      const declarations = owned.map(([name, number]) => `declare cc ${number} void @${name}()`).join("\n");
      // llc prints each convention by its name.
      const module = runTool(llc, ["-disable-verify", "-stop-before=pre-isel-intrinsic-lowering"], declarations);
      const isRefused = (convention) => {
        const [fn] = parseMir(`${module}---\nname: ${convention[0]}\n`).functions;
        try {
          return !targetFor(fn, { triple: ownerOf(convention) });
        } catch (error) {
          return error.message.includes("no rule for the calling convention");
        }
      };
      // Windows alone has it.
      expect(owned.filter(isRefused).map(([name]) => name)).toEqual(["CFGuard_Check"]);
    });

    it.each(Object.values(RECIPES))("has the shipped opcodes and classes of $architecture", ({ triple }) => {
      const tables = tablesFor(dumped(), triple);
      const [fn] = parseMir(
        runTool(llc, [`-mtriple=${triple}`, "-stop-before=greedy"], "define void @f() { ret void }"),
      ).functions;
      const [own, shipped] = [{ tables }, {}].map((options) => targetFor(fn, options));
      const suffixes = ["", "_e32", "_e64", "rr", "rm", "_W"];
      // The shipped tables have LLVM 22's encodings of images for all versions.
      const names = keysOf(tables.entries.STEMS)
        .filter((stem, at) => !stem.startsWith("IMAGE_") && at % 3 === 0)
        .flatMap((stem) => suffixes.map((suffix) => stem + suffix));
      const describe = (target) => (name) => {
        const opcode = target.opcode(name);
        return opcode && `${name} ${JSON.stringify({ ...opcode, flags: [...opcode.flags] })}`;
      };
      expect(names.map(describe(own)).filter(Boolean).length).toBeGreaterThan(100);
      expect(names.map(describe(shipped))).toEqual(names.map(describe(own)));
      const unitsIn = (target) => keysOf(tables.entries.CLASSES).map((name) => `${target.regClass(name)?.firstUnits}`);
      expect(unitsIn(shipped)).toEqual(unitsIn(own));
    });
  });
}
