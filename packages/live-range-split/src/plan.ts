/**
 * Works out, before anything is changed, which register each site will name and what each copy must carry.
 *
 * At any place the value is in the remainder, in at most one opened interval, or in both. A forward flow finds which.
 * Each read takes its own region's register if that has the value, and the other one if not: this is what keeps both
 * alive out of a critical predecessor. A backward flow then finds the lanes that each copy has to deliver.
 */
import {
  type Block,
  type Instruction,
  type LaneMask,
  laneMaskOf,
  OperandFlag,
  type RegClass,
  type Target,
  type VirtualOperand,
} from "@ssara/mir-ir";
import { type FlowNode, solve } from "./flow.js";
import type { Site } from "./sites.js";

/** Pieces are numbered: this is what no opened interval takes, and those count from 1. */
export const REMAINDER = 0;
/** No piece has the value. */
export const NOWHERE = -1;
/** There is no value yet, so any piece will do. */
const ANYWHERE = -2;
/** Beside the lanes: a partial write needs some definition before it, even if none of its lanes is wanted. */
const DEFINEDNESS = 1n << 64n;

/** A site, with the piece that it is meant for and the one that it gets. */
export interface SiteStep {
  readonly site: Site;
  readonly wanted: number;
  piece: number;
}

/** A copy that was asked for. */
export interface CopyStep {
  readonly site?: undefined;
  readonly block: Block;
  readonly at: Instruction | undefined;
  readonly to: number;
  from: number;
  /** Whether anything reads what it writes. */
  isNeeded: boolean;
  /** The lanes that are read later and may have a value. */
  lanes: LaneMask;
}

export type Step = SiteStep | CopyStep;

/** Who has the current value: the remainder, and one opened interval. */
type Holders = readonly [inRemainder: boolean, opened: number];
/** The lanes that are read later: of the remainder, and of the opened interval that holds the value. */
type Needs = readonly [remainder: LaneMask, opened: LaneMask];

/** Fills in the steps. */
export function plan(target: Target, regClass: RegClass, graph: readonly FlowNode<Step>[]): void {
  const all = laneMaskOf({ first: 0, count: regClass.lanes });
  const lanesOf = ({ subreg }: VirtualOperand): LaneMask => {
    const range = subreg && target.subregLanes(regClass, subreg);
    return range ? laneMaskOf(range) : all;
  };
  solve<Step, Holders>(graph, {
    direction: "forward",
    initial: [true, ANYWHERE],
    meet: (a, b) => [a[0] && b[0], a[1] === ANYWHERE ? b[1] : b[1] === ANYWHERE || a[1] === b[1] ? a[1] : NOWHERE],
    equals: (a, b) => a[0] === b[0] && a[1] === b[1],
    transfer: choosePiece,
  });
  solve<Step, Needs>(graph, {
    direction: "backward",
    initial: [0n, 0n],
    meet: (a, b) => [a[0] | b[0], a[1] | b[1]],
    equals: (a, b) => a[0] === b[0] && a[1] === b[1],
    transfer: (needs, step) => findNeeds(needs, step, lanesOf),
  });

  // llc rejects a copy that reads only lanes which no path defines.
  const defined = new Map<CopyStep, LaneMask>();
  solve<Step, LaneMask>(graph, {
    direction: "forward",
    initial: 0n,
    meet: (a, b) => a | b,
    equals: (a, b) => a === b,
    transfer(before, step) {
      if (!step.site) defined.set(step, before);
      if (!step.site?.writes) return before;
      const written = step.site.operands.filter(({ isDef }) => isDef);
      return written.reduce((lanes, operand) => lanes | lanesOf(operand), keepsLanes(step.site) ? before : 0n);
    },
  });
  for (const [step, lanes] of defined) step.lanes &= lanes;
}

function choosePiece(holders: Holders, step: Step): Holders {
  const [inRemainder, opened] = holders;
  if (!step.site) {
    const other = opened > REMAINDER ? opened : NOWHERE;
    if (step.to === REMAINDER) step.from = other === NOWHERE && inRemainder ? REMAINDER : other;
    else step.from = inRemainder ? REMAINDER : other;
    return step.to === REMAINDER ? [true, opened] : [inRemainder, step.to];
  }
  const { site, wanted } = step;
  const isAtHand = wanted === REMAINDER ? inRemainder : opened === wanted || opened === ANYWHERE;
  if (site.writes) {
    step.piece = isAtHand || !site.reads ? wanted : NOWHERE;
    return wanted === REMAINDER ? [true, NOWHERE] : [false, wanted];
  }
  step.piece = isAtHand ? wanted : inRemainder ? REMAINDER : opened;
  return holders;
}

function findNeeds(after: Needs, step: Step, lanesOf: (operand: VirtualOperand) => LaneMask): Needs {
  const needs: [LaneMask, LaneMask] = [after[0], after[1]];
  const slotOf = (piece: number): number => (piece === REMAINDER ? 0 : 1);
  if (!step.site) {
    step.lanes = needs[slotOf(step.to)];
    step.isNeeded = step.lanes !== 0n && step.from !== step.to;
    needs[slotOf(step.to)] = 0n;
    needs[slotOf(step.from)] |= step.lanes;
    return needs;
  }
  const { site, piece } = step;
  let lanes = needs[slotOf(piece)];
  if (site.writes && !keepsLanes(site)) lanes = 0n;
  for (const operand of site.operands) if (operand.isDef) lanes &= ~lanesOf(operand);
  if (site.reads) {
    lanes |= DEFINEDNESS;
    for (const operand of site.operands) {
      if (operand.isRead && !operand.has(OperandFlag.Internal)) lanes |= lanesOf(operand);
    }
  }
  needs[slotOf(piece)] = lanes;
  return needs;
}

/** Whether the lanes that a site does not write keep their values. */
function keepsLanes({ reads, operands }: Site): boolean {
  return reads && operands.every((operand) => !operand.isDef || (operand.subreg && !operand.has(OperandFlag.Undef)));
}
