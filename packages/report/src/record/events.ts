import { type Block, blockFrequencies, type FunctionContext, type Instruction, type Remark } from "@ssara/mir-ir";
import type { Listing } from "../listing.js";
import type { EventTotal, Place, ReportEvent } from "../model.js";
import { blockAt } from "../queries.js";
import { briefly, type Snapshot } from "./snapshot.js";

export type Explanation = Omit<Remark, "instr">;

const KINDS: readonly ReportEvent["kind"][] = ["spill", "reload", "recompute", "move"];

export function placeOf(listing: Omit<Listing, "occupied">, row: number): Place {
  const source = listing.sources[listing.sourceOf[row]]?.location;
  return { block: blockAt(listing, row).number, line: listing.lines[row], source, row };
}

/** The added instructions that are still in the code, each placed beside one of the input that stayed where it was. */
export function eventsOf(
  context: FunctionContext,
  { listing, rows }: Snapshot,
  explanations: ReadonlyMap<Instruction, Explanation>,
): ReportEvent[] {
  const { fn, target } = context;
  const frequencies = context.get(blockFrequencies);
  const listed = new Map(listing.blocks.map((block) => [block.number, block]));
  const topOf = (block: Block): number => {
    // A block that a pass made lies on an edge.
    const before = listed.get(block.predecessors[0]?.number);
    return listed.get(block.number)?.start ?? (before ? before.end - 1 : 0);
  };
  const events: ReportEvent[] = [];
  for (const block of fn.blocks) {
    let waiting: [Instruction, Explanation][] = [];
    const add = (instr: Instruction, explanation: Explanation, row: number): void => {
      const weight = frequencies[block.index];
      const at = placeOf(listing, row);
      events.push({ ...explanation, ...sizeOf(context, instr), weight, at, instruction: briefly(instr) });
    };
    let latest = topOf(block);
    for (let instr = block.first; instr; instr = instr.next) {
      const row = rows.get(instr);
      const access = row === undefined ? target.slotAccessOf(instr) : undefined;
      const explanation = explanations.get(instr) ?? (access && { kind: access.kind, value: "", reason: "" });
      // A store belongs to the instruction before it, and all else prepares for the one after.
      if (explanation?.kind === "spill") add(instr, explanation, latest);
      else if (explanation) waiting.push([instr, explanation]);
      else if (row !== undefined) {
        latest = row;
        for (const [added, why] of waiting) add(added, why, row);
        waiting = [];
      }
    }
    for (const [added, why] of waiting) add(added, why, latest);
  }
  return events.sort((a, b) => a.at.row - b.at.row);
}

function sizeOf({ target }: FunctionContext, instr: Instruction): Pick<ReportEvent, "bank" | "registers"> {
  const operand = target.slotAccessOf(instr)?.register ?? instr.operands[0];
  const units = (operand?.kind === "physical" && target.registerUnits(operand.name)) || [];
  const bank = target.banks.find(
    ({ firstUnit, unitCount }) => units[0] >= firstUnit && units[0] < firstUnit + unitCount,
  );
  return { bank: bank?.name ?? "", registers: units.length / (bank?.unitsPerRegister ?? 1) };
}

export function totalsOf(events: readonly ReportEvent[]): EventTotal[] {
  const banks = [...new Set(events.map(({ bank }) => bank))].sort();
  return KINDS.flatMap((kind) =>
    banks.flatMap((bank) => {
      const own = events.filter((event) => event.kind === kind && event.bank === bank);
      const cost = own.reduce((sum, { registers, weight }) => sum + registers * weight, 0);
      return own.length > 0 ? [{ kind, bank, count: own.length, cost }] : [];
    }),
  );
}
