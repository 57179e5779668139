import type { FunctionContext } from "@ssara/mir-ir";
import type { ListedValue } from "../listing.js";
import type { ReportEvent } from "../model.js";
import { counted, describePlace } from "../phrases.js";
import { firstWhere, placeOf } from "../queries.js";
import { availableIn } from "./banks.js";
import { type Shortage, shortagesOf } from "./calls.js";
import type { Snapshot } from "./snapshot.js";

/** The rows are searched for their highest pressure in runs of this many. */
const RUN = 256;

/** What the standard passes say, and the same without their terms. */
const PLAIN_WORDS: readonly (readonly [RegExp, string])[] = [
  [/^the next instruction reads it$/, "this line reads it"],
  [/^the next instruction needs its operands in place$/, "this line needs it in another register"],
  [/^the next block expects it there$/, "the code that follows expects it in another register"],
  [/^values return to their homes.*/, "threads part or meet here, and all must find it in the same register"],
  [/^to (stay within|lower) .*/, "it is computed again where it is needed, $&"],
];

interface BankFacts {
  readonly available: number;
  readonly shortages: readonly Shortage[];
  /** For each run, the row of its highest pressure. */
  readonly peaks: readonly number[];
}

/** Says why an event is there in terms of the source, where passes speak of blocks and virtual registers. */
export class Reasons {
  private readonly banks = new Map<string, BankFacts>();
  private readonly ofSpills = new Map<ListedValue, string>();
  private readonly blockNames = new Map<string, string>();

  constructor(
    context: FunctionContext,
    private readonly snapshot: Snapshot,
  ) {
    const { listing, calls } = snapshot;
    for (const bank of context.target.banks) {
      const pressure = listing.pressure[bank.name];
      const peaks: number[] = [];
      pressure.forEach((live, row) => {
        const run = Math.floor(row / RUN);
        if (row % RUN === 0 || live > pressure[peaks[run]]) peaks[run] = row;
      });
      const available = availableIn(context, bank);
      this.banks.set(bank.name, { available, shortages: shortagesOf(context, calls, bank), peaks });
    }
    listing.blocks.forEach(({ number, start, loop }, index) => {
      const isHeader = listing.loops[loop]?.header === index;
      const place = this.describe(isHeader ? listing.loops[loop].row : start);
      this.blockNames.set(`bb.${number}`, `the ${isHeader ? "loop" : "code"} at ${place}`);
    });
  }

  of(kind: ReportEvent["kind"], reason: string, value: ListedValue | undefined): string {
    if (kind === "spill" && value) {
      const why = this.ofSpills.get(value) ?? this.ofSpill(value);
      this.ofSpills.set(value, why);
      return why;
    }
    const [pattern, words] = PLAIN_WORDS.find(([each]) => each.test(reason)) ?? [
      /^$/,
      "it makes room for other values",
    ];
    return reason
      .replace(pattern, words)
      .replace(/, at .*/, "")
      .replace(/\bbb\.\d+/g, (block) => this.blockNames.get(block) ?? "the code that follows");
  }

  /** The place in a value's life at which registers are shortest. */
  private ofSpill({ bank, live }: ListedValue): string {
    const { available, shortages, peaks } = this.banks.get(bank) as BankFacts;
    const pressure = this.snapshot.listing.pressure[bank];
    let peak = live[0];
    let call: Shortage | undefined;
    for (let at = 0; at < live.length; at += 2) {
      const [start, end] = [live[at], live[at + 1]];
      for (let row = start; row < end; ) {
        const isWholeRun = row % RUN === 0 && row + RUN <= end;
        const candidate = isWholeRun ? peaks[row / RUN] : row;
        if (pressure[candidate] > pressure[peak]) peak = candidate;
        row += isWholeRun ? RUN : 1;
      }
      const next = shortages[firstWhere(shortages.length, (index) => shortages[index].row >= start)];
      if (next && next.row + 1 < end) call ??= next;
    }
    if (call && call.live - call.surviving > pressure[peak] - available) {
      const survivors = call.surviving === 0 ? `no ${bank} survives` : `only ${counted(call.surviving, bank)} survive`;
      return `it lives across the call at ${this.describe(call.row)}, which ${survivors}`;
    }
    const crowd = `it is live at ${this.describe(peak)}, among ${counted(pressure[peak], bank)}`;
    return pressure[peak] > available
      ? `${crowd} where ${available} fit`
      : `${crowd}, and an instruction's results, ties or alignment need the rest`;
  }

  private describe(row: number): string {
    return describePlace(placeOf(this.snapshot.listing, row));
  }
}
