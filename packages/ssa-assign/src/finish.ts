import { type FunctionContext, type Instruction, Op, OperandFlag, PhysicalOperand } from "@ssara/mir-ir";

/** Makes what llc reads about the function true of its physical registers. */
export function finishFunction(context: FunctionContext): void {
  const { fn, target } = context;
  const { bundled, homes, previous, instructionCount } = fn.code;
  for (let id = 0; id < instructionCount; id++)
    if (bundled[id] && homes[id] >= 0 && previous[id] >= 0 && !bundled[previous[id]])
      finishBundle(context, fn.code.instrAt(previous[id]));
  const { fields } = fn;
  const entries = fields.list("liveins").map(({ reg }) => ({ reg }));
  fields.set("liveins", entries.length > 0 ? entries : undefined);
  fields.set("registers", undefined);
  fields.set("isSSA", "false");
  fields.set("noPhis", "true");
  fields.set("noVRegs", "true");
  target.finish?.();
}

/** Marks the uses of what the bundle itself defines, and lists its registers on the header, if it has one. */
function finishBundle({ target }: FunctionContext, first: Instruction): void {
  const header = first.opcodeId === Op.Bundle ? first : undefined;
  const written = new Set<number>();
  const list = (name: string, flags: number): void => {
    const isListed = header?.operands.some(
      (operand) =>
        operand.kind === "physical" && operand.name === name && operand.isDef === ((flags & OperandFlag.Def) !== 0),
    );
    if (!isListed) header?.addOperand(new PhysicalOperand(name, flags | OperandFlag.Implicit));
  };
  for (let instr = header ? first.next : first; instr && (instr === first || instr.bundled); instr = instr.next) {
    const registers = instr.isDebug ? [] : instr.operands.filter((operand) => operand.kind === "physical");
    for (const operand of registers.filter(({ isRead }) => isRead)) {
      const isInternal = (target.registerUnits(operand.name) ?? []).every((unit) => written.has(unit));
      operand.set(OperandFlag.Internal, isInternal);
      if (!isInternal) list(operand.name, 0);
    }
    for (const { name } of registers.filter(({ isDef }) => isDef)) {
      for (const unit of target.registerUnits(name) ?? []) written.add(unit);
      list(name, OperandFlag.Def);
    }
  }
}
