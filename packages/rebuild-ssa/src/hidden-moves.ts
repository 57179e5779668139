import {
  type Block,
  type FunctionContext,
  FunctionError,
  firstPartOf,
  firstTerminator,
  Instruction,
  isRegister,
  Op,
  type Operand,
  OperandFlag,
  type RegisterOperand,
  splitEdge,
  type Target,
  VirtualOperand,
} from "@ssara/mir-ir/internal";

function isSubregisterPseudo(id: number): boolean {
  return id === Op.RegSequence || id === Op.InsertSubreg || id === Op.SubregToReg || id === Op.ExtractSubreg;
}

/**
 * Later passes take a REG_SEQUENCE to move nothing. One that crosses banks or reads a physical register does move
 * data, so it becomes copies into parts of its result, as do the other subregister pseudos.
 */
export function lowerSubregisterPseudos(context: FunctionContext): void {
  for (const instr of context.fn.code.instructionsWith(isSubregisterPseudo))
    if (!onlyNamesValues(context, instr)) lower(context, instr);
}

/** The same goes for a PHI input from another bank, or of a class that other instructions spill. */
export function copyForeignPhiInputs({ fn, target }: FunctionContext): void {
  for (const phi of fn.blocks.flatMap((block) => block.phis())) {
    const { block } = phi;
    const [result] = phi.operands;
    if (result?.kind !== "virtual" || !block) continue;
    const { className } = result.register;
    const regClass = target.regClass(className);
    for (let at = 2; at < phi.operands.length; at++) {
      const [input, source] = [phi.operands[at - 1], phi.operands[at]];
      if (source.kind !== "block" || !isRegister(input)) continue;
      const own = input.kind === "virtual" ? target.regClass(input.register.className) : undefined;
      const isForeign = !own || own.bank !== regClass?.bank || (target.carriers && own !== regClass && own.lanes === 1);
      // What a terminator writes can be copied, or joined to the rest of its tuple, only on the edge.
      const written = isForeign || (own && own.lanes > 1) ? writtenAtEnd(target, source.block, input) : undefined;
      const from = written && (isForeign || written.subreg) ? splitEdge(target, source.block, block) : source.block;
      if (!isForeign) continue;
      const copy = fn.createRegister(className);
      from.insert(target.copy(new VirtualOperand(copy, OperandFlag.Def), input), firstTerminator(target, from));
      phi.setOperand(at - 1, new VirtualOperand(copy));
    }
  }
}

/** The operand by which a terminator of the block writes some of the input's register. */
function writtenAtEnd(target: Target, block: Block, input: RegisterOperand): VirtualOperand | undefined {
  for (let instr = firstTerminator(target, block); instr && input.kind === "virtual"; instr = instr.next) {
    for (const operand of instr.operands)
      if (operand.kind === "virtual" && operand.isDef && operand.register === input.register) return operand;
  }
  return undefined;
}

function onlyNamesValues({ target }: FunctionContext, { opcodeId, operands }: Instruction): boolean {
  const [result] = operands;
  if (opcodeId !== Op.RegSequence || result?.kind !== "virtual" || result.subreg) return false;
  const regClass = target.regClass(result.register.className);
  return operands.every((input, at) => {
    if (at % 2 === 0) return true;
    const inputClass = input.kind === "virtual" ? target.regClass(input.register.className) : undefined;
    if (input.kind !== "virtual" || !regClass || inputClass?.bank !== regClass.bank) return false;
    const count = input.subreg ? target.subregLanes(inputClass, input.subreg)?.count : inputClass.lanes;
    return count === target.subregLanes(regClass, indexOf(operands[at + 1]))?.count;
  });
}

function indexOf(operand: Operand | undefined): string {
  return operand?.kind === "text" && operand.text.startsWith("%subreg.") ? operand.text.slice("%subreg.".length) : "";
}

function lower(context: FunctionContext, instr: Instruction): void {
  const { fn, target } = context;
  const { opcode, opcodeId, operands, block } = instr;
  const [result] = operands;
  const refuse: () => never = () => {
    throw new FunctionError(
      fn,
      `${opcode} needs a whole virtual result, registers, and indices written as %subreg.NAME`,
      instr,
    );
  };
  if (!block || result?.kind !== "virtual" || result.subreg) refuse();
  const input = (at: number): RegisterOperand => (operands[at] && isRegister(operands[at]) ? operands[at] : refuse());
  const isInput = operands.some(
    (operand, at) => at > 0 && operand.kind === "virtual" && operand.register === result.register,
  );
  const whole = isInput ? fn.createRegister(result.register.className) : result.register;
  block.insert(new Instruction("IMPLICIT_DEF", [new VirtualOperand(whole, OperandFlag.Def)]), instr);
  const copy = (destination: VirtualOperand, source: RegisterOperand): void => {
    source.tiedTo = -1;
    if (!source.isRead) return;
    const move = block.insert(target.copy(destination, source), instr);
    move.annotations = instr.annotations;
    move.line = instr.line;
  };
  const part = (at: number): VirtualOperand =>
    new VirtualOperand(whole, OperandFlag.Def, indexOf(operands[at]) || refuse());
  if (opcodeId === Op.RegSequence) for (let at = 1; at < operands.length; at += 2) copy(part(at + 1), input(at));
  else if (opcodeId === Op.ExtractSubreg) {
    const source = input(1);
    if (source.kind !== "virtual" || source.subreg) refuse();
    copy(new VirtualOperand(whole, OperandFlag.Def), new VirtualOperand(source.register, source.flags, part(2).subreg));
  } else {
    if (opcodeId === Op.InsertSubreg) copy(new VirtualOperand(whole, OperandFlag.Def), input(1));
    copy(part(firstPartOf(instr) + 1), input(firstPartOf(instr)));
  }
  if (isInput) copy(result, new VirtualOperand(whole));
  instr.remove();
}
