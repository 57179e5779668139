/**
 * Moves instructions from the top of a block into the one before it, where they fill that block's stalls or, if they are
 * reloads, have time to arrive. A kernel's first loads then overlap the clearing of its accumulators:
 *
 *     bb.0: %1 = LOAD %p                    bb.0: %1 = LOAD %p
 *           STORE %1                              %2 = MOV 0
 *           BRANCH_IF_ZERO %n, bb.2     =>        STORE %1
 *     bb.1: %2 = MOV 0                            BRANCH_IF_ZERO %n, bb.2
 */
import {
  type Block,
  blockFrequencies,
  costModel,
  type FunctionContext,
  type FunctionTable,
  firstTerminator,
  functionTable,
  type Instruction,
  isLandingPad,
  OperandFlag,
  type PressureTracker,
  Trait,
} from "@ssara/mir-ir/internal";
import { Kind, type Kinds } from "../kinds.js";

/** A successor that is taken less often gives nothing, since its code would mostly run in vain. */
const LEAST_LIKELIHOOD = 1 / 2;

/**
 * Moves instructions of the block's likely successor to the end of its body, and tells how many.
 *
 * @param stalls - The cycles that there are to fill.
 * @param limits - By bank, the pressure that this may lead to.
 * @param undoSteps - Gets what takes each edit back.
 */
export function drawAhead(
  context: FunctionContext,
  tracker: PressureTracker,
  kinds: Kinds,
  block: Block,
  stalls: number,
  limits: readonly number[],
  undoSteps: (() => void)[],
): number {
  const { target } = context;
  const table = context.get(functionTable);
  const costs = context.get(costModel);
  const frequencies = context.get(blockFrequencies);
  const [next, other] = block.successors
    .filter((each) => each.predecessors.length === 1 && !isLandingPad(each))
    .sort((a, b) => frequencies[b.index] - frequencies[a.index] || b.index - a.index);
  // An earlier block may have been retimed, and would take its instructions back if it were restored.
  if (!next || next.index <= block.index || frequencies[next.index] < LEAST_LIKELIHOOD * frequencies[block.index])
    return 0;
  const instrs = next.instructions();
  if (instrs.some((instr) => target.effectOrder?.directsOrder(instr))) return 0;
  const end = firstTerminator(target, block);
  let branching = 0;
  for (let instr = end; instr; instr = instr.next) branching |= table.traits[instr.id];
  if (branching & (Trait.Wakes | Trait.WholeWave)) return 0;

  const twins = other ? constantsByWeb(table, other) : new Map<number, Instruction>();
  const pressures = pressuresIn(tracker, next, limits.length);
  const atEnd = pressuresIn(tracker, block, limits.length);
  const room = target.banks.map(({ index, masked }) => (masked ? limits[index] - atEnd[index] : 0));
  let left = branching & Trait.ChangesMask ? 0 : stalls;
  let hasSpilled = false;
  let count = 0;
  let position = pressures.length;
  for (const instr of instrs) {
    position -= limits.length;
    for (let bank = 0; bank < room.length; bank++)
      room[bank] = Math.min(room[bank], limits[bank] - pressures[position + bank]);
    const traits = table.traits[instr.id];
    if (traits & (Trait.Phi | Trait.Debug)) continue;
    const kind = kinds.of(instr);
    if (kind === Kind.Boundary || traits & Trait.WritesReserved) break;
    const access = target.slotAccessOf(instr);
    hasSpilled ||= access !== undefined && access.kind !== "reload";
    if (traits & (Trait.Alias | Trait.Fixed | Trait.Tied)) continue;
    const web = twins.size > 0 ? webOf(table, instr) : -1;
    const twin = twins.get(web);
    const hasTwin = twin !== undefined && isSameConstant(instr, twin);
    const isWanted = access ? !hasSpilled : kind === Kind.Pure && (hasTwin || left > 0) && target.isRecomputable(instr);
    if (!isWanted || !takeRoom(table, instr, end, room)) continue;
    const place = instr.next;
    undoSteps.push(() => next.insert(instr, place));
    block.insert(instr, end);
    count++;
    left -= costs.timingOf(instr).issue;
    if (hasTwin && twins.delete(web)) replaceTwin(table, twin, instr, undoSteps);
  }
  return count;
}

