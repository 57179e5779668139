import { functionTable, type Instruction } from "@ssara/mir-ir/internal";
import { instrOrEnd, isInBank, type Job, ON_EDGE, type Reload } from "./job.js";
import type { Residents } from "./residents.js";

/** The instruction that gives a value from nothing, wherever it may stand. */
export function constantOf({ model, recomputation }: Job, value: number): Instruction | undefined {
  const definition = recomputation?.definitionOf(model.lanes.registerOf(value));
  return definition?.operands.some((operand) => operand.kind === "virtual" && !operand.isDef) ? undefined : definition;
}

/**
 * Runs the definition again if its inputs are still in registers. It must write nothing but what is reloaded.
 *
 * @param all - The reloads for the same step.
 * @param liveIn - By value, the index of the block in which it is live now.
 */
export function tryRecomputing(
  job: Job,
  reload: Reload,
  all: readonly Reload[],
  residents: Residents,
  liveIn: Int32Array,
): void {
  const { context, model, capacity, names: lanes, recomputation, hasLeft } = job;
  const register = lanes.registerOf(reload.value);
  const definition = recomputation?.definitionOf(register);
  if (!definition || context.get(functionTable).infos[definition.id]?.mayLoad) return;
  const isReloaded = (value: number): boolean => all.some((other) => other.value === value);
  for (const operand of definition.operands) {
    if (operand.kind !== "virtual") continue;
    for (let lane = lanes.firstOf(operand), end = lane + lanes.widthOf(operand); lane < end; lane++) {
      if (lanes.values[lane] !== lane) return;
      // A later bank has yet to decide what it keeps.
      const isAtHand = isInBank(job, lane)
        ? residents.has(lane) && !isReloaded(lane)
        : liveIn[lane] === reload.block.index && !hasLeft[lane] && lanes.banks[lane] < capacity.bank.index;
      if (operand.isDef ? !isReloaded(lane) : !isAtHand) return;
    }
  }
  // Its own operands may leave gaps that those of the step do not.
  const own = model.steps.byInstruction[definition.id];
  if (own && capacity.demand(own, residents.size - lanes.sizeOf(register), () => true) > capacity.size) return;
  if (canPlace(job, definition, reload)) reload.definition = definition;
}

/** Reloads on edges are settled only after their block was walked, so they recompute only what needs no input. */
export function recomputeConstants(job: Job, reloads: readonly Reload[]): void {
  const { context, model } = job;
  const { lanes } = model;
  const groups = new Map<string, Reload[]>();
  for (const reload of reloads) {
    const { definition, value, step, block, successor } = reload;
    if (definition || !constantOf(job, value)) continue;
    const key = `${step === ON_EDGE ? `${block.index}-${successor?.index}` : step} ${lanes.owners[value]}`;
    if (!groups.get(key)?.push(reload)) groups.set(key, [reload]);
  }
  for (const group of groups.values()) {
    const [{ value }] = group;
    const definition = constantOf(job, value);
    if (!definition || group.length < lanes.sizeOf(lanes.registerOf(value))) continue;
    const fits = (form: Instruction): boolean => canPlace(job, form, group[0]);
    // Another way to write it may spare the flags that are live there.
    const form = fits(definition) ? definition : context.target.variantsOf?.(definition).find(fits);
    for (const reload of group) reload.definition = form;
  }
}

function canPlace({ context, model, recomputation }: Job, form: Instruction, reload: Reload): boolean {
  const { block, step, successor = block } = reload;
  if (step === ON_EDGE) return recomputation?.canPlace(form, successor, successor.firstNonPhi()) ?? false;
  return recomputation?.canPlace(form, block, instrOrEnd(context, model.steps.firsts[step])) ?? false;
}
