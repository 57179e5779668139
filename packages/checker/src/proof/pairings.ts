import { isRegister } from "@ssara/mir-ir";
import type { Both, Side } from "../code/side.js";
import { isExplicit, NONE } from "../code/step.js";
import type { Claim } from "./claims.js";
import { type Computation, plain, type Value } from "./values.js";

/** For each input of the original, the position of the input that stands for it. Those left out keep their positions. */
type Order = readonly number[];

/** The ways to pair the inputs of two computations. */
interface Choice {
  /** The likeliest first, which is the one in use. */
  readonly orders: Order[];
  /** Why the likeliest of all was wrong. */
  refuted: Claim | undefined;
}

/** A guess at whether two values are equal that holds however their terms are commuted. */
function looksAlike(a: Value, b: Value): boolean {
  const [one, other] = [plain(a), plain(b)];
  if (one.kind === "merge" && other.kind === "merge") return one.segment === other.segment;
  if (one.kind !== "computed" || other.kind !== "computed") return one === other;
  return one.lane === other.lane && one.computation.height === other.computation.height;
}

/** Chooses which input of an instruction stands for which of the original's. Any choice is sound, so it tries them in turn. */
export class Pairings {
  private readonly choices = new Map<Computation, Map<Computation, Choice>>();
  /** Most allocators commute nothing, so inputs keep their positions until a proof fails. */
  private isWary = false;

  constructor(private readonly sides: Both<Side>) {}

  /** The order in which to compare the inputs, unless the two do different things. */
  orderOf(model: Computation, own: Computation): Order | undefined {
    if (this.isWary) return this.choiceOf(model, own).orders[0];
    return model.step.signature === own.step.signature ? NONE : undefined;
  }

  /**
   * Moves on to the next order at the nearest claim above a false one that has another, and gives that claim to retry.
   * If none has, it gives the false claim that best shows the fault.
   */
  reconsider(failed: Claim, root: Claim): { refuted: Claim; retry: Claim | undefined } {
    if (!this.isWary) {
      this.isWary = true;
      return { refuted: failed, retry: root };
    }
    let refuted = failed;
    for (let claim = failed; claim.parent; claim = claim.parent) {
      const [expected, found] = [plain(claim.parent.before), plain(claim.parent.after)];
      if (!claim.readers || claim.lane < 0 || expected.kind !== "computed" || found.kind !== "computed") continue;
      const choice = this.choiceOf(expected.computation, found.computation);
      refuted = choice.refuted ?? refuted;
      if (choice.orders.length === 1) continue;
      choice.refuted = refuted;
      choice.orders.shift();
      return { refuted, retry: claim.parent };
    }
    return { refuted, retry: undefined };
  }

  private choiceOf(model: Computation, own: Computation): Choice {
    const known = this.choices.get(own) ?? new Map<Computation, Choice>();
    let choice = known.get(model);
    if (!choice) {
      const likeness = (order: Order): number =>
        model.inputs.filter((input, lane) => looksAlike(input, own.inputs[order[lane] ?? lane] ?? input)).length;
      const orders = [
        ...(model.step.signature === own.step.signature ? [NONE] : []),
        ...this.variantOrders(model, own),
      ];
      choice = { orders: orders.sort((a, b) => likeness(b) - likeness(a)), refuted: undefined };
      this.choices.set(own, known.set(model, choice));
    }
    return choice;
  }

  private variantOrders(model: Computation, { step }: Computation): Order[] {
    // Equal terms that were written anew are one object, so the step may be the original's.
    const { before, after } = this.sides;
    const { decoder, locations } = step.instr.block?.parent === before.fn ? before : after;
    let count = 0;
    const lanes = new Map(step.inputs.map((input) => [input, locations.of(input, step.instr).map(() => count++)]));
    return decoder.variantsOf(step, model.step.signature).map(({ operands }) => {
      const order = operands.filter(isExplicit).flatMap((operand) => (isRegister(operand) && lanes.get(operand)) || []);
      // Whole-wave steps have each lane a second time, for idle threads.
      for (let lane = order.length; lane < step.reads.length; lane++)
        order.push(lane < count ? lane : order[lane - count] + count);
      return order;
    });
  }
}
