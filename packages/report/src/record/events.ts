import {
  type Block,
  blockFrequencies,
  type FunctionContext,
  type Instruction,
  type Operand,
  type Remark,
} from "@ssara/mir-ir";
import type { ListedValue } from "../listing.js";
import type { EventTotal, ReportEvent } from "../model.js";
import { MEMORY } from "../phrases.js";
import { blockAt, firstWhere, isLiveAt, placeOf } from "../queries.js";
import { rounded } from "./cycles.js";
import { Readers } from "./readers.js";
import { type Circumstances, Reasons } from "./reasons.js";
import { briefly, type Snapshot } from "./snapshot.js";

export interface Explanation extends Omit<Remark, "instr"> {
  /** The first lane of the input that the value stands for. */
  readonly lane?: number;
}

const KINDS: readonly ReportEvent["kind"][] = ["spill", "reload", "recompute", "move"];

/** The added instructions that are still in the code, each placed at the instruction of the input that it serves. */
export function eventsOf(
  context: FunctionContext,
  snapshot: Snapshot,
  explanations: ReadonlyMap<Instruction, Explanation>,
  cyclesOf: ReadonlyMap<Instruction, number>,
): ReportEvent[] {
  const { fn, target } = context;
  const { listing, rows, valuesOfLane } = snapshot;
  const reasons = new Reasons(context, snapshot);
  const readers = new Readers(context, snapshot);
  const isBranch = ({ opcode }: Instruction): boolean => target.opcode(opcode)?.isTerminator === true;
  // Where there are threads, a slot outside the default stack stands for their copies of a register, which llc hands out.
  const laneSlots = new Set(fn.stack.filter(({ stackId }) => stackId !== "default").map(({ id }) => id));
  const frequencies = context.get(blockFrequencies);
  const listed = new Map(listing.blocks.map((block) => [block.number, block]));
  const topOf = (block: Block): number => {
    // A block that a pass made lies on an edge.
    const before = listed.get(block.predecessors[0]?.number);
    return listed.get(block.number)?.start ?? (before ? before.end - 1 : 0);
  };
  const found: [Omit<ReportEvent, "why">, Circumstances][] = [];
  /** By the name of a value, the row of its last reload. */
  const lastReloads = new Map<string, number>();
  for (const block of fn.blocks) {
    let waiting: [Instruction, Explanation][] = [];
    /** @param next The instruction of the input that follows it in the block. */
    const add = (instr: Instruction, explanation: Explanation, beside: number, next?: Instruction): void => {
      const { value, reason, lane = -1 } = explanation;
      const { keptIn, ...ends } = endsOf(context, laneSlots, instr, explanation.kind);
      // A value that may live in either of two banks can end up in the one that was to take it.
      const kind = keptIn === ends.bank ? "move" : explanation.kind;
      const isReadAt = (at: number): boolean => valuesOfLane[lane]?.some(({ uses }) => uses.includes(at)) ?? false;
      const isFetch = kind === "reload" || kind === "recompute";
      // A move may also make room, and a swap does both at once.
      const isForNext = kind === "move" && next !== undefined && isReadAt(beside);
      const reader = isFetch ? readers.of(instr, block, isReadAt) : isForNext ? beside : undefined;
      const row = reader !== undefined && blockAt(listing, reader).number === block.number ? reader : beside;
      const concerned = valueAt(valuesOfLane[lane] ?? [], kind === "spill" ? row + 1 : (reader ?? row));
      if (kind === "reload") lastReloads.set(value, row);
      const event = {
        kind,
        value,
        holder: concerned && listing.holders[concerned.holder].name,
        reason,
        ...ends,
        keptIn: kind === "move" ? undefined : keptIn,
        weight: frequencies[block.index],
        cycles: rounded(cyclesOf.get(instr) ?? 0),
        at: placeOf(listing, row),
        readAt: reader === undefined ? undefined : placeOf(listing, reader),
        instruction: briefly(instr),
      };
      found.push([event, { kind, value: concerned, row, reader, isAtEnd: !next || isBranch(next) }]);
    };
    let latest = topOf(block);
    for (let instr = block.first; instr; instr = instr.next) {
      const row = rows.get(instr);
      const access = row === undefined ? target.slotAccessOf(instr) : undefined;
      const explanation = explanations.get(instr) ?? (access && { kind: access.kind, value: "", reason: "" });
      // A store belongs to the instruction before it, and all else prepares for one after.
      if (explanation?.kind === "spill") add(instr, explanation, latest);
      else if (explanation) waiting.push([instr, explanation]);
      else if (row !== undefined && blockAt(listing, row).number === block.number) {
        // What was moved here from another block marks no place in this one.
        latest = row;
        for (const [added, why] of waiting) add(added, why, row, instr);
        waiting = [];
      }
    }
    for (const [added, why] of waiting) add(added, why, latest);
  }
  return found
    .map(([event, circumstances]) => ({ ...event, why: reasons.of(circumstances, lastReloads.get(event.value)) }))
    .sort((a, b) => a.at.row - b.at.row);
}

/** Of the values that a lane holds in turn, the one that an event beside this row is about. */
function valueAt(values: readonly ListedValue[], row: number): ListedValue | undefined {
  const latest = values[Math.max(0, firstWhere(values.length, (index) => values[index].live[0] > row) - 1)];
  return !latest || isLiveAt(latest, row) ? latest : (values.find((value) => isLiveAt(value, row)) ?? latest);
}

/** The value's register, and for a spill or a reload what stands at the other end. */
function endsOf(
  { target }: FunctionContext,
  laneSlots: ReadonlySet<number>,
  instr: Instruction,
  kind: ReportEvent["kind"],
): Pick<ReportEvent, "bank" | "registers" | "keptIn"> {
  const describe = (operand: Operand | undefined): Pick<ReportEvent, "bank" | "registers"> => {
    const units = (operand?.kind === "physical" && target.registerUnits(operand.name)) || [];
    const bank = target.banks.find(
      ({ firstUnit, unitCount }) => units[0] >= firstUnit && units[0] < firstUnit + unitCount,
    );
    return { bank: bank?.name ?? "", registers: units.length / (bank?.unitsPerRegister ?? 1) };
  };
  const access = target.slotAccessOf(instr);
  if (access) {
    const holder = laneSlots.has(access.slot) ? target.banks.find(({ masked }) => masked) : undefined;
    return { ...describe(access.register), keptIn: holder?.name ?? MEMORY };
  }
  const move = kind === "spill" || kind === "reload" ? target.movesOf(instr)?.[0] : undefined;
  if (!move) return describe(instr.operands[0]);
  const [own, other] = kind === "spill" ? [move.source, move.destination] : [move.destination, move.source];
  return { ...describe(own), keptIn: describe(other).bank };
}

export function totalsOf(events: readonly ReportEvent[]): EventTotal[] {
  const banks = [...new Set(events.map(({ bank }) => bank))].sort();
  return KINDS.flatMap((kind) =>
    banks.flatMap((bank) => {
      const own = events.filter((event) => event.kind === kind && event.bank === bank);
      const cost = own.reduce((sum, { registers, weight }) => sum + registers * weight, 0);
      const inMemory = own.filter(({ keptIn }) => keptIn === MEMORY).length;
      const cycles = rounded(own.reduce((sum, event) => sum + event.cycles, 0));
      return own.length > 0 ? [{ kind, bank, count: own.length, inMemory, cost, cycles }] : [];
    }),
  );
}
