import { Instruction, memoized, Operands, packedFields, packedList, packedValue } from "@ssara/mir-ir";
import { COMMUTABLE, EXCHANGES, IMMEDIATES } from "./generated/forms.js";
import { keepsPartOfResult, opcodeNamed, relatedOpcode } from "./opcodes.js";

/** Pseudo-instructions that make a constant and destroy the flags, and that constant. */
const SHORT_CONSTANTS: Readonly<Record<string, number>> = { MOV32r0: 0, MOV32r1: 1, MOV32r_1: -1 };

const exchangesOf = memoized((name: string) =>
  packedFields(EXCHANGES, packedValue(COMMUTABLE, name) ?? "").map((entry) => {
    const [first, second, change, immediates] = packedList(entry);
    return {
      first: Number(first),
      second: Number(second),
      opcode: relatedOpcode(name, change),
      immediates: immediates ? packedList(packedValue(IMMEDIATES, immediates)) : undefined,
    };
  }),
);

/** The longer way to make a small constant, which leaves the flags alone. */
export function withoutFlags({ opcode, operands }: Instruction): Instruction | undefined {
  if (!Object.hasOwn(SHORT_CONSTANTS, opcode)) return undefined;
  const others = operands.slice(1).filter((operand) => operand.kind !== "physical" || operand.name !== "eflags");
  return new Instruction("MOV32ri", [operands[0], Operands.immediate(SHORT_CONSTANTS[opcode]), ...others]);
}

/** The instruction with two inputs exchanged, in each way that LLVM knows, or a constant that spares the flags. */
export function variantsOf(instr: Instruction): Instruction[] {
  const constant = withoutFlags(instr);
  if (constant) return [constant];
  const last = (opcodeNamed(instr.opcode)?.operandClasses.length ?? 0) - 1;
  if (instr.operands.length <= last || keepsPartOfResult(instr)) return [];
  return exchangesOf(instr.opcode).flatMap(({ first, second, opcode, immediates }) => {
    const operands = instr.operands.with(first, instr.operands[second]).with(second, instr.operands[first]);
    if (immediates) {
      const old = operands[last];
      const changed = old.kind === "immediate" ? immediates[old.value & 0xff] : undefined;
      if (!changed) return [];
      operands[last] = Operands.immediate(Number.parseInt(changed, 36));
    }
    return new Instruction(opcode, operands);
  });
}
