import {
  type Block,
  type FunctionContext,
  functionTable,
  type Instruction,
  type SsaRepair,
  type StackObject,
  splitEdge,
  type VirtualOperand,
  type VirtualRegister,
} from "@ssara/mir-ir/internal";
import { absorbAccesses } from "./absorb.js";
import { removeDeadCode } from "./dead-code.js";
import { fold } from "./folds.js";
import type { Place } from "./stores.js";

/** What all banks have decided to change. */
export class Edits {
  /** The registers that will no longer be in SSA form. A reload defines its lanes anew in their old register. */
  readonly redefined = new Set<VirtualRegister>();
  /** The copies that only take a reloaded tuple apart. */
  readonly unpackings: Instruction[] = [];
  /** Changes to instructions that others may be placed by, and which must therefore wait for those. */
  readonly removals: (() => void)[] = [];
  private readonly additions: { readonly place: Place; readonly instr: Instruction }[] = [];
  private readonly slotOperands = new Map<Instruction, Map<number, StackObject>>();

  constructor(private readonly context: FunctionContext) {}

  /** Instructions for one place keep their order. */
  add(place: Place, instr: Instruction): void {
    this.additions.push({ place, instr });
  }

  addFirst(place: Place, instr: Instruction): void {
    this.additions.unshift({ place, instr });
  }

  putSlot(instr: Instruction, index: number, slot: StackObject): void {
    this.slotOperands.set(instr, (this.slotOperands.get(instr) ?? new Map()).set(index, slot));
  }

  /** Changes the code, and leaves it in SSA form. */
  apply(repairSsa: SsaRepair): void {
    const { context, additions, redefined } = this;
    if (additions.length + redefined.size + this.removals.length + this.slotOperands.size === 0) return;
    for (const { place, instr } of additions) if (!place.successor) place.block.insert(instr, place.position);
    for (const remove of this.removals) remove();
    for (const [instr, slots] of this.slotOperands) fold(context, instr, slots);
    // This comes last, since new blocks outdate all that is known by block.
    const middles = new Map<string, Block>();
    for (const { place, instr } of additions) {
      if (!place.successor) continue;
      const edge = `${place.block.id} ${place.successor.id}`;
      const middle = middles.get(edge) ?? splitEdge(context.target, place.block, place.successor);
      middles.set(edge, middle);
      middle.insert(instr, middle.last);
    }
    if (middles.size > 0) context.count("split-edges", middles.size);
    const firstNew = context.fn.registers.length;
    context.invalidate();
    repairSsa(context, redefined);
    context.invalidate();
    for (const copy of this.unpackings) this.readThrough(copy);
    const affected = [...redefined, ...context.fn.registers.slice(firstNew)];
    removeDeadCode(context, affected);
    absorbAccesses(
      context,
      additions.map(({ instr }) => instr),
      affected,
    );
    context.invalidate();
  }

  /** Lets the readers of a copy read its source, so that it dies. */
  private readThrough(copy: Instruction): void {
    const [result, source] = copy.operands as readonly VirtualOperand[];
    for (const { operand } of this.context.get(functionTable).usesOf(result.register)) {
      if (operand.subreg) continue;
      operand.register = source.register;
      operand.subreg = source.subreg;
    }
  }
}
