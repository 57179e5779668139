import {
  type Block,
  type Divergence,
  divergence,
  type FunctionContext,
  firstTerminator,
  type Instruction,
  Op,
  type VirtualRegister,
} from "@ssara/mir-ir";
import { bundleHead, comparePlaces, placeAfter, type Site } from "./sites.js";

const LABELS = [Op.EhLabel, Op.GcLabel, Op.AnnotationLabel, Op.DebugLabel];

/** Where copies of a register may stand. A copy of a masked register must run on every thread that passes. */
export class CopyPlaces {
  private readonly sleep: Divergence;
  private readonly ends = new Map<Block, Instruction | undefined>();
  private readonly maskedEnds = new Map<Block, Instruction | undefined>();
  private masksAreFollowed: boolean | undefined = undefined;

  constructor(private readonly context: FunctionContext) {
    this.sleep = context.get(divergence);
  }

  /** Whether copies of the threads that are on are enough: no instruction looks at the register in the others. */
  canCopy(register: VirtualRegister, sites: readonly Site[]): boolean {
    const { fn, target } = this.context;
    const { mask } = target;
    if (!mask || !this.isMasked(register)) return true;
    this.masksAreFollowed ??=
      this.sleep.isStructured &&
      fn.blocks.every((block) => block.instructions().every((instr) => mask.effectOf(instr) !== "enter-whole-wave"));
    const crossesThreads = (head: Instruction): boolean => {
      for (let instr: Instruction | undefined = head; instr; instr = instr.next?.bundled ? instr.next : undefined) {
        if (mask.writesIdleThreads(instr) || target.opcode(instr.opcode)?.isConvergent) return true;
      }
      return false;
    };
    return this.masksAreFollowed && !sites.some(({ at }) => at && crossesThreads(at));
  }

  /** Whether the block has any place for a copy. */
  isOpen(block: Block, register: VirtualRegister): boolean {
    if (this.isMasked(register) && this.sleep.isSealed(block)) return false;
    return comparePlaces(this.top(block), this.end(block, register)) <= 0;
  }

  /** Whether a copy may stand before `position`, or at the block's end. */
  allows(block: Block, position: Instruction | undefined, register: VirtualRegister): boolean {
    return (
      this.isOpen(block, register) &&
      comparePlaces(this.top(block), position) <= 0 &&
      comparePlaces(position, this.end(block, register)) <= 0
    );
  }

  /** After the PHIs, the labels and the code that switches threads on, which llc wants first for any bank. */
  top(block: Block): Instruction | undefined {
    let position = this.sleep.firstAwake(block);
    while (position && LABELS.includes(position.opcodeId)) position = placeAfter(position);
    return position;
  }

  /** Before the terminators, and for a masked register before any code that switches threads off. */
  end(block: Block, register: VirtualRegister): Instruction | undefined {
    const { target } = this.context;
    if (!this.ends.has(block)) {
      const terminator = firstTerminator(target, block);
      let position = this.top(block);
      while (position && position !== terminator && !target.mask?.effectOf(position)) position = position.next;
      this.ends.set(block, terminator);
      this.maskedEnds.set(block, position && bundleHead(position));
    }
    return (this.isMasked(register) ? this.maskedEnds : this.ends).get(block);
  }

  private isMasked(register: VirtualRegister): boolean {
    return this.context.target.regClass(register.className)?.bank.masked ?? false;
  }
}
