import { printBlock } from "../text/print.js";
import type { MachineFunction } from "./function.js";
import type { Instruction } from "./instruction.js";
import type { Operand } from "./operand.js";

/** A physical register that holds a value when a block is entered. */
export interface LiveIn {
  /** The name, without `$`. */
  readonly name: string;
  /** LLVM's lane mask as written, such as `0x0000000000000003`, when only part of the register is live. */
  readonly laneMask?: string;
}

/** A basic block: a doubly linked list of instructions. {@link MachineFunction.createBlock} makes one. */
export class Block {
  /** The position in {@link MachineFunction.blocks}: dense, so that it can index typed arrays. */
  index = 0;
  /** @internal What its label says, read once since every walk over edges asks. */
  isLandingPad = false;
  /** @internal */
  isAsmGotoLabel = false;
  /** The physical registers that are live on entry. */
  liveIns: LiveIn[] = [];
  /** @hidden The id of the first instruction, or -1. */
  firstId = -1;
  /** @hidden */
  lastId = -1;
  /** @internal Whether the instructions need numbering again before their order is compared. */
  orderIsStale = false;
  /** @hidden What the function's columns call it. Unlike the index, it never changes. */
  readonly id: number;
  /** @internal The file lists no successors, and only a target can tell whether the block falls through. */
  mayFallThrough = false;
  private labelText = "";
  private readonly successorList: Block[] = [];
  private readonly predecessorList: Block[] = [];
  /** @internal */
  readonly weights: (number | undefined)[] = [];
  /** The blocks that control may go to. */
  readonly successors: readonly Block[] = this.successorList;
  /** The blocks that control may come from. */
  readonly predecessors: readonly Block[] = this.predecessorList;

  /** @internal */
  constructor(
    /** The function that holds it. */
    readonly parent: MachineFunction,
    /** The number after `bb.`. */
    readonly number: number,
  ) {
    this.id = parent.code.blocks.push(this) - 1;
  }

  /** What follows the number in the label, such as `.loop` or ` (%ir-block.3, align 16)`. */
  get label(): string {
    return this.labelText;
  }

  set label(label: string) {
    this.labelText = label;
    this.isLandingPad = label !== "" && /[(,] ?landing-pad\b/.test(label);
    this.isAsmGotoLabel = label.includes("inlineasm-br-indirect-target");
  }

  /** The first instruction. */
  get first(): Instruction | undefined {
    return this.firstId < 0 ? undefined : this.parent.code.instrAt(this.firstId);
  }

  /** The last instruction. */
  get last(): Instruction | undefined {
    return this.lastId < 0 ? undefined : this.parent.code.instrAt(this.lastId);
  }

  /** For each successor, its share of 2³¹ where the file gives one. */
  get successorWeights(): readonly (number | undefined)[] {
    return this.weights;
  }

  /** Adds an edge. The branch instruction is the caller's to add. */
  addSuccessor(successor: Block, weight?: number): void {
    this.successorList.push(successor);
    this.weights.push(weight);
    successor.predecessorList.push(this);
    this.parent.graphVersion++;
  }

  /** Makes the edges to `from` lead to `to`. Branches and PHIs are the caller's to change. */
  replaceSuccessor(from: Block, to: Block): void {
    this.successorList.forEach((successor, at) => {
      if (successor !== from) return;
      this.successorList[at] = to;
      from.predecessorList.splice(from.predecessorList.indexOf(this), 1);
      to.predecessorList.push(this);
    });
    this.parent.graphVersion++;
  }

  /** Removes the edges to `successor`, and the inputs that its PHIs take from here. The branch is the caller's to remove. */
  removeSuccessor(successor: Block): void {
    const { successorList } = this;
    for (let at = successorList.indexOf(successor); at >= 0; at = successorList.indexOf(successor, at)) {
      successorList.splice(at, 1);
      this.weights.splice(at, 1);
      successor.predecessorList.splice(successor.predecessorList.indexOf(this), 1);
    }
    if (successor.index === this.index + 1) this.mayFallThrough = false;
    for (const phi of successor.phis()) {
      const namesThis = (operand: Operand | undefined): boolean => operand?.kind === "block" && operand.block === this;
      phi.operands = phi.operands.filter((operand, at, all) => !namesThis(operand) && !namesThis(all[at + 1]));
    }
    this.parent.graphVersion++;
  }

  /** The instructions, as an array that later edits leave alone. */
  instructions(): Instruction[] {
    const all: Instruction[] = [];
    for (let instr = this.first; instr; instr = instr.next) all.push(instr);
    return all;
  }

  /** The PHIs at the top. */
  phis(): Instruction[] {
    const phis: Instruction[] = [];
    for (let instr = this.first; instr?.isPhi; instr = instr.next) phis.push(instr);
    return phis;
  }

  /** The first instruction after the PHIs. */
  firstNonPhi(): Instruction | undefined {
    let instr = this.first;
    while (instr?.isPhi) instr = instr.next;
    return instr;
  }

  /** Puts `instr` before `position`, or at the end, taking it from where it was. Constant time. */
  insert(instr: Instruction, position?: Instruction): Instruction {
    if (position && position.block !== this) throw new RangeError(`the position is not in bb.${this.number}`);
    if (instr === position) return instr;
    const { code } = this.parent;
    if (instr.code && instr.block === this) code.unlink(instr.id);
    else instr.enter(this);
    code.link(instr.id, this, position ? position.id : -1);
    return instr;
  }

  /** The label and the instructions in MIR syntax. */
  toString(): string {
    return printBlock(this);
  }
}
