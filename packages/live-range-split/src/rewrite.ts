import {
  Instruction,
  type LaneMask,
  laneMaskOf,
  laneRangesOf,
  OperandFlag,
  Operands,
  type RegClass,
  type Target,
  VirtualOperand,
  type VirtualRegister,
} from "@ssara/mir-ir";
import type { ValueNumber } from "./interval.js";
import type { LiveIntervals } from "./intervals.js";
import { type CopyStep, REMAINDER, type Step } from "./plan.js";
import { append, isReal, renameSite, type Site } from "./sites.js";

/** Carries out a plan. Returns the registers that now hold the parent's values. */
export function rewrite(
  intervals: LiveIntervals,
  parent: VirtualRegister,
  regClass: RegClass,
  steps: readonly Step[],
): VirtualRegister[] {
  const { context } = intervals;
  const pieces = new Map([[REMAINDER, parent]]);
  const registerOf = (piece: number): VirtualRegister => {
    const register = pieces.get(piece) ?? context.fn.createRegister(parent.className);
    pieces.set(piece, register);
    return register;
  };
  const sites = new Map<VirtualRegister, Site[]>([[parent, []]]);
  for (const step of steps) {
    if (step.site) {
      const register = registerOf(Math.max(step.piece, REMAINDER));
      renameSite(step.site, register);
      append(sites, register, step.site);
    } else if (step.isNeeded) {
      for (const instr of copiesFor(context.target, regClass, step, registerOf)) {
        step.block.insert(instr, step.at);
        context.remark?.({ kind: "move", instr, value: `%${parent.name}`, reason: "its live range is split here" });
        for (const operand of instr.operands) {
          if (operand.kind !== "virtual") continue;
          const reads = !operand.isDef || (operand.subreg !== undefined && !operand.has(OperandFlag.Undef));
          const site = { block: step.block, at: instr, operands: [operand], reads, writes: operand.isDef };
          append(sites, operand.register, site);
        }
      }
    }
  }
  return [...sites].flatMap(([register, own]) => {
    intervals.setSites(register, own);
    return separateComponents(intervals, register);
  });
}

/** Copies only the lanes that are needed, as a dead lane that is copied would take a register. */
function copiesFor(
  target: Target,
  regClass: RegClass,
  { to, from, lanes }: CopyStep,
  registerOf: (piece: number) => VirtualRegister,
): Instruction[] {
  if (lanes === 0n) return [new Instruction("IMPLICIT_DEF", [new VirtualOperand(registerOf(to), OperandFlag.Def)])];
  return coveringIndices(target, regClass, lanes).map((index, at) => {
    const flags = index && at === 0 ? OperandFlag.Def | OperandFlag.Undef : OperandFlag.Def;
    return target.copy(
      new VirtualOperand(registerOf(to), flags, index),
      new VirtualOperand(registerOf(from), 0, index),
    );
  });
}

/** The longest subregisters that cover the lanes, or only `undefined` for the whole register. */
function coveringIndices(target: Target, regClass: RegClass, lanes: LaneMask): (string | undefined)[] {
  const step = regClass.bank.unitsPerRegister;
  let rounded = 0n;
  for (let first = 0; first < regClass.lanes; first += step) {
    const register = laneMaskOf({ first, count: Math.min(step, regClass.lanes - first) });
    if (lanes & register) rounded |= register;
  }
  const indices: string[] = [];
  for (const run of laneRangesOf(rounded)) {
    if (run.count === regClass.lanes) return [undefined];
    for (let first = run.first, end = first + run.count; first < end; ) {
      let count = end - first;
      while (count > step && !target.subregIndex(regClass, { first, count })) count -= step;
      const index = target.subregIndex(regClass, { first, count });
      if (!index) return [undefined];
      indices.push(index);
      first += count;
    }
  }
  return indices;
}

/** Gives each connected component a register of its own, and sets the kill flags. */
function separateComponents(intervals: LiveIntervals, register: VirtualRegister): VirtualRegister[] {
  const interval = intervals.of(register);
  const owners = new Map<ValueNumber | undefined, VirtualRegister>();
  const registers = interval.components().map((values, at) => {
    const owner = at === 0 ? register : intervals.context.fn.createRegister(register.className);
    for (const value of values) owners.set(value, owner);
    return owner;
  });
  const lastReaders = new Set([...interval.parts.segments.values()].flat().map(({ end }) => end));
  const sites = new Map<VirtualRegister, Site[]>([[register, []]]);
  for (const site of intervals.sitesOf(register)) {
    const owner = owners.get(interval.parts.valueOfSite.get(site));
    if (!owner && site.at?.isDebug) {
      dropLocation(site.at, site.operands);
      continue;
    }
    renameSite(site, owner ?? register);
    append(sites, owner ?? register, site);
    // What an instruction also writes, as through a tie, is not killed.
    const kills = isReal(site) && !site.writes && site.at && !site.at.next?.bundled && lastReaders.has(site.at);
    const killer = kills ? site.operands.findLast((operand) => operand.isRead) : undefined;
    for (const operand of site.operands) operand.set(OperandFlag.Kill, operand === killer);
  }
  const isIntact = sites.get(register)?.length === intervals.sitesOf(register).length;
  if (!isIntact) for (const [owner, own] of sites) intervals.setSites(owner, own);
  return registers;
}

function dropLocation(debug: Instruction, locations: readonly VirtualOperand[]): void {
  debug.operands = debug.operands.map((operand) =>
    operand.kind === "virtual" && locations.includes(operand) ? Operands.text("$noreg") : operand,
  );
}
