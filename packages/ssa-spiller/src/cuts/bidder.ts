import type { Bank, Block, DemandModel } from "@ssara/mir-ir";
import type { Gap, Life, Lives, Stay } from "./lives.js";
import { type MinCut, SINK, SOURCE } from "./min-cut.js";

/** Code on a critical edge needs a block, and as a rule a jump. */
const ON_CRITICAL_EDGE = 1.5;
/** What running a constant's instruction again costs, beside a reload. */
const RECOMPUTATION = 0.8;
/** If stores after the definitions are less than this share of the cost, no other placement can gain much. */
const SMALL_SHARE = 0.1;

/** An edge that is never taken still should not get code for nothing. */
const LEAST_SHARE = 2 ** -20;

/** Where a web would be in registers, at some price for the contested points. */
export interface Bid {
  /** Its stores and reloads, by frequency. */
  readonly cost: number;
  /** The gaps that it would hold, and the weight of those that it does not hold yet. */
  readonly gaps: readonly Gap[];
  readonly addedWeight: number;
  /** By node, 1 if it is in a register. */
  readonly isResident: Uint8Array;
  /** Whether it is stored after its definitions, and not where it leaves its register. */
  readonly storesEarly: boolean;
}

/** An edge along which a web is live, between the node of one block's end and that of the next one's top. */
export interface Passage {
  readonly from: Stay;
  readonly to: Stay;
  readonly fromNode: number;
  readonly toNode: number;
  readonly frequency: number;
  readonly isCritical: boolean;
  readonly isRigid: boolean;
}

/**
 * Finds one web's cheapest way through the function as a minimum cut. The top and the end of each block are nodes, on
 * the source's side if the web is in a register there.
 */
export class Bidder {
  readonly stays: readonly Stay[];
  readonly passages: Passage[] = [];
  /** By stay, the node of its top. That of its end follows, unless nothing happens in the block. */
  readonly topNodes: number[] = [];
  readonly endNodes: number[] = [];
  private readonly nodeCount: number;
  private storesEarly: boolean;
  private price = Infinity;
  /** In the graph being built, the gaps that are held if the web is in a register at two nodes. */
  private readonly options: { readonly gap: Gap; readonly first: number; readonly second: number }[] = [];

  constructor(
    private readonly life: Life,
    private readonly lives: Lives,
    private readonly cut: MinCut,
    private readonly isConstant: boolean,
    model: DemandModel,
    bank: Bank,
  ) {
    this.stays = [...life.stays.values()];
    this.storesEarly = isConstant || this.stays.length > 0;
    let node = SINK + 1;
    for (const { head, defines, tail } of this.stays) {
      this.topNodes.push(node);
      if (head || defines || !tail?.isHeld) node++;
      this.endNodes.push(node++);
    }
    this.nodeCount = node;
    const positions = new Map(this.stays.map(({ block }, at) => [block, at]));
    this.stays.forEach((from, at) => {
      const { block } = from;
      const shares = from.leaving < 0 ? [] : sharesOf(block);
      shares.forEach((share, edge) => {
        const next = block.successors[edge];
        const position = positions.get(next) ?? -1;
        if (!(this.stays[position]?.entering >= 0)) return;
        const isCritical = shares.length > 1 && next.predecessors.length > 1;
        this.passages.push({
          from,
          to: this.stays[position],
          fromNode: this.endNodes[at],
          toNode: this.topNodes[position],
          frequency: from.frequency * share,
          isCritical,
          isRigid: isCritical && model.isRigid(block, next, bank),
        });
      });
    });
  }

  /** The cheapest way if each unit of the points' weight costs `price`. Unless `isThorough`, stores go as in the last bid. */
  bid(price: number, isThorough: boolean): Bid {
    const total = ({ cost, addedWeight }: Bid): number => cost + (addedWeight > 0 ? price * addedWeight : 0);
    let best = this.solve(price, this.storesEarly);
    const { definitions } = this.life;
    const isSettled = this.storesEarly ? definitions <= SMALL_SHARE * best.cost : definitions >= total(best);
    if (!isThorough || isSettled || this.isConstant || this.stays.length === 0) return best;
    const other = this.solve(price, !this.storesEarly);
    if (total(other) < total(best)) best = other;
    this.storesEarly = best.storesEarly;
    return best;
  }

