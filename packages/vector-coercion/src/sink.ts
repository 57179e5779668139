import {
  type Block,
  type FunctionContext,
  type Instruction,
  loopForest,
  OPCODE_NAMES,
  Operands,
  useDef,
} from "@ssara/mir-ir/internal";

const LOAD = OPCODE_NAMES.idOf("G_LOAD");

const ORDERED_ACCESS = /\b(volatile|unordered|monotonic|acquire|release|acq_rel|seq_cst)\b/;

/**
 * Moves a load of bytes below a branch, if only one side takes it to a PHI. Above the branch it would be live together
 * with the PHI's other input, and the two could not share their registers.
 *
 * @returns How many loads were moved.
 */
export function sinkLoads(context: FunctionContext, candidates: ReadonlySet<Instruction>): number {
  let moved = 0;
  for (const block of context.fn.blocks) {
    if (block.successors.length < 2) continue;
    for (const instr of block.instructions().reverse()) {
      if (mayChangeMemory(context, instr)) break;
      const side = candidates.has(instr) && isPlainLoad(instr) ? onlySideWanting(context, block, instr) : undefined;
      if (!side) continue;
      side.insert(instr, side.firstNonPhi());
      dropDebugUses(context, instr);
      moved++;
    }
  }
  return moved;
}

/** A load that does not describe its access may be an ordered one. */
function isPlainLoad({ opcodeId, memory }: Instruction): boolean {
  return opcodeId === LOAD && memory !== "";
}

/** Ordered accesses count too: they stay where they are, and no load passes them. */
function mayChangeMemory({ target }: FunctionContext, instr: Instruction): boolean {
  const info = target.opcode(instr.opcode);
  if (!info || ORDERED_ACCESS.test(instr.memory)) return true;
  if (info.isBranch || target.mask?.effectOf(instr) === "narrow") return false;
  return info.mayStore || info.hasSideEffects || info.isCall;
}

/** The successor on whose outgoing edges PHIs read the result, if nothing else names it. */
function onlySideWanting(context: FunctionContext, block: Block, load: Instruction): Block | undefined {
  const [result] = load.operands;
  if (result.kind !== "virtual") return undefined;
  const sides = new Set<Block | undefined>();
  for (const { instr, index } of context.get(useDef).usesOf(result.register)) {
    if (instr.isDebug) continue;
    const source = instr.isPhi ? instr.operands[index + 1] : undefined;
    sides.add(source?.kind === "block" ? source.block : undefined);
  }
  const [side] = sides;
  if (sides.size !== 1 || !side || side === block || /landing-pad/.test(side.label)) return undefined;
  const forest = context.get(loopForest);
  const followsDirectly = side.predecessors.length === 1 && side.predecessors[0] === block;
  if (!followsDirectly || forest.loopOf(side) !== forest.loopOf(block)) return undefined;
  return side;
}

/** The load no longer comes before them. */
function dropDebugUses(context: FunctionContext, { operands: [result] }: Instruction): void {
  if (result.kind !== "virtual") return;
  for (const { instr, index } of context.get(useDef).usesOf(result.register)) {
    if (instr.isDebug) instr.setOperand(index, Operands.text("$noreg"));
  }
}
