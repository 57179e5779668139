import {
  type Block,
  CLASS_NAMES,
  type FunctionContext,
  functionTable,
  type Instruction,
  type Loop,
  loopForest,
  memoized,
  Op,
  OperandFlag,
  type PhysicalLiveness,
  type PhysicalOperand,
  physicalLiveness,
  REGISTER_NAMES,
  Trait,
  type VirtualRegister,
} from "@ssara/mir-ir/internal";

/**
 * How a physical register behaves: as a part of the execution mask, the same throughout the function without being
 * kept live, as reserved state that changes, such as the floating-point mode, or as any other.
 */
export type Behaviour = "mask" | "steady" | "state" | "plain";

/** Tells which instructions compute the same wherever they stand, and where they may stand. */
export class Mobility {
  private readonly behaviours = REGISTER_NAMES.facts((name) => this.classify(name));
  private readonly isMaskedClass = CLASS_NAMES.facts(
    (name) => this.context.target.regClass(name)?.bank.masked ?? false,
  );
  private readonly isDivergent = memoized((loop: Loop) => this.leavesOneByOne(loop));
  private knownPhysical: PhysicalLiveness | undefined;
  /** The physical units that the function or a callee may write. */
  private written: Set<number> | undefined;

  /** With `followsEdits` it reads the code for each answer, so instructions may be removed or moved meanwhile. */
  constructor(
    private readonly context: FunctionContext,
    private readonly followsEdits = false,
  ) {}

  /** Kept, since outside a held pass the context would compute it again after each clone. */
  private get physical(): PhysicalLiveness {
    this.knownPhysical ??= this.context.get(physicalLiveness);
    return this.knownPhysical;
  }

  /** Whether each thread has its own copy of the register. */
  isMasked({ classId }: VirtualRegister): boolean {
    return this.isMaskedClass(classId);
  }

  behaviourOf({ nameId }: PhysicalOperand): Behaviour {
    return this.behaviours(nameId);
  }

  /**
   * Whether the instruction is pure, nothing reads the physical registers that it writes, and those that it reads
   * mean the same everywhere. The execution mask does for a result that each thread has for itself, unless some code
   * runs on threads that the program switched off. With `allowsState`, it may read reserved registers that change.
   */
  isPortable(instr: Instruction, allowsState = false): boolean {
    if (!instr.block || !this.isPure(instr)) return false;
    let hasMaskedResult = false;
    let hasSharedResult = false;
    let readsMask = false;
    for (const operand of instr.operands) {
      if (operand.kind === "virtual" && operand.isDef) {
        if (this.isMasked(operand.register)) hasMaskedResult = true;
        else if (!operand.has(OperandFlag.Dead)) hasSharedResult = true;
      }
      if (operand.kind !== "physical") continue;
      const behaviour = operand.isDef ? undefined : this.behaviourOf(operand);
      if (!behaviour) {
        if (!this.isUnread(operand, instr.block, instr)) return false;
      } else if (behaviour === "mask" && operand.has(OperandFlag.Implicit)) readsMask = true;
      else if (operand.isRead && behaviour !== "steady" && !(allowsState && behaviour === "state")) return false;
    }
    const hasWholeWave = (this.context.get(functionTable).anyTraits & Trait.WholeWave) !== 0;
    return !(readsMask && hasSharedResult) && !(hasMaskedResult && hasWholeWave);
  }

  /** Whether a clone before `position`, or at the block's end, would overwrite no live physical register and fit beside them. */
  isHarmlessAt(instr: Instruction, block: Block, position: Instruction | undefined): boolean {
    if (position?.bundled) return false;
    for (const operand of instr.operands)
      if (operand.kind === "physical" && operand.isDef && this.isLive(operand.name, block, position)) return false;
    return this.context.target.mask !== undefined || this.fitsBesideFixed(instr, block, position);
  }

  /**
   * The innermost loop around the block that threads leave one by one. Outside it, a scalar that the block defines
   * has the last iteration's value, which is not the one that each thread saw.
   */
  divergentLoopOf(block: Block): Loop | undefined {
    if (!this.context.target.mask) return undefined;
    let loop = this.context.get(loopForest).loopOf(block);
    while (loop && !this.isDivergent(loop)) loop = loop.parent;
    return loop;
  }

