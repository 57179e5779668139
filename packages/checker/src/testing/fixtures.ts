import { parseMir } from "@ssara/mir-ir";
import { amdgpuTarget } from "@ssara/target-amdgpu";
import { riscvTarget } from "@ssara/target-riscv";
import { type CheckError, type CheckOptions, checkAllocation } from "../index.js";

/** Opcodes that get their implicit operands added, so that tests need not spell them out. */
const IMPLICIT_OPERANDS: readonly (readonly [RegExp, string])[] = [
  [/SAVEEXEC|SI_(IF|ELSE|END_CF) /, "implicit-def $exec, implicit-def $scc, implicit $exec"],
  [/V_ADD_F32/, "implicit $mode, implicit $exec"],
  [/\b(V_|GLOBAL_|S_CBRANCH_EXEC|SI_WATERFALL_LOOP)/, "implicit $exec"],
  [/\bS_(AND|ANDN2|OR|XOR|ADD|CMP|WQM)_/, "implicit-def $scc"],
  [/S_CBRANCH_SCC|S_CSELECT/, "implicit $scc"],
];

function expand(line: string): string {
  const code = line
    .trim()
    .replace(/^use (.*)/, (_, list: string) => `S_NOP 0, implicit ${list.replaceAll(", ", ", implicit ")}`)
    .replace(/^def (.*)/, "S_NOP 1, implicit-def $1")
    .replace(/^spill (\S+), (\d)/, "SI_SPILL_V32_SAVE $1, %stack.$2, $$sgpr32, 0, implicit $$exec")
    .replace(/= reload (\d)/, "= SI_SPILL_V32_RESTORE %stack.$1, $$sgpr32, 0, implicit $$exec")
    .replace(
      /^(bb\.\d+) -> (.*)/,
      (_, label, list: string) => `${label}:\n    successors: ${list.replace(/\d+/g, "%bb.$&")}`,
    )
    .replace(/\$([vs])(\d+)\b/g, "$$$1gpr$2");
  const implicit = IMPLICIT_OPERANDS.find(([opcodes]) => opcodes.test(code))?.[1];
  return implicit ? `${code}, ${implicit}` : code;
}

/**
 * A gfx900 function with two 4-byte slots. `def R` and `use R` are effects that write and read registers, `spill R, N`
 * and `R = reload N` use slots, `bb.N -> A, B` gives successors, and `$v1` and `$s1` are `$vgpr1` and `$sgpr1`.
 */
export function mir(body: string): string {
  const lines = (body.includes("bb.0") ? body : `bb.0:\n${body}\nS_ENDPGM 0`).trim().split("\n").map(expand);
  return `name: f
machineFunctionInfo: { isEntryFunction: true, stackPtrOffsetReg: '$sgpr32' }
stack:
  - { id: 0, type: spill-slot, size: 4, alignment: 4 }
  - { id: 1, type: spill-slot, size: 4, alignment: 4 }
body: |
${lines.map((line) => `${line.startsWith("bb.") ? "  " : "    "}${line}`).join("\n")}
`;
}

export function checkText(before: string, after: string, cpu = "gfx900", options: CheckOptions = {}): CheckError[] {
  const [[original], [allocated]] = [before, after].map((text) => parseMir(text).functions);
  return checkAllocation(original, allocated, amdgpuTarget(original, { triple: "amdgcn-amd-amdhsa", cpu }), options);
}

export function check(before: string, after: string, options: CheckOptions = {}): CheckError[] {
  return checkText(mir(before), mir(after), "gfx900", options);
}

/** The messages for two blocks of RISC-V code that have one 8-byte slot. */
export function riscvErrors(before: readonly string[], after: readonly string[]): string[] {
  const [original, allocated] = [before, after].map((lines) => {
    const body = lines.map((line) => `    ${line}\n`).join("");
    return parseMir(`name: f\nstack:\n  - { id: 0, type: spill-slot, size: 8 }\nbody: |\n  bb.0:\n${body}`)
      .functions[0];
  });
  const target = riscvTarget(original, { triple: "riscv64", features: "+d" });
  return checkAllocation(original, allocated, target).map(({ message }) => message);
}

/** The first line of each error, without the place. */
export function reasons(before: string, after: string): string[] {
  return check(before, after).map(({ message }) => message.split("\n")[0].replace(/^in f, bb\.\d+: /, ""));
}

/** Fills the holes `<name>` of a template, and drops the others. */
export function fill(template: string, holes: Readonly<Record<string, string>> = {}): string {
  return template.replace(/<(\w+)>/g, (_, name: string) => holes[name] ?? "").replace(/\n\s*(?=\n)/g, "");
}

export const wrong = (register: string): string[] => [`${register} may hold the wrong value`];
