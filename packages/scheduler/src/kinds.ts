import {
  type Bank,
  type Code,
  type EffectOrder,
  type FunctionContext,
  type FunctionTable,
  functionTable,
  type Instruction,
  Op,
  OperandFlag,
  OperandKind,
  REGISTER_NAMES,
  type Target,
  Trait,
} from "@ssara/mir-ir/internal";

/** How freely an instruction moves within its block. */
export enum Kind {
  /** Its operands alone hold it. */
  Pure = 0,
  /** It reads memory that never changes. */
  ConstantLoad = 1,
  /** It reads memory, and keeps its order with the effects of its chains. */
  Load = 2,
  /** It has some other effect, and keeps its order likewise. */
  Effect = 3,
  /** Nothing moves past it. */
  Boundary = 4,
}

export const EVERY_CHAIN = -1;

/** What a physical register is to the order. */
enum Use {
  /** It is one of a bank's numbered registers, and so not a condition register, which is set for each reader. */
  Numbered = 1,
  /** It is that, and not reserved. */
  HoldsValues = 2,
  Masked = 4,
  /** It is reserved and can change, as MODE is. */
  State = 8,
}

/** Tells the {@link Kind} of a function's instructions. */
export class Kinds {
  private readonly target: Target;
  private readonly code: Code;
  private readonly table: FunctionTable;
  private readonly useOf: (register: number) => number;

  /** @param effectOrder - Without it, whatever has side effects is a boundary. */
  constructor(
    context: FunctionContext,
    private readonly effectOrder: EffectOrder | undefined,
  ) {
    const { target } = context;
    this.target = target;
    this.code = context.fn.code;
    this.table = context.get(functionTable);
    this.useOf = REGISTER_NAMES.facts((name) => useOf(target, name));
  }

  of(instr: Instruction): Kind {
    const { target, effectOrder, code } = this;
    const { id, opcodeId } = instr;
    const info = this.table.infos[id];
    const traits = this.table.traits[id];
    if (code.bundled[id] || (code.nexts[id] >= 0 && code.bundled[code.nexts[id]])) return Kind.Boundary;
    if (traits & Trait.Alias) return Kind.Pure;
    if (!info || info.isCall || traits & Trait.ChangesMask) return Kind.Boundary;
    // Most instructions name no physical register but those that they read implicitly.
    const isPlain = !(traits & (Trait.Fixed | Trait.WritesReserved)) && opcodeId !== Op.Copy;
    const byRegisters = isPlain ? Kind.Pure : this.byRegisters(id);
    if (byRegisters === Kind.Boundary) return Kind.Boundary;
    if (effectOrder && target.slotAccessOf(instr)) return Kind.Effect;
    if (info.hasSideEffects)
      return effectOrder && effectOrder.chainsOf(instr) !== EVERY_CHAIN ? Kind.Effect : Kind.Boundary;
    if (info.mayLoad) return target.isRecomputable(instr) ? Kind.ConstantLoad : Kind.Load;
    if (byRegisters !== Kind.Pure || opcodeId === Op.Copy) return byRegisters;
    if (info.isMeta) return opcodeId === Op.Kill ? Kind.Effect : Kind.Boundary;
    return (target.isReorderable?.(instr) ?? target.isRecomputable(instr)) ? Kind.Pure : Kind.Effect;
  }

  /**
   * Pressure counts virtual registers alone, so it would not show a physical register's live range growing. Whatever
   * passes a value in one therefore stays where it is. Whatever sets a reserved one keeps its order with other effects.
   */
  private byRegisters(id: number): Kind {
    const { kinds, values, flags, opcodes, firstOperands, endOperands } = this.code;
    let kind = Kind.Pure;
    for (let at = firstOperands[id]; at < endOperands[id]; at++) {
      if (kinds[at] !== OperandKind.Physical) continue;
      const use = this.useOf(values[at]);
      const isDef = (flags[at] & OperandFlag.Def) !== 0;
      if (use & Use.HoldsValues && !(flags[at] & OperandFlag.Dead)) return Kind.Boundary;
      if (flags[at] & OperandFlag.Implicit && !isDef) continue;
      if (use & Use.Masked || (opcodes[id] === Op.Copy && (!isDef || use & Use.Numbered))) return Kind.Boundary;
      if (isDef && use & Use.State) kind = Kind.Effect;
    }
    return kind;
  }
}

function useOf(target: Target, name: string): number {
  let use = 0;
  for (const unit of target.registerUnits(name) ?? []) {
    const holds = ({ firstUnit, unitCount }: Bank): boolean => unit >= firstUnit && unit < firstUnit + unitCount;
    const bank = target.banks.find(holds);
    const isReserved = target.isReserved(unit);
    if (bank?.masked) use |= Use.Masked;
    if (bank && unit < bank.firstUnit + (bank.numberedRegisters ?? bank.unitCount))
      use |= isReserved ? Use.Numbered : Use.Numbered | Use.HoldsValues;
    if (isReserved && !target.isConstant(unit)) use |= Use.State;
  }
  return use;
}
