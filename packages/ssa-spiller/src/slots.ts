import {
  blockOrder,
  FunctionError,
  mayResume,
  type RegClass,
  type StackObject,
  type Target,
  type VirtualRegister,
  zeros,
} from "@ssara/mir-ir/internal";
import type { Job } from "./job.js";
import { tryPart } from "./parts.js";
import type { Place } from "./stores.js";

/** Alignments repeat, so the first few registers of a class tell whether it has one. */
const STARTS_COMPARED = 4;

/** The stores, or the reloads, at one place. */
export interface Site {
  readonly place: Place;
  /** By web, its value there. */
  readonly values: Map<number, number>;
}

/** Where runs of one class are kept, one after another. */
export interface Slot {
  readonly regClass: RegClass;
  /** How often it is stored and loaded. */
  traffic: number;
  /** A stack object, or for each lane a spare register of the overflow bank. */
  home: StackObject | VirtualRegister[];
}

/** Webs with consecutive numbers that are always stored and reloaded together, and so move as one register. */
export interface Run {
  readonly first: number;
  readonly sites: readonly Site[];
  slot: Slot;
}

/** Joins the accessed webs into runs, and gives each a slot. The result has each run under its first web. */
export function formRuns(job: Job, sites: readonly Site[], needsStack: ReadonlySet<number>): Map<number, Run> {
  const { context, model } = job;
  const { owners } = model.lanes;
  const byWeb = new Map<number, Site[]>();
  for (const site of sites)
    for (const web of site.values.keys()) if (!byWeb.get(web)?.push(site)) byWeb.set(web, [site]);
  const runs = new Map<number, Run>();
  let end = 0;
  for (const [first, own] of [...byWeb].sort(([a], [b]) => a - b)) {
    if (first < end) continue;
    const follows = (web: number): boolean =>
      owners[web] === owners[first] &&
      byWeb.get(web)?.length === own.length &&
      own.every(({ values }) => values.has(web));
    for (end = first + 1; follows(end); ) end++;
    let regClass = classFor(job, own, first, end - first);
    while (!regClass && end > first + 1) regClass = classFor(job, own, first, --end - first);
    if (!regClass) throw new FunctionError(context.fn, `${model.lanes.nameOf(first)} cannot be spilled`);
    runs.set(first, { first, sites: own, slot: { regClass, traffic: 0, home: [] } });
  }
  shareSlots(job, [...runs.values()]);
  placeSlots(job, runs, needsStack);
  return runs;
}

/** Whether the values of some webs at a site are consecutive lanes of one register. */
export function areAdjacent({ model }: Job, { values }: Site, first: number, count: number): boolean {
  const { owners } = model.lanes;
  const lowest = values.get(first) as number;
  for (let at = 1; at < count; at++)
    if (values.get(first + at) !== lowest + at || owners[lowest + at] !== owners[lowest]) return false;
  return true;
}

function classFor(job: Job, sites: readonly Site[], first: number, count: number): RegClass | undefined {
  const { context, model, capacity, widestAccess } = job;
  const { lanes } = model;
  const classes = new Set<RegClass>();
  for (const site of sites) {
    const isAdjacent = areAdjacent(job, site, first, count);
    // Scattered values go through a tuple like the web's own, if that makes one access of several.
    if (!isAdjacent && widestAccess <= capacity.bank.unitsPerRegister) return undefined;
    const value = isAdjacent ? (site.values.get(first) as number) : first;
    const operand = tryPart(context, lanes, value, count);
    const whole = lanes.classOf(lanes.registerOf(value));
    const own = operand?.subreg && count > 1 ? context.target.subregClass(whole, operand.subreg) : whole;
    if (!operand || !own) return undefined;
    classes.add(own);
  }
  return slotClassOf(context.target, [...classes], count);
}

