import type { Instruction } from "../ir/instruction.js";
import { type Operand, OperandFlag, type PhysicalOperand, type RegisterOperand } from "../ir/operand.js";

const TRAILING_FLAGS: readonly (readonly [number, string])[] = [
  [OperandFlag.Internal, "internal "],
  [OperandFlag.Dead, "dead "],
  [OperandFlag.Kill, "killed "],
  [OperandFlag.Undef, "undef "],
  [OperandFlag.EarlyClobber, "early-clobber "],
  [OperandFlag.Debug, "debug-use "],
  [OperandFlag.Renamable, "renamable "],
];

/** One instruction in MIR syntax. */
export function printInstruction(instr: Instruction): string {
  return new InstructionPrinter().print(instr);
}

export class InstructionPrinter {
  private readonly flagWords = new Map<number, string>();
  private readonly physicals = new Map<string, string[]>();

  /** @param declared By register id, whether its class has been printed. Without it, only definitions show classes. */
  constructor(private readonly declared?: Uint8Array) {}

  print(instr: Instruction, indent = ""): string {
    const { operands } = instr;
    let text = indent;
    let at = 0;
    for (; at < operands.length; at++) {
      const operand = operands[at];
      if (operand.kind !== "virtual" && operand.kind !== "physical") break;
      if ((operand.flags & (OperandFlag.Def | OperandFlag.Implicit)) !== OperandFlag.Def) break;
      text += (at > 0 ? ", " : "") + this.register(operand, operand.flags & ~OperandFlag.Def);
    }
    if (at > 0) text += " = ";
    text += instr.flags ? `${instr.flags} ${instr.opcode}` : instr.opcode;
    let separator = " ";
    for (; at < operands.length; at++, separator = ", ") {
      const operand = operands[at];
      const isPlain = separator !== " " && operand.kind === "physical" && operand.tiedTo < 0;
      text += isPlain ? this.laterPhysical(operand) : separator + this.operand(operand);
    }
    if (instr.annotations) text += separator + instr.annotations;
    return instr.memory ? `${text} :: ${instr.memory}` : text;
  }

  /** Most operands of allocated code are among a few hundred, so each is put together once, with its comma. */
  private laterPhysical(operand: PhysicalOperand): string {
    let byFlags = this.physicals.get(operand.name);
    if (!byFlags) {
      byFlags = [];
      this.physicals.set(operand.name, byFlags);
    }
    byFlags[operand.flags] ??= [", ", this.register(operand, operand.flags)].join("");
    return byFlags[operand.flags];
  }

  private operand(operand: Operand): string {
    switch (operand.kind) {
      case "virtual":
      case "physical":
        return this.register(operand, operand.flags);
      case "immediate":
        return `${operand.value}`;
      case "block":
        return `%bb.${operand.block.number}`;
      case "stack":
        return `%stack.${operand.id}`;
      case "text":
        return operand.text;
    }
  }

  private register(operand: RegisterOperand, flags: number): string {
    let text = flags === 0 ? "" : this.words(flags);
    let type: string | undefined;
    if (operand.kind === "physical") text += `$${operand.name}`;
    else {
      const { register, subreg } = operand;
      text += subreg ? `%${register.name}.${subreg}` : `%${register.name}`;
      if (operand.isDef || (this.declared?.[register.id] === 0 && operand.tiedTo < 0)) {
        text += `:${register.className}`;
        type = register.type;
        if (this.declared) this.declared[register.id] = 1;
      } else if (this.declared?.[register.id] === 0) text += `:${register.className}`;
    }
    if (operand.tiedTo >= 0) return `${text}(tied-def ${operand.tiedTo})`;
    return type ? `${text}(${type})` : text;
  }

  private words(flags: number): string {
    let words = this.flagWords.get(flags);
    if (words === undefined) {
      const isDef = flags & OperandFlag.Def;
      words = flags & OperandFlag.Implicit ? (isDef ? "implicit-def " : "implicit ") : isDef ? "def " : "";
      for (const [flag, word] of TRAILING_FLAGS) if (flags & flag) words += word;
      this.flagWords.set(flags, words);
    }
    return words;
  }
}
