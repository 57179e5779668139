import {
  type Bank,
  type DemandModel,
  type FunctionContext,
  type Instruction,
  OperandFlag,
  Role,
  type StackObject,
  VirtualOperand,
} from "@ssara/mir-ir/internal";

/** The uses of a step that may be slots, and how many of them at once. */
export interface Foldable {
  readonly uses: readonly number[];
  readonly most: number;
}

/** Only a use of one lane is folded, since a slot is sure to hold no more. */
export function foldableIn(
  { fn, target }: FunctionContext,
  { steps }: DemandModel,
  step: number,
  bank: Bank,
): Foldable | undefined {
  const id = steps.firsts[step];
  const choices = id >= 0 && id === steps.lasts[step] ? target.slotOperands?.choicesIn(fn.code.instrAt(id)) : undefined;
  if (!choices) return undefined;
  const indices = new Set(choices.indices);
  const uses: number[] = [];
  for (let use = steps.uses[step]; use < steps.defs[step]; use++) {
    const isLane = steps.banks[use] === bank.index && steps.widths[use] === 1;
    if (isLane && steps.roles[use] & Role.Read && indices.has(steps.indices[use])) uses.push(use);
  }
  return { uses, most: choices.most };
}

/** Puts slots in place of an instruction's operands, by index. */
export function fold({ target }: FunctionContext, instr: Instruction, slots: ReadonlyMap<number, StackObject>): void {
  const folded = target.slotOperands?.fold(instr, slots);
  if (!folded || folded === instr) return;
  instr.block?.insert(folded, instr);
  instr.remove();
}

/**
 * A statepoint may update more pointers than its call leaves registers for. Each further one gets a slot of its own,
 * which the instruction updates in place.
 *
 *     %1 = STATEPOINT %0(tied)    =>    SPILL %0, %stack.0
 *                                       STATEPOINT %stack.0
 *                                       %1 = RELOAD %stack.0
 *
 * @returns Whether anything changed.
 */
export function foldSurplusTies(context: FunctionContext, model: DemandModel, bank: Bank): boolean {
  const { fn, target } = context;
  const { steps } = model;
  let changed = false;
  for (const block of target.slotOperands ? fn.blocks : []) {
    for (let step = model.firstStepOf(block), last = model.lastStepOf(block); step < last; step++) {
      const { clobbered, before, after } = steps.fixed[step];
      const mayTie = clobbered.length > 0 && steps.defs[step] < steps.uses[step + 1];
      const foldable = mayTie ? foldableIn(context, model, step, bank) : undefined;
      if (!foldable) continue;
      const instr = fn.code.instrAt(steps.firsts[step]);
      const lost = new Set([...clobbered, ...before, ...after]);
      const room = target.budget(bank).units.filter((unit) => !lost.has(unit)).length;
      const slots = new Map<number, StackObject>();
      for (const use of foldable.uses.filter((each) => steps.ties[each] >= 0).slice(room, room + foldable.most)) {
        const [{ register, subreg }, regClass, def] = [steps.operandAt(use), steps.classOf(use), steps.ties[use]];
        const slot = target.createSlot(regClass);
        slots.set(steps.indices[use], slot);
        block.insert(target.spill(new VirtualOperand(register, 0, subreg), regClass, slot), instr);
        const result = new VirtualOperand(steps.operandAt(def).register, OperandFlag.Def);
        if (!steps.endsAt(step, steps.lanes[def])) block.insert(target.reload(result, regClass, slot), instr.next);
        context.count(`${bank.name}-spills`);
      }
      if (slots.size > 0) fold(context, instr, slots);
      changed ||= slots.size > 0;
    }
  }
  return changed;
}
