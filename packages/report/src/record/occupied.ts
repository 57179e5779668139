import { type FunctionContext, Op, physicalLiveness } from "@ssara/mir-ir";
import type { Snapshot } from "./snapshot.js";

/**
 * By bank name and row, how many physical registers are live that far into the block in the allocated code. That need not
 * be at the row's own instruction: a load that is started early would show the few registers of its new place.
 */
export function occupiedRegisters(context: FunctionContext, { listing, rows }: Snapshot): Record<string, number[]> {
  const { fn, target } = context;
  const analysis = context.get(physicalLiveness);
  const bankOf = new Int8Array(target.unitCount).fill(-1);
  for (const { index, firstUnit, unitCount } of target.banks) bankOf.fill(index, firstUnit, firstUnit + unitCount);
  const series = target.banks.map(() => new Array<number>(listing.text.length).fill(-1));
  const listed = new Map(listing.blocks.map((block) => [block.number, block]));

  const isLive = new Uint8Array(target.unitCount);
  const counts = new Int32Array(target.banks.length);
  const set = (units: readonly number[], live: 0 | 1): void => {
    for (const unit of units) {
      if (bankOf[unit] >= 0) counts[bankOf[unit]] += live - isLive[unit];
      isLive[unit] = live;
    }
  };
  const record = (row: number | undefined): void => {
    if (row === undefined) return;
    for (const { index, unitsPerRegister } of target.banks)
      series[index][row] = Math.ceil(counts[index] / unitsPerRegister);
  };
  for (const block of fn.blocks) {
    const original = listed.get(block.number);
    if (!original) continue;
    const isOwn = (row = -1): boolean => row > original.start && row < original.end;
    const places = block
      .instructions()
      .map((instr) => rows.get(instr) ?? -1)
      .filter(isOwn)
      .sort((a, b) => a - b);
    isLive.fill(0);
    counts.fill(0);
    set(analysis.liveOut(block), 1);
    for (let instr = block.last; instr; instr = instr.previous) {
      if (instr.isDebug) continue;
      const operands = instr.opcodeId === Op.Bundle ? [] : instr.operands.filter((each) => each.kind === "physical");
      if (instr.opcodeId !== Op.Bundle) set(target.clobberedUnits(instr), 0);
      for (const { isDef, name } of operands) if (isDef) set(analysis.unitsOf(name), 0);
      for (const { isRead, name } of operands) if (isRead) set(analysis.unitsOf(name), 1);
      if (isOwn(rows.get(instr))) record(places.pop());
    }
    record(original.start);
  }
  // An instruction that is gone, such as a coalesced copy, shows the figure of the row before it.
  for (const figures of series)
    for (let row = 0; row < figures.length; row++) if (figures[row] < 0) figures[row] = figures[row - 1] ?? 0;
  return Object.fromEntries(target.banks.map(({ name, index }) => [name, series[index]]));
}
