import { type Instruction, type MachineFunction, parseMir, type Target, type TargetOptions } from "@ssara/mir-ir";
import { amdgpuTarget } from "../index.js";

export interface Source {
  readonly body?: string;
  readonly convention?: string;
  readonly attributes?: string;
  /** The inside of a YAML flow mapping. */
  readonly info?: string;
  readonly fields?: string;
}

export const STACK_REGISTERS = "scratchRSrcReg: '$sgpr0_sgpr1_sgpr2_sgpr3', stackPtrOffsetReg: '$sgpr32'";

/** A module with one function, `f`. A body without labels is one block. */
export function moduleText(cpu: string, source: Source = {}): string {
  const { body = "S_ENDPGM 0", convention = "amdgpu_kernel", attributes = "", info = "", fields = "" } = source;
  const lines = (body.includes("bb.0") ? body : `bb.0:\n${body}`).trim().split("\n");
  return `--- |
  target triple = "amdgcn-amd-amdhsa"
  define ${convention} void @f() #0 { ret void }
  attributes #0 = { "target-cpu"="${cpu}" ${attributes} }
...
---
name: f
tracksRegLiveness: true
machineFunctionInfo: { ${info} }
${fields}
body: |
${lines.map((line) => `  ${line.trim()}`).join("\n")}
...
`;
}

export function load(
  cpu: string,
  source: Source = {},
  options: TargetOptions = {},
): { fn: MachineFunction; target: Target; code: Instruction[] } {
  const [fn] = parseMir(moduleText(cpu, source)).functions;
  return { fn, target: amdgpuTarget(fn, options), code: fn.blocks.flatMap((block) => block.instructions()) };
}

/** The nine generations, each with every wave size that it has. */
export const GENERATIONS: readonly (readonly [cpu: string, features: string])[] = [
  ...["gfx803", "gfx900", "gfx908", "gfx90a", "gfx942", "gfx950"].map((cpu) => [cpu, "+wavefrontsize64"] as const),
  ...["gfx1030", "gfx1100", "gfx1200"].flatMap((cpu) =>
    [32, 64].map((size) => [cpu, `+wavefrontsize${size}`] as const),
  ),
];