/** The pressure of each bank at the block's end, and then before each instruction, last to first. */
function pressuresIn(tracker: PressureTracker, block: Block, banks: number): number[] {
  const pressures: number[] = [];
  tracker.walkBackwards(block, (_, live) => {
    for (let bank = 0; bank < banks; bank++) pressures.push(live[bank]);
  });
  return pressures;
}

/** Takes the room for an instruction's one result, if there is enough and its inputs are there before `end`. */
function takeRoom(table: FunctionTable, instr: Instruction, end: Instruction | undefined, room: number[]): boolean {
  const { rows, lanes, firstRows, endRows } = table;
  const result = firstRows[instr.id];
  if (result === endRows[instr.id] || rows.flags[result] !== OperandFlag.Def) return false;
  for (let row = result + 1; row < endRows[instr.id]; row++) {
    const input = lanes.definitions[rows.registers[row]];
    if (rows.flags[row] !== 0 || input?.block === instr.block) return false;
    if (end && input?.block === end.block && !input?.comesBefore(end)) return false;
  }
  const bank = lanes.banks[rows.lanes[result]];
  if (room[bank] < rows.widths[result]) return false;
  room[bank] -= rows.widths[result];
  return true;
}

/**
 * For a constant that only a PHI reads, that PHI's other value, or else -1. A loop's starting value, and the one for the
 * path that skips the loop, both meet the loop's result, and so will share a register.
 */
function webOf({ rows, lanes, traits, firstRows, endRows }: FunctionTable, { id }: Instruction): number {
  if (endRows[id] - firstRows[id] !== 1 || rows.flags[firstRows[id]] !== OperandFlag.Def) return -1;
  let use = -1;
  for (let row = rows.heads[rows.registers[firstRows[id]]]; row >= 0; row = rows.next[row]) {
    if (row === firstRows[id] || traits[rows.owners[row]] & Trait.Debug) continue;
    if (use >= 0) return -1;
    use = row;
  }
  const phi = rows.owners[use];
  if (use < 0 || !(traits[phi] & Trait.Phi) || endRows[phi] - firstRows[phi] !== 3) return -1;
  return lanes.values[rows.lanes[use === endRows[phi] - 1 ? use - 1 : use + 1]];
}

/** The constants of a block that does nothing else with its registers, so that they add no pressure by coming earlier. */
function constantsByWeb(table: FunctionTable, block: Block): Map<number, Instruction> {
  const { traits, firstRows, endRows } = table;
  const constants = new Map<number, Instruction>();
  for (let instr = block.first; instr; instr = instr.next) {
    if (traits[instr.id] & (Trait.ChangesMask | Trait.WritesReserved)) break;
    const web = webOf(table, instr);
    if (web >= 0) constants.set(web, instr);
    else if (!(traits[instr.id] & (Trait.Debug | Trait.Alias)) && endRows[instr.id] > firstRows[instr.id] + 1) break;
  }
  return constants;
}

function isSameConstant(one: Instruction, other: Instruction): boolean {
  const spell = ({ operands }: Instruction): string =>
    operands.map((operand) => (operand.kind === "virtual" ? operand.register.className : operand)).join();
  return one.opcodeId === other.opcodeId && spell(one) === spell(other);
}

function replaceTwin(table: FunctionTable, twin: Instruction, kept: Instruction, undoSteps: (() => void)[]): void {
  const [[lost], [result]] = [twin.operands, kept.operands];
  if (lost.kind !== "virtual" || result.kind !== "virtual") return;
  const { block, next } = twin;
  const uses = table.usesOf(lost.register).map(({ operand }) => operand);
  for (const use of uses) use.register = result.register;
  twin.remove();
  undoSteps.push(() => {
    block?.insert(twin, next);
    for (const use of uses) use.register = lost.register;
  });
}
