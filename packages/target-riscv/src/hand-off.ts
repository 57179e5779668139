import type { MachineFunction } from "@ssara/mir-ir";

const SCALABLE_VECTOR = /<vscale x |target\("riscv\.vector\.tuple"/;

/** What LLVM's `RISCVMachineFunctionInfo` holds of the function and its YAML form does not, if later passes need it. */
export function riscvLossIn(fn: MachineFunction): string | undefined {
  const { parameters = "", attributes } = fn.module?.irFunction(fn.name) ?? {};
  const prefix = fn.module?.irSource(fn.name)?.prefix ?? "";
  if (SCALABLE_VECTOR.test(prefix + parameters)) return "the mark of the vector calling convention";
  const probes = attributes?.get("probe-stack") === "inline-asm";
  if (probes && fn.stack.some(({ type }) => type === "variable-sized"))
    return "the stack probes of a frame of variable size";
  return undefined;
}
