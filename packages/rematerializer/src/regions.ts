import { type Block, firstTerminator, type Instruction, type Target } from "@ssara/mir-ir";

/**
 * A run of instructions in one block, without PHIs or terminators. Regions do not overlap, and need not cover the
 * function. A {@link Rematerializer} keeps the bounds of its regions true as it edits.
 */
export interface Region {
  /** The block that holds it. */
  readonly block: Block;
  /** Its first instruction. The same as `end` if it is empty. */
  begin: Instruction | undefined;
  /** The instruction after its last, or undefined at the end of the block. */
  end: Instruction | undefined;
}

/** Whether nothing is scheduled across the instruction. */
function isBoundary(target: Target, instr: Instruction): boolean {
  const info = target.opcode(instr.opcode);
  return !info || info.hasSideEffects || info.isCall || target.mask?.effectOf(instr) !== undefined;
}

/** Orders places in one block, of which undefined is the last. */
export function isBefore(first: Instruction | undefined, second: Instruction | undefined): boolean {
  return first !== undefined && (!second || first.comesBefore(second));
}

/** The regions of each block, in order. */
export class RegionMap {
  private readonly byBlock = new Map<Block, Region[]>();
  private readonly isGiven: boolean;

  /** Without `regions`, each block is cut at calls, side effects and changes of the mask, when first asked for. */
  constructor(
    private readonly target: Target,
    regions?: Iterable<Region>,
  ) {
    this.isGiven = regions !== undefined;
    for (const region of regions ?? []) {
      const list = this.byBlock.get(region.block);
      if (list) list.push(region);
      else this.byBlock.set(region.block, [region]);
    }
    for (const list of this.byBlock.values()) this.sortAndCheck(list);
  }

  in(block: Block): readonly Region[] {
    let list = this.byBlock.get(block);
    if (!list) {
      list = this.isGiven ? [] : this.cut(block);
      this.byBlock.set(block, list);
    }
    return list;
  }

  /** The region that has the instruction inside it. */
  holding(instr: Instruction): Region | undefined {
    const region = instr.block && this.lastFrom(instr.block, instr);
    return region && isBefore(instr, region.end) ? region : undefined;
  }

  /** The region that serves a use there: the one around it, or one that ends at it or at its run of terminators. */
  serving(block: Block, position: Instruction | undefined): Region | undefined {
    const region = this.lastFrom(block, position);
    if (!region || !isBefore(region.end, position)) return region;
    return region.end === firstTerminator(this.target, block) ? region : undefined;
  }

  /** Puts an instruction into a region, before `position`. */
  insert(instr: Instruction, region: Region, position: Instruction | undefined): void {
    region.block.insert(instr, position);
    if (region.begin === position) this.moveBegin(region, instr);
  }

  /** Takes an instruction out of its region. */
  remove(instr: Instruction, region: Region): void {
    if (region.begin === instr) this.moveBegin(region, instr.next);
    instr.remove();
  }

  /** The regions that end where this one begins, empty ones among them, go on doing so. */
  private moveBegin(region: Region, to: Instruction | undefined): void {
    const from = region.begin;
    const list = this.in(region.block);
    region.begin = to;
    for (let at = list.indexOf(region) - 1; at >= 0 && list[at].end === from; at--) {
      list[at].end = to;
      if (list[at].begin === from) list[at].begin = to;
    }
  }

  private lastFrom(block: Block, position: Instruction | undefined): Region | undefined {
    const list = this.in(block);
    let low = 0;
    for (let high = list.length; low < high; ) {
      const middle = (low + high) >> 1;
      if (isBefore(position, list[middle].begin)) high = middle;
      else low = middle + 1;
    }
    return low > 0 ? list[low - 1] : undefined;
  }

  private cut(block: Block): Region[] {
    const end = firstTerminator(this.target, block);
    const list: Region[] = [];
    let begin = block.firstNonPhi();
    for (let instr = begin; instr && instr !== end; instr = instr.next) {
      if (instr.isDebug || !(instr.next?.bundled || isBoundary(this.target, instr))) continue;
      list.push({ block, begin, end: instr });
      while (instr.next?.bundled) instr = instr.next;
      begin = instr.next;
    }
    list.push({ block, begin, end });
    return list;
  }

  private sortAndCheck(list: Region[]): void {
    const { block } = list[0];
    const compare = (a: Instruction | undefined, b: Instruction | undefined): number =>
      Number(isBefore(b, a)) - Number(isBefore(a, b));
    list.sort((a, b) => compare(a.begin, b.begin) || compare(a.end, b.end));
    let least = block.firstNonPhi();
    for (const { begin, end } of list) {
      const isInside = (begin?.block ?? block) === block && (end?.block ?? block) === block;
      if (!isInside || isBefore(begin, least) || isBefore(end, begin)) {
        throw new RangeError(`a region of bb.${block.number} leaves the block, holds a PHI or overlaps another`);
      }
      least = end;
    }
    if (isBefore(firstTerminator(this.target, block), least)) {
      throw new RangeError(`a region of bb.${block.number} holds a terminator`);
    }
  }
}
