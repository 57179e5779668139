import type { Target } from "@ssara/mir-ir";
import { NOWHERE } from "../code/locations.js";
import { type Edge, phisOf, type Segment, sourceOn } from "../code/segments.js";
import type { Side } from "../code/side.js";
import { steps, Trait } from "../code/step.js";
import { scratch } from "../store/arena.js";
import { Chains, links } from "../store/chains.js";
import { EMPTY, includes, itemAt, type List, ListBuilder, lengthOf, toArray } from "../store/lists.js";
import { bitOf, FactSheet, type Facts, factAbout, factOf, isConstant, NO_FACT, partOf } from "./facts.js";
import { Horizons } from "./horizons.js";
import { MaskArithmetic } from "./mask-arithmetic.js";
import { MaskFormulas } from "./mask-formulas.js";

/** Follows one thread's bit through the instructions of the original that the execution mask is computed by. */
export class MaskBits {
  private readonly mask: List;
  private readonly isRelevant: Int32Array;
  private readonly sheet: FactSheet;
  private readonly arithmetic: MaskArithmetic;
  /** By segment index, the list of its steps that bear on the mask. */
  private readonly actions: Int32Array;
  /** By location, the indices of the segments whose actions or PHIs name it. */
  private readonly touchers: Chains;
  private readonly horizons: Horizons;
  /** Where the mask is saved before helper threads are first switched on. */
  private readonly realThreads: List;

  constructor(
    private readonly side: Side,
    private readonly segments: readonly Segment[],
    target: Target,
  ) {
    const formulas = new MaskFormulas(side, segments, target);
    this.mask = side.machine.mask;
    this.isRelevant = formulas.isRelevant;
    this.sheet = new FactSheet(side.locations.count);
    this.arithmetic = new MaskArithmetic(this.sheet, formulas, this.mask);
    this.actions = scratch(segments.length);
    this.touchers = new Chains(side.locations.count);
    const builder = new ListBuilder();
    for (const segment of segments) this.actions[segment.index] = this.findActions(segment, builder);
    this.horizons = new Horizons(segments, this.touchers, this.isRelevant, this.mask);
    this.realThreads = this.findRealThreads(target);
  }

  /** Whether the segment ends by cutting the mask down to the threads that were on before whole-quad code began. */
  switchesHelpersOff(segment: Segment): boolean {
    const reads = steps.reads[segment.lastStep("before")];
    for (let at = 0; at < lengthOf(reads); at++) if (includes(this.realThreads, itemAt(reads, at))) return true;
    return false;
  }

  initial(isOn: boolean): Facts {
    this.sheet.load(EMPTY);
    this.sheet.setBit(this.mask, Number(isOn));
    return this.sheet.save();
  }

  /** What holds at the end of a segment. */
  run({ index }: Segment, entering: Facts): Facts {
    const actions = this.actions[index];
    if (actions === EMPTY) return entering;
    this.sheet.load(entering);
    for (let at = 0; at < lengthOf(actions); at++) this.arithmetic.perform(itemAt(actions, at));
    return this.sheet.save();
  }

  /** What holds besides if the thread is on, or if it is off, unless the facts rule that out. */
  assuming(isOn: boolean, facts: Facts): Facts | undefined {
    const { sheet } = this;
    const own = factAbout(facts, itemAt(this.mask, 0));
    const bit = own === NO_FACT ? 0 : bitOf(own);
    const value = isOn ? 1 : 0;
    if (isConstant(bit)) return bit === value ? facts : undefined;
    sheet.load(facts);
    for (let at = 0; at < lengthOf(facts); at += 2) {
      const fact = itemAt(facts, at + 1);
      if (bitOf(fact) >> 1 === bit >> 1) sheet.set(itemAt(facts, at), factOf(value ^ bitOf(fact) ^ bit, partOf(fact)));
    }
    return sheet.save();
  }