  /** Whether the instruction does nothing but compute its outputs from its inputs, physical ones included. */
  private isPure(instr: Instruction): boolean {
    const { target } = this.context;
    if (instr.bundled || instr.next?.bundled || instr.isPhi || instr.isDebug) return false;
    if (this.context.get(functionTable).traits[instr.id] & Trait.Naming) return true;
    if (instr.opcodeId !== Op.Copy) return target.isRecomputable(instr) && !target.mask?.writesIdleThreads(instr);
    const [result, source] = instr.operands;
    if (result.kind !== "virtual" || source.kind !== "virtual") return false;
    return this.isMasked(result.register) || !this.isMasked(source.register);
  }

  /** Pressure does not count physical registers, and on a small machine a call's arguments can take nearly all. */
  private fitsBesideFixed({ operands }: Instruction, block: Block, position: Instruction | undefined): boolean {
    const { target } = this.context;
    const lanes = target.banks.map(() => 0);
    for (const operand of operands) {
      const whole = operand.kind === "virtual" ? target.regClass(operand.register.className) : undefined;
      if (whole) lanes[whole.bank.index] += whole.lanes;
    }
    // One unit of a result's bank is free wherever that result is needed, but of several only one may be.
    const [result, other] = operands.filter((operand) => operand.kind === "virtual" && operand.isDef);
    const own = result?.kind === "virtual" && !other ? target.regClass(result.register.className)?.bank : undefined;
    return target.banks.every((bank) => {
      if (lanes[bank.index] <= Number(bank === own)) return true;
      const live = this.physical;
      const { units } = target.budget(bank);
      const fixed = units.filter((unit) => live.isLiveBefore(unit, block, position)).length;
      return fixed === 0 || fixed + lanes[bank.index] <= units.length;
    });
  }

  private classify(name: string): Behaviour {
    const { target } = this.context;
    const units = target.registerUnits(name);
    if (!units) return "plain";
    if (units.some((unit) => target.mask?.units.includes(unit))) return "mask";
    const isFixed = (unit: number): boolean =>
      target.isConstant(unit) || (target.isReserved(unit) && !this.isWritten(unit));
    if (units.every(isFixed)) return "steady";
    return units.every((unit) => target.isReserved(unit)) ? "state" : "plain";
  }

  private isUnread(operand: PhysicalOperand, block: Block, instr: Instruction): boolean {
    const { target } = this.context;
    const units = target.registerUnits(operand.name);
    if (!units || units.some((unit) => target.isReserved(unit) && !target.isConstant(unit))) return false;
    return operand.has(OperandFlag.Dead) || !this.isLive(operand.name, block, instr.next);
  }

  private isLive(name: string, block: Block, position: Instruction | undefined): boolean {
    const live = this.physical;
    return live.unitsOf(name).some((unit) => {
      if (!this.followsEdits) return live.isLiveBefore(unit, block, position);
      for (let instr = position; instr; instr = instr.next) {
        if (instr.isDebug) continue;
        let isWritten = false;
        for (const operand of instr.operands) {
          if (operand.kind !== "physical" || !live.unitsOf(operand.name).includes(unit)) continue;
          if (operand.isRead) return true;
          isWritten ||= operand.isDef && instr.opcodeId !== Op.Bundle;
        }
        if (isWritten) return false;
      }
      return live.isLiveBefore(unit, block, undefined);
    });
  }

  /** A mask that only ever comes back before the loop is left was narrowed for a branch inside it. */
  private leavesOneByOne(loop: Loop): boolean {
    const { fn, target } = this.context;
    const forest = this.context.get(loopForest);
    const { traits } = this.context.get(functionTable);
    return loop.blocks.some((block) => {
      if (block.successors.every((successor) => forest.contains(loop, successor))) return false;
      for (let id = block.firstId; id >= 0; id = fn.code.nexts[id])
        if (traits[id] & Trait.ChangesMask && (!(traits[id] & Trait.Wakes) || traits[id] & Trait.ReplacesMask))
          return true;
      return target.mask?.idleSuccessor(block) !== undefined;
    });
  }

  private isWritten(unit: number): boolean {
    if (this.written) return this.written.has(unit);
    const { traits, instrs } = this.context.get(functionTable);
    const { target } = this.context;
    this.written = new Set();
    for (let id = 0; id < instrs.length; id++) {
      const instr = traits[id] & (Trait.WritesReserved | Trait.ChangesMask | Trait.Fixed) ? instrs[id] : undefined;
      if (!instr) continue;
      for (const operand of instr.operands)
        if (operand.kind === "physical" && operand.isDef)
          for (const each of target.registerUnits(operand.name) ?? []) this.written.add(each);
      for (const each of target.clobberedUnits(instr)) this.written.add(each);
    }
    return this.written.has(unit);
  }
}
