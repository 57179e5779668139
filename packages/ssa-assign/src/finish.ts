import { type Block, type FunctionContext, type Instruction, OperandFlag, PhysicalOperand } from "@ssara/mir-ir";

/**
 * Makes what llc reads about the function true of its physical registers.
 *
 * @param liveUnits The units that hold values at the top of each block.
 */
export function finishFunction(context: FunctionContext, liveUnits: ReadonlyMap<Block, readonly number[]>): void {
  const { fn, target } = context;
  for (const [block, units] of liveUnits) {
    const listed = new Set(block.liveIns.filter(({ laneMask }) => !laneMask).map(({ name }) => name));
    for (const name of namesOf(context, units)) if (!listed.has(name)) block.liveIns.push({ name });
    for (let instr = block.first; instr; instr = instr.next)
      if (!instr.bundled && instr.next?.bundled) finishBundle(context, instr);
  }
  const { fields } = fn;
  const entries = fields.list("liveins").map(({ reg }) => ({ reg }));
  fields.set("liveins", entries.length > 0 ? entries : undefined);
  fields.set("registers", undefined);
  fields.set("isSSA", "false");
  fields.set("noPhis", "true");
  fields.set("noVRegs", "true");
  target.finish?.();
}

/**
 * One name for each register. LLVM looks up a saved execution mask in a list of live-ins by its exact name, so scalar
 * registers of the mask's size are listed too.
 */
function namesOf({ target }: FunctionContext, units: readonly number[]): string[] {
  const live = new Set(units);
  const names: string[] = [];
  for (const unit of [...live].sort((a, b) => a - b)) {
    const bank = target.banks.find(({ firstUnit, unitCount }) => unit >= firstUnit && unit < firstUnit + unitCount);
    if (!bank) continue;
    const covers = (lanes: number): boolean => {
      const first = unit - ((unit - bank.firstUnit) % lanes);
      for (let other = first; other < first + lanes; other++) if (!live.has(other)) return false;
      const regClass = target.plainClass(bank, lanes);
      if (regClass && first === unit) names.push(target.registerName(regClass, unit));
      return true;
    };
    if (!covers(bank.unitsPerRegister)) covers(1);
    const maskLanes = target.mask?.units.length ?? 1;
    if (!bank.masked && maskLanes > 1) covers(maskLanes);
  }
  return names;
}

/** Marks the uses of what the bundle itself defines, and lists its registers on the header, if it has one. */
function finishBundle({ target }: FunctionContext, first: Instruction): void {
  const header = first.opcode === "BUNDLE" ? first : undefined;
  const written = new Set<number>();
  const list = (name: string, flags: number): void => {
    const isListed = header?.operands.some(
      (operand) =>
        operand.kind === "physical" && operand.name === name && operand.isDef === ((flags & OperandFlag.Def) !== 0),
    );
    if (!isListed) header?.operands.push(new PhysicalOperand(name, flags | OperandFlag.Implicit));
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
