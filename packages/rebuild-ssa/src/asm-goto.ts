import {
  type Block,
  type FunctionContext,
  firstTerminator,
  type Instruction,
  Op,
  Operands,
  physicalLiveness,
  splitEdge,
  type Target,
} from "@ssara/mir-ir";

const ONLY_NAMES = [Op.Copy, Op.ImplicitDef, Op.Kill, Op.RegSequence, Op.InsertSubreg, Op.SubregToReg];

/**
 * The code after an `asm goto` does not run on the way to its labels, yet SSA form has one value of a register at the
 * end of a block. So that code gets a block of its own.
 *
 *     INLINEASM_BR %bb.2          INLINEASM_BR %bb.2
 *     %0 = COPY %1         =>     JUMP %bb.3
 *     JUMP %bb.1                bb.3:
 *                                 %0 = COPY %1
 *                                 JUMP %bb.1
 */
export function endBlocksAtAsmGotos(context: FunctionContext): void {
  const { fn, target } = context;
  const added: Block[] = [];
  for (const block of fn.blocks.filter(({ successors }) => successors.length > 0)) {
    const asm = firstTerminator(target, block);
    const middle = asm?.opcodeId === Op.InlineAsmBranch ? moveTail(target, block, asm) : undefined;
    if (middle) added.push(middle);
  }
  if (added.length === 0) return;
  for (const block of added) block.liveIns = [];
  context.invalidate();
  const physical = context.get(physicalLiveness);
  for (const block of added) {
    const names = block
      .instructions()
      .flatMap(({ operands }) =>
        operands.flatMap((each) => (each.kind === "physical" && each.isRead ? each.name : [])),
      );
    const candidates = new Set([...names, ...block.successors[0].liveIns.map(({ name }) => name)]);
    const isLive = (name: string): boolean =>
      physical.unitsOf(name).some((unit) => physical.liveIn(block).includes(unit));
    block.liveIns = [...candidates].filter(isLive).map((name) => ({ name }));
  }
  context.invalidate();
}

/** Returns the new block. Code with effects stays, since the checker looks for those in their own blocks. */
function moveTail(target: Target, block: Block, asm: Instruction): Block | undefined {
  const tail: Instruction[] = [];
  let jump = asm.next;
  for (; jump && !target.opcode(jump.opcode)?.isTerminator; jump = jump.next) tail.push(jump);
  const code = tail.filter(({ isDebug }) => !isDebug);
  const isFree = (instr: Instruction): boolean =>
    ONLY_NAMES.includes(instr.opcodeId) || (target.isReorderable?.(instr) ?? target.isRecomputable(instr));
  const [destination] = jump?.operands ?? [];
  const next = jump ? destination?.kind === "block" && destination.block : block.parent.blocks[block.index + 1];
  if (code.length === 0 || !code.every(isFree) || !next || jump?.next || !block.successors.includes(next))
    return undefined;

  const { operands } = asm;
  const isAlsoLabel = operands.some((operand) => operand.kind === "block" && operand.block === next);
  const middle = splitEdge(target, block, next);
  for (const instr of tail) middle.insert(instr, middle.last);
  if (!isAlsoLabel) return middle;
  asm.operands = operands;
  middle.label = "";
  block.addSuccessor(next);
  for (const phi of next.phis()) {
    const input =
      phi.clone().operands[phi.operands.findIndex((each) => each.kind === "block" && each.block === middle) - 1];
    phi.operands = [...phi.operands, input, Operands.block(block)];
  }
  return middle;
}
