import type { Instruction } from "@ssara/mir-ir";
import type { RematListener, RematRegister } from "./remat-register.js";
import type { Rematerializer } from "./rematerializer.js";

/**
 * Records a rematerializer's edits from the moment that it is made, and can undo them.
 *
 * It undoes the latest edit first. So the instruction that followed a deleted one is always back in place when it
 * is needed, be it an original or a clone, and the function comes back exactly as it was. Rollbackers may nest, if
 * the inner ones roll back first.
 */
export class Rollbacker implements RematListener {
  private undoSteps: (() => void)[] = [];
  private isRollingBack = false;

  /** Attaches itself. {@link Rematerializer.removeListener} ends the recording. */
  constructor(private readonly rematerializer: Rematerializer) {
    rematerializer.addListener(this);
  }

  /** Records a creation. */
  created(handle: RematRegister): void {
    this.record(() => this.rematerializer.graph.erase(handle));
  }

  /** Records a deletion. */
  willDelete(handle: RematRegister): void {
    const followers = handle.definitions.map(({ next }) => next);
    this.record(() => this.rematerializer.graph.insert(handle, followers));
  }

  /** Records an operand. */
  willChangeOperand(instr: Instruction, index: number): void {
    const operand = instr.operands[index];
    this.record(() => this.rematerializer.graph.setOperand(instr, index, operand));
  }

  /** Undoes all that was recorded, and starts afresh. Other listeners hear of the edits that this takes. */
  rollback(): void {
    this.isRollingBack = true;
    for (const undo of this.undoSteps.reverse()) undo();
    this.undoSteps = [];
    this.isRollingBack = false;
  }

  private record(undo: () => void): void {
    if (!this.isRollingBack) this.undoSteps.push(undo);
  }
}
