import type { Target } from "@ssara/mir-ir";
import { NOWHERE } from "../code/locations.js";
import type { Segment } from "../code/segments.js";
import type { Side } from "../code/side.js";
import type { Step } from "../code/step.js";

/** One thread's bit: 0, 1, or an unknown that is numbered `2n`, with `2n + 1` for its opposite. */
export type Bit = number;

const AND = 0b1000;
/** The new mask from the old one and an unknown, for an instruction whose formula the target does not give. */
const NOTHING_SAID = { narrow: AND, restore: 0b1110, replace: 0b1100 };

/** A result of mask arithmetic, as locations. */
export interface Formula {
  readonly destination: readonly number[];
  readonly inputs: readonly (readonly number[] | undefined)[];
  readonly table: number;
  /** The first of the unknowns that belong to it: one for each input, then one for the result. */
  readonly unknowns: Bit;
}

/** The arithmetic by which the original computes its execution mask. */
export class MaskFormulas {
  /** The locations whose bits can reach the mask. */
  readonly relevant: ReadonlySet<number>;
  private readonly mask: readonly number[];
  private readonly formulas = new Map<Step, Formula[]>();
  private nextUnknown: Bit = 2;

  constructor(
    private readonly side: Side,
    segments: readonly Segment[],
    private readonly target: Target,
  ) {
    this.mask = side.locations.mask;
    this.relevant = this.findRelevant(segments);
  }

  of(step: Step): readonly Formula[] {
    const formulas = this.formulas.get(step) ?? this.formulasOf(step);
    this.formulas.set(step, formulas);
    return formulas;
  }

  private formulasOf(step: Step): Formula[] {
    if (step.kind === "move") return [];
    const { mask } = this;
    const { locations } = this.side;
    const formulas: Formula[] = [];
    const add = (destination: readonly number[], inputs: Formula["inputs"], table: number): void => {
      formulas.push({ destination, inputs, table, unknowns: this.nextUnknown });
      this.nextUnknown += 2 * (inputs.length + 1);
    };
    const isMask = (own: readonly number[]): boolean => own.length === mask.length && !locations.isMasked(own[0]);
    if (step.restores) {
      add(mask, [mask, step.restores.includes(NOWHERE) ? undefined : step.restores], NOTHING_SAID.restore);
      return formulas;
    }
    for (const result of this.target.bitwiseResultsOf?.(step.instr) ?? []) {
      const destination = locations.of(result.destination, step.instr);
      const inputs = result.inputs.map((input) => (input?.isRead ? locations.of(input, step.instr) : undefined));
      const masks = inputs.map((input) => (input && isMask(input) ? input : undefined));
      const isConstantPart =
        inputs.length === 0 && !mask.includes(destination[0]) && !locations.isMasked(destination[0]);
      if (isMask(destination) || isConstantPart) add(destination, masks, result.table);
    }
    const { maskEffect } = step;
    const switches = maskEffect === "narrow" || maskEffect === "restore" || maskEffect === "replace";
    if (switches && !formulas.some(({ destination }) => destination[0] === mask[0])) {
      add(mask, [mask, undefined], NOTHING_SAID[maskEffect]);
    }
    return formulas;
  }

  private findRelevant(segments: readonly Segment[]): Set<number> {
    const { side, formulas } = this;
    const writers = new Map<number, (Step | Iterable<number>)[]>();
    const note = (location: number, writer: Step | Iterable<number>): void => {
      if (side.locations.isMasked(location)) return;
      const list = writers.get(location);
      if (list) list.push(writer);
      else writers.set(location, [writer]);
    };
    for (const { phis } of side.blocks) for (const [location, { sources }] of phis) note(location, sources.values());
    for (const { steps } of segments) {
      for (const step of steps.before) {
        step.writes.forEach((location, at) => {
          note(location, step.kind === "move" ? [step.reads[at]] : step);
        });
      }
    }
    const isMaskOrCopy = (input: readonly number[] | undefined): boolean =>
      input !== undefined &&
      (input[0] === this.mask[0] ||
        (writers.get(input[0])?.every((writer) => Array.isArray(writer) && writer[0] === this.mask[0]) ?? false));
    // A condition that is cut down to the mask can wake no thread, so what it is does not matter.
    const sourcesOf = ({ inputs, table }: Formula): number[] =>
      (table === AND && inputs.some(isMaskOrCopy) ? inputs.filter(isMaskOrCopy) : inputs).flatMap(
        (input) => input ?? [],
      );
    const relevant = new Set(this.mask);
    for (const location of relevant) {
      for (const writer of writers.get(location) ?? []) {
        if (!("instr" in writer)) for (const source of writer) relevant.add(source);
        else if (!formulas.has(writer)) {
          for (const source of this.of(writer).flatMap(sourcesOf)) relevant.add(source);
        }
      }
    }
    return relevant;
  }
}
