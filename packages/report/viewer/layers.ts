import type { BankReport, FunctionReport } from "../src/model.js";
import { registersByRow } from "../src/queries.js";
import { colouredHolders, colourOf } from "./holders.js";

/** One band of a stacked chart. */
export interface Layer {
  /** By row, its registers and those of the layers below it. */
  readonly tops: readonly number[];
  readonly colour: string;
  readonly isChosen: boolean;
}

/** A bank's pressure, split by holder. */
export class Layers {
  private readonly named: number[];
  private last: { chosen: number | undefined; layers: Layer[] } | undefined;

  constructor(
    private readonly report: FunctionReport,
    private readonly bank: BankReport,
  ) {
    this.named = colouredHolders(report, bank.name).map((name) =>
      report.listing.holders.findIndex((each) => each.name === name),
    );
  }

  /** From the bottom: the largest holders, the chosen one if it is not among them, and the rest. */
  with(chosen: number | undefined): Layer[] {
    if (this.last && this.last.chosen === chosen) return this.last.layers;
    const { bank, named } = this;
    const { values, holders, pressure } = this.report.listing;
    const whole = pressure[bank.name];
    let tops = whole.map(() => 0);
    const layers = [...new Set(chosen === undefined ? named : [...named, chosen])].map((holder): Layer => {
      const own = values.filter((value) => value.holder === holder && value.bank === bank.name);
      const below = tops;
      tops = registersByRow(own, whole.length).map((registers, row) => below[row] + registers);
      const colour = named.includes(holder) ? colourOf(this.report, bank.name, holders[holder].name) : "chosen";
      return { tops, colour, isChosen: holder === chosen && own.length > 0 };
    });
    layers.push({ tops: whole, colour: "pressure", isChosen: false });
    this.last = { chosen, layers };
    return layers;
  }
}
