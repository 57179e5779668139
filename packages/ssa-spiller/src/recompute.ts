import { functionTable, type Instruction } from "@ssara/mir-ir";
import type { Evictor } from "./evictor.js";
import type { Job, Reload } from "./job.js";
import type { Residents } from "./residents.js";

/**
 * Runs the definition again if its inputs are still in registers. It must write nothing but what is reloaded.
 *
 * @param liveIn - By value, the index of the block in which it is live now.
 */
export function tryRecomputing(
  job: Job,
  reload: Reload,
  all: readonly Reload[],
  residents: Residents,
  liveIn: Int32Array,
): void {
  const { context, model, capacity, names: lanes, recomputation } = job;
  const register = lanes.registerOf(reload.value);
  const definition = recomputation?.definitionOf(register);
  if (!definition || context.get(functionTable).infos[definition.id]?.mayLoad) return;
  const isReloaded = (value: number): boolean => all.some((other) => other.value === value);
  for (const operand of definition.operands) {
    if (operand.kind !== "virtual") continue;
    for (let lane = lanes.firstOf(operand), end = lane + lanes.widthOf(operand); lane < end; lane++) {
      if (lanes.values[lane] !== lane) return;
      const isAtHand =
        model.lanes.banks[lane] === capacity.bank.index
          ? residents.has(lane) && !isReloaded(lane)
          : liveIn[lane] === reload.block.index;
      if (operand.isDef ? !isReloaded(lane) : !isAtHand) return;
    }
  }
  // Its own operands may leave gaps that those of the step do not.
  const own = model.stepOf(definition);
  const others = residents.size - lanes.sizeOf(register);
  if (own && capacity.demand(own.number, others, () => true) > capacity.size) return;
  if (recomputation?.canPlace(definition, reload.block, reload.step.first)) reload.definition = definition;
}

/** Reloads on edges are settled only after their block was walked, so they recompute only what needs no input. */
export function recomputeConstants(
  { context, model, recomputation }: Job,
  evictor: Evictor,
  reloads: readonly Reload[],
): void {
  const { lanes } = model;
  const groups = new Map<string, Reload[]>();
  for (const reload of reloads) {
    if (reload.definition || !evictor.constantOf(reload.value)) continue;
    const key = `${reload.step.number} ${lanes.owners[reload.value]}`;
    groups.set(key, [...(groups.get(key) ?? []), reload]);
  }
  for (const group of groups.values()) {
    const [{ value, block, step }] = group;
    const definition = evictor.constantOf(value);
    if (!definition || group.length < lanes.sizeOf(lanes.registerOf(value))) continue;
    const fits = (form: Instruction): boolean => recomputation?.canPlace(form, block, step.first) ?? false;
    // Another way to write it may spare the flags that are live there.
    const form = fits(definition) ? definition : context.target.variantsOf?.(definition).find(fits);
    for (const reload of group) reload.definition = form;
  }
}
