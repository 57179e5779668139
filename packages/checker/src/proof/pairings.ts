import { isRegister } from "@ssara/mir-ir";
import type { Both, Side } from "../code/side.js";
import { isExplicit, steps } from "../code/step.js";
import { EMPTY, itemAt, type List, lengthOf, listOf, toArray } from "../store/lists.js";
import { PairMap } from "../store/pair-map.js";
import { type Claim, claims, NO_CLAIM } from "./claims.js";
import { Kind, type Value, values } from "./values.js";

/** For each input of the original, the position of the input that stands for it. Those left out keep their positions. */
type Order = List;
const AS_WRITTEN: Order = EMPTY;
export const NO_ORDER: Order = -1;

/** The ways to pair the inputs of two computations. */
interface Choice {
  /** The likeliest first, which is the one in use. */
  readonly orders: Order[];
  /** Why the likeliest of all was wrong. */
  refuted: Claim;
}

/** A guess at whether two values are equal that holds however their terms are commuted. */
function looksAlike(a: Value, b: Value): boolean {
  const { plain, kind, time, place, height, source } = values;
  const one = plain[a];
  const other = plain[b];
  if (kind[one] === Kind.Merge && kind[other] === Kind.Merge) return time[one] === time[other];
  if (values.areOfPeers(one, other)) return place[one] === place[other];
  if (kind[one] !== Kind.Computed || kind[other] !== Kind.Computed) return one === other;
  return place[one] === place[other] && height[source[one]] === height[source[other]];
}

/** How many inputs of two computations look different in this order. */
function mismatchesOf(model: Value, own: Value, order: Order): number {
  const inputs = values.inputs[model];
  const ownInputs = values.inputs[own];
  let count = 0;
  for (let lane = 0; lane < lengthOf(inputs); lane++) {
    const ownLane = lane < lengthOf(order) ? itemAt(order, lane) : lane;
    if (ownLane < lengthOf(ownInputs) && !looksAlike(itemAt(inputs, lane), itemAt(ownInputs, ownLane))) count++;
  }
  return count;
}

function isWrittenAlike(model: Value, own: Value): boolean {
  return steps.signature[values.step[model]] === steps.signature[values.step[own]];
}

/** Chooses which input of an instruction stands for which of the original's. Any choice is sound, so it tries them in turn. */
export class Pairings {
  private readonly choices: Choice[] = [];
  /** By two computations, the position in `choices`, from 1. */
  private readonly positions = new PairMap();
  /** Most allocators commute nothing, so inputs keep their positions until a proof fails. */
  private isWary = false;

  constructor(private readonly sides: Both<Side>) {}

  /** The order in which to compare the inputs, unless the two do different things. */
  orderOf(model: Value, own: Value): Order {
    if (!this.isWary) return isWrittenAlike(model, own) ? AS_WRITTEN : NO_ORDER;
    // No other order can be likelier, so they are sought only once this one fails.
    const isObvious = isWrittenAlike(model, own) && mismatchesOf(model, own, AS_WRITTEN) === 0;
    if (isObvious && !this.positions.get(own, model)) return AS_WRITTEN;
    return this.choiceOf(model, own).orders.at(0) ?? NO_ORDER;
  }

  /**
   * Moves on to the next order at the nearest claim above a false one that has another, and gives that claim to retry.
   * If none has, it gives the false claim that best shows the fault.
   */
  reconsider(failed: Claim, root: Claim): { refuted: Claim; retry: Claim } {
    if (!this.isWary) {
      this.isWary = true;
      return { refuted: failed, retry: root };
    }
    let refuted = failed;
    for (let claim = failed; claims.parent[claim]; claim = claims.parent[claim]) {
      if (!claims.reader[claim] || claims.lane[claim] < 0) continue;
      const parent = claims.parent[claim];
      const [expected, found] = [values.plain[claims.before[parent]], values.plain[claims.after[parent]]];
      const choice = this.choiceOf(values.source[expected], values.source[found]);
      refuted = choice.refuted || refuted;
      if (choice.orders.length === 1) continue;
      choice.refuted = refuted;
      choice.orders.shift();
      return { refuted, retry: parent };
    }
    return { refuted, retry: NO_CLAIM };
  }

  private choiceOf(model: Value, own: Value): Choice {
    const position = this.positions.get(own, model);
    if (position) return this.choices[position - 1];
    const orders = (isWrittenAlike(model, own) ? [AS_WRITTEN] : []).concat(this.variantOrders(model, own));
    if (orders.length > 1) orders.sort((a, b) => mismatchesOf(model, own, a) - mismatchesOf(model, own, b));
    const choice = { orders, refuted: NO_CLAIM };
    this.positions.set(own, model, this.choices.push(choice));
    return choice;
  }

  private variantOrders(model: Value, own: Value): Order[] {
    const step = values.step[own];
    const instr = steps.instrOf(step);
    // Equal terms that were written anew are one value, so the step may be the original's.
    const { before, after } = this.sides;
    const { decoder, locations } = instr.block?.parent === before.fn ? before : after;
    const variants = decoder.binder.variantsOf(step, steps.signature[values.step[model]]);
    if (variants.length === 0) return [];
    let count = 0;
    const lanes = new Map(
      steps.inputsOf(step).map((input) => [input, toArray(locations.of(input, instr)).map(() => count++)]),
    );
    return variants.map(({ operands }) => {
      const order: number[] = [];
      for (const operand of operands)
        if (isRegister(operand) && isExplicit(operand)) order.push(...(lanes.get(operand) ?? []));
      // Whole-wave steps have each lane a second time, for idle threads.
      for (let lane = order.length; lane < lengthOf(steps.reads[step]); lane++)
        order.push(lane < count ? lane : order[lane - count] + count);
      return listOf(order);
    });
  }
}
