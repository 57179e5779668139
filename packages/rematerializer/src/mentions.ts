import {
  type Block,
  type Instruction,
  type Mention,
  type Operand,
  OperandFlag,
  type UseDef,
  type VirtualRegister,
} from "@ssara/mir-ir";

/** Where a use takes place: before an instruction, or for a PHI at the end of a predecessor. */
export interface Place {
  readonly block: Block;
  readonly position: Instruction | undefined;
}

/** The place of a use, which for a bundle is before its head. */
export function placeOf({ instr, index }: Mention): Place {
  const source = instr.isPhi ? instr.operands[index + 1] : undefined;
  if (source?.kind === "block") return { block: source.block, position: undefined };
  if (!instr.block) throw new RangeError("the user is in no block");
  let position = instr;
  while (position.bundled && position.previous) position = position.previous;
  return { block: instr.block, position };
}

/** Definitions and uses that follow edits, as changes on top of the function's own lists. */
export class Mentions {
  private readonly defs = new Map<VirtualRegister, Set<Mention>>();
  private readonly uses = new Map<VirtualRegister, Set<Mention>>();
  private readonly byOperand = new Map<Operand, Mention>();
  private readonly withoutKills = new Set<VirtualRegister>();

  constructor(private readonly original: UseDef) {}

  defsOf(register: VirtualRegister): readonly Mention[] {
    const edited = this.defs.get(register);
    return edited ? [...edited] : this.original.defsOf(register);
  }

  usesOf(register: VirtualRegister): readonly Mention[] {
    const edited = this.uses.get(register);
    return edited ? [...edited] : this.original.usesOf(register);
  }

  /** Whether any use of the register passes the test. */
  someUse(register: VirtualRegister, test: (use: Mention) => boolean): boolean {
    for (const use of this.uses.get(register) ?? this.original.usesOf(register)) if (test(use)) return true;
    return false;
  }

  /** The uses that are marked as the last. */
  killsOf(register: VirtualRegister): readonly Mention[] {
    if (this.withoutKills.has(register)) return [];
    const kills = this.usesOf(register).filter(({ operand }) => operand.has(OperandFlag.Kill));
    if (kills.length === 0) this.withoutKills.add(register);
    return kills;
  }

  add(instr: Instruction, index: number): void {
    const operand = instr.operands[index];
    if (operand.kind !== "virtual") return;
    const mention = { instr, operand, index };
    this.editable(operand.register, operand.isDef).add(mention);
    this.byOperand.set(operand, mention);
    if (operand.has(OperandFlag.Kill)) this.withoutKills.delete(operand.register);
  }

  remove(instr: Instruction, index: number): void {
    const operand = instr.operands[index];
    if (operand.kind !== "virtual") return;
    const mentions = this.editable(operand.register, operand.isDef);
    const mention = this.byOperand.get(operand);
    if (mention) mentions.delete(mention);
  }

  private editable(register: VirtualRegister, isDef: boolean): Set<Mention> {
    const edited = isDef ? this.defs : this.uses;
    let mentions = edited.get(register);
    if (!mentions) {
      mentions = new Set(isDef ? this.original.defsOf(register) : this.original.usesOf(register));
      for (const mention of mentions) this.byOperand.set(mention.operand, mention);
      edited.set(register, mentions);
    }
    return mentions;
  }
}