  /** The facts that still matter on the other side of an edge, with its PHIs applied. */
  cross(edge: Edge, facts: Facts): Facts {
    const { sheet, side } = this;
    const { from, to } = edge;
    if (!to.starts.after) return facts;
    // In the next round of a loop, the same unknowns stand for other bits.
    const goesBack = to.index <= from.index;
    let isLoaded = side.hasPhis;
    if (isLoaded) sheet.load(facts);
    const merged = side.hasPhis ? this.factsOfPhis(edge, goesBack) : undefined;
    for (let at = 0; at < lengthOf(facts); at += 2) {
      const location = itemAt(facts, at);
      const isStale = goesBack && !isConstant(bitOf(itemAt(facts, at + 1)));
      if (!isStale && this.horizons.mattersIn(to, location)) continue;
      if (!isLoaded) sheet.load(facts);
      isLoaded = true;
      sheet.set(location, NO_FACT);
    }
    if (merged) for (const [location, fact] of merged) sheet.set(location, fact);
    return isLoaded ? sheet.save() : facts;
  }

  /** What both confirm. It is `known` itself if nothing is lost. */
  meet(known: Facts | undefined, facts: Facts): Facts {
    if (known === undefined || known === facts) return facts;
    const { sheet } = this;
    sheet.load(facts);
    return sheet.confirm(known);
  }

  /** The facts of both, with the later ones where they differ. */
  join(earlier: Facts, later: Facts): Facts {
    this.sheet.load(earlier);
    this.sheet.add(later);
    return this.sheet.save();
  }

  /** Whether the code that `root` dominates leaves the locations of the facts alone, but for the mask. */
  passesBy(root: Segment, facts: Facts): boolean {
    for (let at = 0; at < lengthOf(facts); at += 2) {
      const location = itemAt(facts, at);
      if (includes(this.mask, location)) continue;
      for (let link = this.touchers.heads[location]; link; link = links.next[link])
        if (root.dominates(this.segments[links.items[link]])) return false;
    }
    return true;
  }

  private factsOfPhis(edge: Edge, goesBack: boolean): [location: number, fact: number][] {
    return this.relevantPhisOf(edge.to).map((location) => {
      const fact = this.sheet.get(sourceOn(this.side, edge, location));
      return [location, goesBack && !isConstant(bitOf(fact)) ? NO_FACT : fact];
    });
  }

  private relevantPhisOf(segment: Segment): number[] {
    return [...phisOf(this.side, segment)].filter((location) => this.isRelevant[location]);
  }

  private findActions(segment: Segment, actions: ListBuilder): List {
    const code = segment.steps.before;
    for (let at = 0; at < lengthOf(code); at++) {
      const step = itemAt(code, at);
      const writes = steps.writes[step];
      const forgets = steps.forgets[step];
      if (!steps.has(step, Trait.SwitchesThreads) && !this.hasRelevant(writes) && !this.hasRelevant(forgets)) continue;
      actions.push(step);
      this.touchAll(steps.has(step, Trait.Implied) ? steps.savedIn[step] : steps.reads[step], segment);
      this.touchAll(writes, segment);
      this.touchAll(forgets, segment);
    }
    if (this.side.hasPhis) this.touchPhis(segment);
    return actions.finish();
  }

  private hasRelevant(locations: List): boolean {
    for (let at = 0; at < lengthOf(locations); at++) if (this.isRelevant[itemAt(locations, at)]) return true;
    return false;
  }

  private touchPhis(segment: Segment): void {
    for (const location of this.relevantPhisOf(segment)) {
      this.touch(location, segment);
      for (const edge of segment.entries)
        for (const end of [edge.from, segment]) this.touch(sourceOn(this.side, edge, location), end);
    }
  }

  private touchAll(locations: List, segment: Segment): void {
    for (let at = 0; at < lengthOf(locations); at++) this.touch(itemAt(locations, at), segment);
  }

  private touch(location: number, { index }: Segment): void {
    if (location !== NOWHERE) this.touchers.add(location, index);
  }

  private findRealThreads({ mask }: Target): List {
    const start = this.segments.find((segment) => {
      const last = segment.lastStep("before");
      return last && mask?.completesQuads?.(steps.instrOf(last));
    });
    const save = toArray(start?.steps.before ?? EMPTY).find(
      (step) => steps.has(step, Trait.Move) && itemAt(steps.reads[step], 0) === itemAt(this.mask, 0),
    );
    return save ? steps.writes[save] : EMPTY;
  }
}