  private solve(price: number, storesEarly: boolean): Bid {
    const { cut, life, stays } = this;
    const [storing, reloading] = [storesEarly ? 0 : 1, this.isConstant ? RECOMPUTATION : 1];
    cut.reset(this.nodeCount);
    for (const { fromNode, toNode, frequency, from, isCritical, isRigid } of this.passages) {
      const weight = isCritical ? ON_CRITICAL_EDGE * frequency : frequency;
      if (isRigid) cut.connect(fromNode, toNode, storing * from.frequency, Infinity);
      else cut.connect(fromNode, toNode, storing * weight, reloading * weight);
    }
    this.price = price;
    const { options } = this;
    options.length = 0;
    let total = storesEarly && !this.isConstant ? life.definitions : 0;
    for (const gap of life.approaches) total += this.cheaper(gap, reloading * gap.reload + storing * gap.store, SOURCE);
    for (let at = 0; at < stays.length; at++) this.addStay(at, storing, reloading);
    total += cut.solve();
    const gaps = options
      .filter(({ first, second }) => cut.isWithSource(first) && cut.isWithSource(second))
      .map(({ gap }) => gap);
    const addedWeight = gaps.reduce((sum, gap) => (gap.isHeld ? sum : sum + this.weightOf(gap)), 0);
    const cost = Math.max(0, total - (addedWeight > 0 ? price * addedWeight : 0));
    return { cost, gaps, addedWeight, isResident: cut.sourceSide(), storesEarly };
  }

  private addStay(at: number, storing: number, reloading: number): void {
    const { cut } = this;
    const { frequency, top, head, tail, end, defines } = this.stays[at];
    const first = this.topNodes[at];
    const last = this.endNodes[at];
    const store = storing * frequency;
    const reload = reloading * frequency;
    let atTop = this.cheaper(top, Infinity, first);
    let atEnd = this.cheaper(end, Infinity, last);
    if (head) {
      cut.connect(SOURCE, first, reloading * head.reload);
      atTop += this.cheaper(head, store + reloading * head.reload, first);
    }
    if (tail && (head || defines)) {
      cut.connect(defines ? SOURCE : first, last, store);
      atEnd += this.cheaper(tail, store + reload, last);
    } else if (tail && first !== last) {
      // Passing through in a register is paid for partly at each end, so that leaving it costs a store and no more.
      const through = this.cheaper(tail, store + reload, first, last);
      const share = Math.min(through, store);
      cut.connect(first, last, store - share, Math.max(0, reload - (through - share)));
      atTop += share;
      atEnd += through - share;
    }
    cut.connect(first, SINK, atTop);
    cut.connect(last, SINK, atEnd);
  }

  /** The lesser of the price of a gap and what it costs to do without it. */
  private cheaper(gap: Gap | undefined, otherwise: number, first: number, second = first): number {
    if (!gap || gap.from === gap.to) return 0;
    const cost = gap.isHeld
      ? 0
      : this.price < Infinity && this.isOpen(gap)
        ? this.price * this.weightOf(gap)
        : Infinity;
    if (cost >= otherwise) return otherwise;
    this.options.push({ gap, first, second });
    return cost;
  }

  isOpen({ from, to, isHeld }: Gap): boolean {
    const { rooms } = this.lives;
    for (let point = from; point < to && !isHeld; point++) if (rooms[point] === 0) return false;
    return true;
  }

  private weightOf({ from, to }: Gap): number {
    return this.lives.weightsBefore[to] - this.lives.weightsBefore[from];
  }
}

/** For each successor, the share of the block's runs that go there. */
function sharesOf({ successorWeights }: Block): number[] {
  const total = successorWeights.reduce((sum: number, weight) => sum + (weight ?? 1), 0);
  return successorWeights.map((weight) => Math.max(LEAST_SHARE, (weight ?? 1) / (total || 1)));
}
