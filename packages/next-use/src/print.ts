import {
  type Block,
  type FunctionContext,
  type Instruction,
  laneRangesOf,
  laneTable,
  MirError,
  printInstruction,
  type VirtualRegister,
} from "@ssara/mir-ir";
import { nextUse } from "./next-use.js";

/** The listing grows with instructions times live registers, and a JavaScript string holds about 2²⁹ characters. */
const LONGEST_LISTING = 2 ** 28;

/**
 * Lists the distances before every instruction and at every block's end, as `ssara next-use` does.
 *
 * @throws `MirError` if the listing would pass 256 MiB.
 */
export function printNextUse(context: FunctionContext): string {
  const { fn } = context;
  const distances = context.get(nextUse);
  const parts = [`=== NextUseAnalysis Results for ${fn.name} ===\n`];
  let length = 0;
  for (const block of fn.blocks) {
    // Walking upwards, a register can only come alive at an instruction that names it.
    const live = new Set(distances.liveAt(block).map(({ register }) => register));
    const atEnd = describe(context, block, live, "") || "    (no registers live at block end)\n";
    const entries = [`  Block End Distances:\n${atEnd}`];
    for (let instr = block.last; instr; instr = instr.previous) {
      for (const operand of instr.operands) if (operand.kind === "virtual") live.add(operand.register);
      const listing = describe(context, instr, live, " instructions") || "    (no register uses)\n";
      entries.push(`  Instr: ${printInstruction(instr)}\n  Next-use distances:\n${listing}`);
      length += listing.length;
      if (length > LONGEST_LISTING) throw new MirError(`in ${fn.name}: the list of next uses would pass 256 MiB`);
    }
    parts.push(`\n--- MBB_${block.number} ---\n${entries.reverse().join("")}`);
  }
  return `${parts.join("")}\n=== End NextUseAnalysis Results ===\n`;
}

/** One line for each run of lanes at one distance. Takes the registers that are dead out of `live`. */
function describe(
  context: FunctionContext,
  place: Instruction | Block,
  live: Set<VirtualRegister>,
  unit: string,
): string {
  const distances = context.get(nextUse);
  const lines: string[] = [];
  for (const register of [...live].sort(byName)) {
    const uses = distances.subregisterUses(place, register);
    if (uses.length === 0) live.delete(register);
    const runs = uses.flatMap((use) => laneRangesOf(use.lanes).map((range) => ({ ...range, distance: use.distance })));
    for (const { first, count, distance } of runs.sort((a, b) => a.first - b.first)) {
      for (const name of namesOf(context, register, first, count)) lines.push(`    ${name} -> ${distance}${unit}\n`);
    }
  }
  return lines.join("");
}

/** The widest subregisters that cover a run of lanes, as not every run has an index. */
function namesOf(context: FunctionContext, register: VirtualRegister, from: number, length: number): string[] {
  const lanes = context.get(laneTable);
  if (length === lanes.sizeOf(register)) return [`%${register.name}`];
  const names: string[] = [];
  for (let first = from, count = length; count > 0; first += count, count = from + length - first) {
    while (count > 1 && !context.target.subregIndex(lanes.classOf(register), { first, count })) count--;
    names.push(lanes.nameOf(lanes.baseOf(register) + first, count));
  }
  return names;
}

/** Numbered registers in the order of their numbers. */
function byName(a: VirtualRegister, b: VirtualRegister): number {
  return a.name.length - b.name.length || (a.name < b.name ? -1 : 1);
}
