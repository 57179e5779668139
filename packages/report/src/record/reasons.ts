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

/** What the allocated code shows of an added instruction. */
export interface Circumstances {
  readonly kind: ReportEvent["kind"];
  readonly value: ListedValue | undefined;
  readonly row: number;
  /** The row that reads its result. For a move, only the one that it stands before. */
  readonly reader: number | undefined;
  /** Whether only branches follow it in its block. */
  readonly isAtEnd: boolean;
}

/** Where a value is most in the way. */
interface Crowd {
  /** The registers that are lacking there. */
  readonly excess: number;
  readonly why: string;
}

interface BankFacts {
  readonly available: number;
  readonly shortages: readonly Shortage[];
  /** For each run, the row of its highest pressure. */
  readonly peaks: readonly number[];
}

/** Says why an event is there in terms of the source, where passes speak of blocks and virtual registers. */
export class Reasons {
  private readonly banks = new Map<string, BankFacts>();
  private readonly ofSpills = new Map<ListedValue, Crowd>();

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
  }

  /** @param lastReload The row of the value's last reload. */
  of({ kind, value, row, reader, isAtEnd }: Circumstances, lastReload = row): string {
    if (kind === "spill") {
      if (!value) return "it makes room for other values";
      const own = this.ofSpills.get(value) ?? this.crowdIn(value.bank, value.live);
      this.ofSpills.set(value, own);
      if (own.excess > 0 || lastReload <= row) return own.why;
      // It may outlive its register in the input: as a copy, or to compute another value again.
      const kept = this.crowdIn(value.bank, [row, lastReload + 1]);
      return (kept.excess > own.excess ? kept : own).why;
    }
    if (kind === "move") {
      if (reader !== undefined) return `${this.subject(reader)} needs it in another register`;
      if (isAtEnd) return "the code that follows expects it in another register";
      return `registers are rearranged before ${this.subject(row)}`;
    }
    const need =
      reader === undefined ? "the code that follows expects it in a register" : `${this.subject(reader)} reads it`;
    return kind === "reload" ? need : `${need}, and computing it this late frees its register`;
  }

  /** A copy bears the location of other code. */
  private subject(row: number): string {
    const { listing, isLocated, flow } = this.snapshot;
    const isExact =
      listing.sources.length === 0 || (isLocated[row] && !(flow.isCopy(row) && flow.resultsAt(row).length > 0));
    return `${isExact ? "" : "an instruction near "}${this.describe(row)}`;
  }

  /** The place at which registers are shortest, in rows given as by {@link ListedValue.live}. */
  private crowdIn(bank: string, live: readonly number[]): Crowd {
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
    const excess = pressure[peak] - available;
    if (call && call.live - call.surviving > excess) {
      const survivors = call.surviving === 0 ? `no ${bank} survives` : `only ${counted(call.surviving, bank)} survive`;
      const why = `it lives across the call at ${this.describe(call.row)}, which ${survivors}`;
      return { excess: call.live - call.surviving, why };
    }
    const room =
      excess > 0 ? ` where ${available} fit` : ", and an instruction's results, ties or alignment need the rest";
    return { excess, why: `it is live at ${this.describe(peak)}, among ${counted(pressure[peak], bank)}${room}` };
  }

  private describe(row: number): string {
    return describePlace(placeOf(this.snapshot.listing, row));
  }
}
