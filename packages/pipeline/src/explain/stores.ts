import { type FunctionContext, type Instruction, llvmArchitecture, type Operand } from "@ssara/mir-ir/internal";

/** AMDGPU's stores that name their address before their data. The others, and RISC-V's, start with the data. */
const ADDRESS_FIRST = /^(GLOBAL|FLAT|DS)_/;
/** Loads straight into the LDS, whose data pass through no register. */
const WITHOUT_DATA = /^\w+_LOAD_\w*LDS/;

/** The operands of an AMDGPU or RISC-V store that hold its data. */
export function storedOperands(store: Instruction, { fn, target }: FunctionContext): Operand[] | undefined {
  const architecture = llvmArchitecture(fn.module?.triple ?? (target.name.startsWith("gfx") ? "amdgcn" : ""));
  if (architecture !== "amdgcn" && architecture !== "riscv64") return undefined;
  if (WITHOUT_DATA.test(store.opcode)) return [];
  const inputs = store.operands.filter(
    (operand) => (operand.kind === "virtual" || operand.kind === "physical") && !operand.isDef,
  );
  if (ADDRESS_FIRST.test(store.opcode)) {
    const isScalar = (operand: Operand): boolean =>
      operand.kind === "virtual" && !target.regClass(operand.register.className)?.bank.masked;
    return inputs.slice(1).filter((operand) => !isScalar(operand));
  }
  const info = target.opcode(store.opcode);
  // Atomic operations and calls have many orders.
  return info?.mayLoad || info?.isCall ? undefined : inputs.slice(0, 1);
}
