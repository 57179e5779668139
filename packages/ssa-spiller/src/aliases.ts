import {
  type Bank,
  type Block,
  type DemandModel,
  type FunctionContext,
  Instruction,
  type LaneTable,
  type Operand,
  OperandFlag,
  Operands,
  type Step,
  splitDebugValue,
  VirtualOperand,
  type VirtualRegister,
} from "@ssara/mir-ir";
import { positionBefore } from "./job.js";
import { part } from "./parts.js";

/**
 * Makes every REG_SEQUENCE stand right before the one step that reads it, and name only the values read there. A
 * reload can then go ahead of it, and next-use distances see the real use.
 *
 * @returns Whether anything changed.
 */
export function localizeAliases(context: FunctionContext, model: DemandModel, bank: Bank): boolean {
  const { lanes } = model;
  const isAliased = (operand: Operand): operand is VirtualOperand => {
    if (operand.kind !== "virtual" || operand.isDef) return false;
    const definition = lanes.definitionOf(operand.register);
    return definition !== undefined && lanes.isAlias(definition) && lanes.classOf(operand.register).bank === bank;
  };
  const distant: [Block, Step, VirtualOperand[]][] = [];
  const phiInputs = new Map<Block, VirtualOperand[]>();
  for (const { operands } of context.fn.blocks.flatMap((block) => block.phis())) {
    operands.forEach((source, at) => {
      const input = operands[at - 1];
      if (source.kind === "block" && isAliased(input))
        phiInputs.set(source.block, [...(phiInputs.get(source.block) ?? []), input]);
    });
  }
  for (const block of context.fn.blocks) {
    for (const step of model.stepsOf(block)) {
      let operands = step.leavesBlock ? phiInputs.get(block) : undefined;
      for (let at = 0; at < step.uses.length; at++) {
        if (isAliased(step.uses[at].operand)) operands = [...(operands ?? []), step.uses[at].operand];
      }
      if (!operands) continue;
      for (const register of new Set(operands.map((operand) => operand.register))) {
        const group = operands.filter((operand) => operand.register === register);
        const alias = lanes.definitionOf(register);
        const start = positionBefore(model, block, step);
        const isNear = start !== undefined && alias?.block === block && !alias.comesBefore(start);
        const isExact =
          alias?.opcode === "REG_SEQUENCE" && !alias.operands.some(isAliased) && unreadLanes(lanes, group).length === 0;
        if (!isNear || !isExact) distant.push([block, step, group]);
      }
    }
  }
  for (const [block, step, group] of distant) rebuild(context, lanes, group, block, step);
  const removed = removeUnusedAliases(context, lanes);
  return removed || distant.length > 0;
}

/** The lanes of the operands' register that hold a value and that none of them reads. */
function unreadLanes(lanes: LaneTable, operands: readonly VirtualOperand[]): number[] {
  const { register } = operands[0];
  const unread: number[] = [];
  for (let lane = lanes.baseOf(register), end = lane + lanes.sizeOf(register); lane < end; lane++) {
    const reads = (operand: VirtualOperand): boolean =>
      operand.isRead && lane >= lanes.firstOf(operand) && lane < lanes.firstOf(operand) + lanes.widthOf(operand);
    if (lanes.values[lane] >= 0 && !operands.some(reads)) unread.push(lane);
  }
  return unread;
}

function rebuild(
  context: FunctionContext,
  lanes: LaneTable,
  operands: readonly VirtualOperand[],
  block: Block,
  step: Step,
): void {
  const { register } = operands[0];
  const regClass = lanes.classOf(register);
  const unread = unreadLanes(lanes, operands);
  const tuple = context.fn.createRegister(register.className);
  const inputs: Operand[] = [];
  for (let first = 0, lane = lanes.baseOf(register); first < regClass.lanes; first++, lane++) {
    if (lanes.values[lane] < 0 || unread.includes(lane)) continue;
    // A register of one lane can only have been built from a narrower one, under the index that it had.
    const index = context.target.subregIndex(regClass, { first, count: 1 });
    const original = lanes.definitionOf(register)?.operands.at(-1);
    inputs.push(
      part(context, lanes, lanes.values[lane], 1),
      index || !original ? Operands.text(`%subreg.${index}`) : original,
    );
  }
  if (inputs.length > 0)
    block.insert(new Instruction("REG_SEQUENCE", [new VirtualOperand(tuple, OperandFlag.Def), ...inputs]), step.first);
  for (const operand of operands) {
    operand.register = tuple;
    if (inputs.length === 0) operand.set(OperandFlag.Undef, true);
  }
}

/** An unused alias would still count as a use of its inputs. Returns whether there was one. */
export function removeUnusedAliases({ fn }: FunctionContext, lanes: LaneTable): boolean {
  const uses = new Int32Array(fn.registers.length);
  const aliases: Instruction[] = [];
  const debugInstrs: Instruction[] = [];
  const countUses = ({ operands }: Instruction, amount: number): void => {
    for (let at = 0; at < operands.length; at++) {
      const operand = operands[at];
      if (operand.kind === "virtual" && !operand.isDef) uses[operand.register.id] += amount;
    }
  };
  for (const block of fn.blocks) {
    for (let instr = block.first; instr; instr = instr.next) {
      if (instr.isDebug) debugInstrs.push(instr);
      else countUses(instr, 1);
      if (lanes.isAlias(instr)) aliases.push(instr);
    }
  }
  const removed = new Set<VirtualRegister>();
  for (let alias = aliases.pop(); alias; alias = aliases.pop()) {
    const [result, ...inputs] = alias.operands;
    if (result.kind !== "virtual" || uses[result.register.id] > 0 || !alias.block) continue;
    removed.add(result.register);
    alias.remove();
    countUses(alias, -1);
    for (const input of inputs) {
      const definition = input.kind === "virtual" ? lanes.definitionOf(input.register) : undefined;
      if (definition && lanes.isAlias(definition)) aliases.push(definition);
    }
  }
  for (const instr of debugInstrs) {
    const isGone = (operand: Operand): boolean => operand.kind === "virtual" && removed.has(operand.register);
    for (const operand of instr.operands.filter(isGone)) splitDebugValue(instr, operand, [], 0);
  }
  return removed.size > 0;
}