/** The class in which to store `count` lanes that are in registers of the given classes, if one suits them all. */
export function slotClassOf(target: Target, classes: readonly RegClass[], count: number): RegClass | undefined {
  const plain = target.plainClass(classes[0].bank, count);
  if (count === 1) return target.carriers?.slotClassFor(classes) ?? plain;
  // A part takes its class from its register, and so may be less aligned than a spill must be.
  const fits = ({ firstUnits }: RegClass): boolean =>
    firstUnits.slice(0, STARTS_COMPARED).every((unit) => plain?.firstUnits.includes(unit));
  return classes.every(fits) ? plain : undefined;
}

/** A slot is live at most where its values are, so each run holds its slot from their first step to their last. */
function shareSlots({ context, model, webs }: Job, runs: readonly Run[]): void {
  // After a `longjmp`, code goes on from the `setjmp` and reads slots that look dead on the way to the jump.
  if (runs.length < 2 || mayResume(context.fn)) return;
  const { uses, defs, ends, ended, lanes, widths } = model.steps;
  const runOf = zeros(model.lanes.count).fill(-1);
  for (const [at, { first, slot }] of runs.entries()) runOf.fill(at, first, first + slot.regClass.lanes);
  const [starts, stops] = [zeros(runs.length).fill(-1), zeros(runs.length)];
  const touch = (value: number, time: number): void => {
    const at = runOf[webs.of(value)];
    if (at >= 0 && starts[at] < 0) starts[at] = time;
    if (at >= 0) stops[at] = time;
  };
  for (const block of context.get(blockOrder).blocks) {
    const [first, last] = [model.firstStepOf(block), model.lastStepOf(block)];
    for (const value of model.liveness.liveIn(block)) touch(value, first - 1);
    for (const { value } of model.mergesOf(block)) touch(value, first - 1);
    for (let step = first; step <= last; step++) {
      for (let def = defs[step]; def < uses[step + 1]; def++)
        for (let lane = 0; lane < widths[def]; lane++) touch(lanes[def] + lane, step);
      for (let at = ends[step]; at < ends[step + 1]; at++) touch(ended[at], step);
    }
    for (const value of model.liveness.liveOut(block)) touch(value, last);
  }
  const events = runs.flatMap((run, at) => [
    { run, time: 2 * starts[at] },
    { run, time: 2 * stops[at] + 1 },
  ]);
  const free = new Map<RegClass, Slot[]>();
  for (const { run, time } of events.sort((a, b) => a.time - b.time)) {
    const { regClass } = run.slot;
    if (time % 2 === 0) run.slot = free.get(regClass)?.pop() ?? run.slot;
    else if (!free.get(regClass)?.push(run.slot)) free.set(regClass, [run.slot]);
  }
}

/** The busiest slots get the spare registers of the overflow bank, and the others go on the stack. */
function placeSlots(job: Job, runs: ReadonlyMap<number, Run>, needsStack: ReadonlySet<number>): void {
  const { context, model, capacity, frequencies } = job;
  const { fn, target } = context;
  const [slots, onStack] = [new Set<Slot>(), new Set<Slot>()];
  for (const { first, sites, slot } of runs.values()) {
    for (const { place } of sites) slot.traffic += frequencies[place.block.index];
    slots.add(slot);
    if (needsStack.has(first)) onStack.add(slot);
  }
  const overflow = target.banks.find(({ name }) => name === capacity.bank.overflow);
  const spareClass = overflow && target.plainClass(overflow, capacity.bank.unitBits / overflow.unitBits);
  const room = spareClass && model.capacity(overflow, target.budget(overflow).units);
  let spare = room?.size ? room.size - model.peaks(room).reduce((a, b) => Math.max(a, b), 0) : 0;
  for (const slot of [...slots].sort((a, b) => b.traffic - a.traffic)) {
    const { lanes } = slot.regClass;
    if (spareClass && !onStack.has(slot) && lanes * spareClass.lanes <= spare) {
      spare -= lanes * spareClass.lanes;
      slot.home = Array.from({ length: lanes }, () => fn.createRegister(spareClass.name));
    } else slot.home = target.createSlot(slot.regClass);
  }
}
