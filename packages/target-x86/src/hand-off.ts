import type { MachineFunction } from "@ssara/mir-ir";

/** What LLVM's `X86MachineFunctionInfo` holds of the function and its YAML form does not, if later passes need it. */
export function x86LossIn(fn: MachineFunction): string | undefined {
  for (const { opcode, operands } of fn.blocks.flatMap((block) => block.instructions())) {
    const isNonzero = (at: number): boolean => operands[at]?.kind === "immediate" && operands[at].value !== 0;
    if (opcode === "ADJCALLSTACKDOWN64" && isNonzero(2))
      return "that arguments are pushed, which llc does not do with -no-x86-call-frame-opt";
    if (opcode.startsWith("TCRETURN") && isNonzero(opcode.includes("mi") ? 5 : 1))
      return "that a tail call moves the return address";
    if (opcode === "EH_SjLj_Setup") return "that the base pointer is restored after __builtin_setjmp";
  }
  const convention = fn.module?.irFunction(fn.name)?.callingConvention ?? "";
  return /^(tailcc|swifttailcc|x86_intrcc)$/.test(convention) ? `the frame of the convention ${convention}` : undefined;
}
