/**
 * Lets instructions make the accesses that the spiller put next to them, where the target has forms for that.
 *
 *     %1 = RELOAD %stack.0
 *     %2 = ADD %1(tied), 1      =>      ADD %stack.0, 1
 *     SPILL %2, %stack.0
 */
import {
  type FunctionContext,
  functionTable,
  type Instruction,
  type Mention,
  type SlotOperands,
  splitDebugValue,
  tiedDefOf,
  type VirtualRegister,
} from "@ssara/mir-ir/internal";

/** How many instructions may stand between a load and the one that absorbs it. */
const FURTHEST_LOAD = 4;

/**
 * Folds each reload, load of a constant and spill that serves just one instruction into that instruction.
 *
 * @param added - The instructions that the spiller added.
 * @param affected - The registers whose definitions it added, or whose uses it changed.
 */
export function absorbAccesses(
  context: FunctionContext,
  added: readonly Instruction[],
  affected: readonly VirtualRegister[],
): void {
  const { target } = context;
  if (!target.slotOperands?.absorb) return;
  const absorber = new Absorber(context, target.slotOperands);
  for (const instr of added)
    if (instr.block && target.slotAccessOf(instr)?.kind === "spill") absorber.absorbStore(instr);
  for (const register of affected) {
    const instr = context.get(functionTable).lanes.definitionOf(register);
    const result = instr?.memory ? instr.operands[0] : undefined;
    if (!instr || result?.kind !== "virtual" || result.register !== register || result.subreg) continue;
    if (target.slotAccessOf(instr) || target.isRecomputable(instr)) absorber.absorbLoad(instr, register);
  }
}

class Absorber {
  constructor(
    private readonly context: FunctionContext,
    private readonly operands: SlotOperands,
  ) {}

  absorbStore(store: Instruction): void {
    const { target } = this.context;
    const { register: stored, slot, bits } = target.slotAccessOf(store) ?? {};
    if (stored?.kind !== "virtual" || this.soleUserOf(stored.register)?.instr !== store) return;
    const table = this.context.get(functionTable);
    const [{ instr, index }] = table.defsOf(stored.register);
    if (previousOf(store) !== instr || instr.bundled) return;
    const tied = instr.operands.find((_, at) => tiedDefOf(target, instr, at) === index);
    const load = tied?.kind === "virtual" ? table.lanes.definitionOf(tied.register) : undefined;
    if (tied) {
      const reload = load && target.slotAccessOf(load);
      // A narrower reload may clear the other bits, which an update in place would keep.
      const isUpdate = tied.kind === "virtual" && load && reload?.slot === slot && reload?.bits === bits;
      if (!isUpdate || this.soleUserOf(tied.register)?.instr !== instr || !this.isNear(load, instr)) return;
      if (
        instr.operands.some((other) => other !== tied && other.kind === "virtual" && other.register === tied.register)
      )
        return;
    }
    this.replace(instr, this.operands.absorb?.(instr, index, store), load ? [load, store] : [store]);
  }

  absorbLoad(load: Instruction, register: VirtualRegister): void {
    const { target } = this.context;
    const user = this.soleUserOf(register);
    if (!user || !this.isNear(load, user.instr)) return;
    const { instr, operand } = user;
    const { flags, annotations, memory, line } = instr;
    for (const form of [instr, ...(target.variantsOf?.(instr) ?? [])]) {
      const index = form.operands.indexOf(operand);
      if (tiedDefOf(target, form, index) >= 0 || !this.tiesOnlyEnding(form, instr)) continue;
      const folded = this.operands.absorb?.(Object.assign(form, { flags, annotations, memory, line }), index, load);
      if (folded?.operands.every((each) => each.kind !== "virtual" || each.register !== register)) {
        this.replace(instr, folded, [load]);
        return;
      }
    }
  }

  /** Whether a commuted form ties no value that lives on, which would cost a copy. */
  private tiesOnlyEnding(form: Instruction, instr: Instruction): boolean {
    const { lanes } = this.context.get(functionTable);
    return form.operands.every((operand, at) => {
      if (operand === instr.operands[at] || tiedDefOf(this.context.target, form, at) < 0) return true;
      if (operand.kind !== "virtual" || this.soleUserOf(operand.register)?.instr !== instr) return false;
      return lanes.definitionOf(operand.register)?.block === instr.block;
    });
  }

  /** A mention by the one instruction that reads the register, if just one does. */
  private soleUserOf(register: VirtualRegister): Mention | undefined {
    const uses = this.context
      .get(functionTable)
      .usesOf(register)
      .filter(({ instr }) => !instr.isDebug);
    return uses.every(({ instr }) => instr === uses[0].instr && !instr.isPhi && !instr.bundled) ? uses[0] : undefined;
  }

  /** Whether the load could stand right before the instruction. Only a store can change its slot. */
  private isNear(load: Instruction, instr: Instruction): boolean {
    const { infos } = this.context.get(functionTable);
    let between = previousOf(instr);
    for (let count = 0; between && between !== load && count < FURTHEST_LOAD; count++) {
      if (infos[between.id]?.mayStore !== false || infos[between.id]?.isCall) return false;
      between = previousOf(between);
    }
    return between === load;
  }

  private replace(instr: Instruction, folded: Instruction | undefined, accesses: readonly Instruction[]): void {
    if (!folded) return;
    const { context } = this;
    const table = context.get(functionTable);
    const gone = [instr, ...accesses].flatMap(({ operands: [result] }) =>
      result.kind === "virtual" && result.isDef && !folded.operands.includes(result)
        ? table.usesOf(result.register)
        : [],
    );
    for (const use of gone) if (use.instr.isDebug) splitDebugValue(use.instr, use.operand, [], 0);
    instr.block?.insert(folded, instr);
    for (const each of [instr, ...accesses]) each.remove();
    context.count("absorbed-accesses", accesses.length);
  }
}

function previousOf(instr: Instruction): Instruction | undefined {
  let { previous } = instr;
  while (previous?.isDebug) previous = previous.previous;
  return previous;
}
