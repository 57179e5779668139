import type { Block, Instruction, VirtualRegister } from "@ssara/mir-ir";
import type { Reaching } from "./reaching.js";
import { bundleHead, comparePlaces, type Site } from "./sites.js";

/** One of the values that a register holds in its life. */
export interface ValueNumber {
  /** The position in {@link LiveInterval.values}. */
  readonly id: number;
  /** The block in which it begins. */
  readonly block: Block;
  /**
   * The instruction or bundle that writes it. Without one, it begins at the top of the block: there different values
   * meet, or no definition comes before.
   */
  readonly definition: Instruction | undefined;
}

/** A stretch of one block over which a register holds one value. */
export interface Segment {
  /** The block. */
  readonly block: Block;
  /** The value. */
  readonly value: ValueNumber;
  /** The definition. Without one, the value is live on entry. */
  readonly start: Instruction | undefined;
  /** The last reader, or for an unused value its definition. Without one, the value is live at the block's end. */
  readonly end: Instruction | undefined;
}

/** @internal */
export interface IntervalParts {
  readonly reaching: Reaching;
  valueIn(block: Block): ValueNumber | undefined;
  /** Only for the blocks that mention the register. */
  readonly segments: ReadonlyMap<Block, readonly Segment[]>;
  /** For each site that has one, the value that it writes, or else the one that it finds. */
  readonly valueOfSite: ReadonlyMap<Site, ValueNumber>;
}

/**
 * Where a virtual register is live, and with which value. A write of some lanes reads the old value and makes a new
 * one. Places are instructions, not numbers, so an interval stays right while other registers are split.
 */
export class LiveInterval {
  /** @internal */
  constructor(
    /** The register. */
    readonly register: VirtualRegister,
    /** Its values. */
    readonly values: readonly ValueNumber[],
    /** @internal */
    readonly parts: IntervalParts,
  ) {}

  /** Its segments, in the order of the layout. */
  segments(): Segment[] {
    const blocks = new Set([...this.parts.segments.keys(), ...this.parts.reaching.blocks]);
    return [...blocks].sort((a, b) => a.index - b.index).flatMap((block) => this.segmentsIn(block));
  }

  /** Its segments in one block, in order. */
  segmentsIn(block: Block): readonly Segment[] {
    const own = this.parts.segments.get(block);
    if (own) return own;
    const value = this.valueIn(block);
    return value ? [{ block, value, start: undefined, end: undefined }] : [];
  }

  /** The value that is live on entry to the block. */
  valueIn(block: Block): ValueNumber | undefined {
    return this.parts.valueIn(block);
  }

  /** The value that is live at the block's end. A successor's PHI counts as a reader there. */
  valueOut(block: Block): ValueNumber | undefined {
    const last = this.segmentsIn(block).at(-1);
    return last?.end ? undefined : last?.value;
  }

  /** The value that is live just before the instruction or its bundle. Logarithmic time. */
  valueBefore(instr: Instruction): ValueNumber | undefined {
    const head = bundleHead(instr);
    const segments = head.block ? this.segmentsIn(head.block) : [];
    let low = 0;
    for (let high = segments.length; low < high; ) {
      const middle = (low + high) >> 1;
      if (comparePlaces(segments[middle].end, head) < 0) low = middle + 1;
      else high = middle;
    }
    const segment: Segment | undefined = segments[low];
    return segment?.start && !segment.start.comesBefore(head) ? undefined : segment?.value;
  }

  /** The values in groups that must share a register. Each group could have a register of its own. */
  components(): ValueNumber[][] {
    const neighbours = this.values.map((): ValueNumber[] => []);
    const link = (a: ValueNumber, b: ValueNumber | undefined): void => {
      if (!b) return;
      neighbours[a.id].push(b);
      neighbours[b.id].push(a);
    };
    for (const value of this.values) {
      // An instruction that both reads and writes the register may tie the two.
      if (value.definition) link(value, this.valueBefore(value.definition));
      else for (const predecessor of value.block.predecessors) link(value, this.valueOut(predecessor));
    }
    const seen = new Set<ValueNumber>();
    const components: ValueNumber[][] = [];
    for (const root of this.values) {
      if (seen.has(root)) continue;
      const members = new Set([root]);
      for (const member of members) {
        seen.add(member);
        for (const neighbour of neighbours[member.id]) members.add(neighbour);
      }
      components.push([...members].sort((a, b) => a.id - b.id));
    }
    return components;
  }
}
