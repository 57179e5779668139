import {
  type Bank,
  type Block,
  type DemandModel,
  divergence,
  type FunctionContext,
  FunctionError,
  type Instruction,
  type LiveIn,
  Op,
  splitEdge,
} from "@ssara/mir-ir";

/** Moves that belong on an edge. */
export interface EdgeCode {
  readonly from: Block;
  readonly to: Block;
  readonly code: readonly Instruction[];
  /** The registers that hold values when the code starts. */
  readonly liveIns: LiveIn[];
}

export function checkEdgeHoldsCode(
  context: FunctionContext,
  model: DemandModel,
  from: Block,
  to: Block,
  bank: Bank,
): void {
  if (!model.isRigid(from, to, bank)) return;
  const cause =
    bank.masked && !context.get(divergence).isAwakeOn(from, to)
      ? "threads are switched off on it"
      : "it cannot be split";
  throw new FunctionError(
    context.fn,
    `the edge from bb.${from.number} to bb.${to.number} needs ${bank.name} moves, but ${cause}`,
    from.last,
  );
}

/** Puts the code at the top of its edge's end, or in a new block. Returns the block that it starts. */
export function insertEdgeCode(context: FunctionContext, { from, to, code }: EdgeCode): Block {
  const isShared = to.index === 0 || to.predecessors.some((other) => other !== from);
  const block = isShared ? splitEdge(context.target, from, to) : to;
  if (isShared) context.count("split-edges");
  let position = block.first;
  while (position && isLabel(position)) position = position.next;
  for (const instr of code) block.insert(instr, position);
  return block;
}

/** Whether it is a label that must stay at the top of its block. */
export function isLabel({ opcodeId }: Instruction): boolean {
  return opcodeId === Op.EhLabel || opcodeId === Op.GcLabel || opcodeId === Op.AnnotationLabel;
}
