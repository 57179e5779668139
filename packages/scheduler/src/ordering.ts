import {
  type Bank,
  type EffectOrder,
  type FunctionTable,
  type Instruction,
  memoized,
  Op,
  OperandFlag,
  type Target,
  Trait,
} from "@ssara/mir-ir/internal";

/** How freely an instruction moves within its block. */
export enum Kind {
  /** Its operands alone hold it. */
  Pure = 0,
  /** It reads memory that never changes. */
  ConstantLoad = 1,
  /** It reads memory, and keeps its order with all that are not pure. */
  Load = 2,
  /** It has some other effect, and keeps its order likewise. */
  Effect = 3,
  /** Nothing moves past it. */
  Boundary = 4,
}

/** The instruction's {@link Kind}. */
export function kindOf(
  target: Target,
  { infos, traits }: FunctionTable,
  instr: Instruction,
  effectOrder?: EffectOrder,
): Kind {
  const info = infos[instr.id];
  const own = traits[instr.id];
  if (own & Trait.Alias && !instr.bundled && !instr.next?.bundled) return Kind.Pure;
  if (!info || info.isCall || own & Trait.ChangesMask || instr.bundled || instr.next?.bundled) return Kind.Boundary;
  if (own & Trait.Fixed && passesFixedValue(target, instr)) return Kind.Boundary;
  // Most instructions name no physical register but those that they read implicitly.
  const isPlain = !(own & (Trait.Fixed | Trait.WritesReserved)) && instr.opcodeId !== Op.Copy;
  const byRegisters = isPlain ? Kind.Pure : kindByFixedRegisters(target, instr);
  if (effectOrder) {
    if (byRegisters === Kind.Boundary) return Kind.Boundary;
    if (target.slotAccessOf(instr) || (info.hasSideEffects && effectOrder.chainsOf(instr) !== EVERY_CHAIN))
      return Kind.Effect;
  }
  if (info.hasSideEffects) return Kind.Boundary;
  if (info.mayLoad) return target.isRecomputable(instr) ? Kind.ConstantLoad : Kind.Load;
  if (byRegisters !== Kind.Pure) return byRegisters;
  if (instr.opcodeId === Op.Copy) return Kind.Pure;
  if (info.isMeta) return instr.opcodeId === Op.Kill ? Kind.Effect : Kind.Boundary;
  return (target.isReorderable?.(instr) ?? target.isRecomputable(instr)) ? Kind.Pure : Kind.Effect;
}

/** Whether it reads or writes a value in a numbered register, which would live longer if it left the value's copy. */
function passesFixedValue(target: Target, { operands }: Instruction): boolean {
  for (let at = 0; at < operands.length; at++) {
    const operand = operands[at];
    if (operand.kind !== "physical" || operand.has(OperandFlag.Dead)) continue;
    for (const unit of target.registerUnits(operand.name) ?? []) {
      const bank = target.isReserved(unit) ? undefined : bankOf(target, unit);
      if (bank && isNumbered(bank, unit)) return true;
    }
  }
  return false;
}

function bankOf({ banks }: Target, unit: number): Bank | undefined {
  for (let at = 0; at < banks.length; at++)
    if (unit >= banks[at].firstUnit && unit < banks[at].firstUnit + banks[at].unitCount) return banks[at];
  return undefined;
}

function isNumbered({ firstUnit, unitCount, numberedRegisters = unitCount }: Bank, unit: number): boolean {
  return unit < firstUnit + numberedRegisters;
}

/**
 * Pressure counts virtual registers alone, so it would not show a physical register's live range growing. A copy from
 * or to an allocatable register therefore stays where it is, as does any mention of a physical vector register. An
 * instruction that sets a reserved register keeps its order with other effects.
 */
function kindByFixedRegisters(target: Target, { opcodeId, operands }: Instruction): Kind {
  let kind = Kind.Pure;
  for (let at = 0; at < operands.length; at++) {
    const operand = operands[at];
    if (operand.kind !== "physical" || (operand.has(OperandFlag.Implicit) && !operand.isDef)) continue;
    const unit = target.registerUnits(operand.name)?.[0] ?? 0;
    // A condition register after the numbered ones is one value at most, and is set for each instruction that reads it.
    const bank = bankOf(target, unit);
    if (bank?.masked || (opcodeId === Op.Copy && (!operand.isDef || (bank && isNumbered(bank, unit)))))
      return Kind.Boundary;
    if (operand.isDef && target.isReserved(unit) && !target.isConstant(unit)) kind = Kind.Effect;
  }
  return kind;
}

const EVERY_CHAIN = -1;
/** Keeps the edges from readers to dead writes linear in number. */
const MOST_READERS = 8;

/** Something that nodes read and write, such as a unit, a spill slot or a chain. */
class Resource {
  private writer = -1;
  private readonly readers: number[] = [];
  private readonly deadWriters: number[] = [];

  constructor(private readonly follow: (earlier: number) => void) {}

  read(node: number): void {
    this.follow(this.writer);
    this.readers.push(node);
  }

  /** Dead writes, as of flags, need no order among themselves. */
  write(node: number, isDead = false): void {
    const { readers, deadWriters, follow } = this;
    follow(this.writer);
    for (let at = 0; at < readers.length; at++) follow(readers[at]);
    if (isDead) deadWriters.push(node);
    else while (deadWriters.length > 0) follow(deadWriters.pop() ?? -1);
    // Later dead writes can follow this one in place of many readers.
    if (isDead && readers.length <= MOST_READERS) return;
    this.writer = node;
    readers.length = 0;
  }
}

/** Finds the order that effects, spill slots and physical registers impose on a block's nodes. */
export class Orderings {
  /** Each effect reads this, and one that is in every chain writes it. */
  private readonly effects: Resource;
  private readonly ofChain: (bit: number) => Resource;
  private readonly ofSlot: (slot: number) => Resource;
  private readonly ofRegister: (name: string) => readonly { resource: Resource; isReserved: boolean }[];

  /** @param effectOrder - Without it, all effects form one chain. */
  constructor(
    private readonly target: Target,
    private readonly effectOrder: EffectOrder | undefined,
    follow: (earlier: number) => void,
  ) {
    const create = (_: number): Resource => new Resource(follow);
    const ofUnit = memoized((unit: number) => ({
      resource: create(unit),
      // LLVM does not track such a unit's liveness, and marks its writes `dead` though they are read.
      isReserved: target.isReserved(unit) && !target.isConstant(unit),
    }));
    this.effects = create(0);
    this.ofChain = memoized(create);
    this.ofSlot = memoized(create);
    this.ofRegister = memoized((name: string) => {
      const units = target.registerUnits(name) ?? [];
      // What changes the mask is a boundary, so its readers need no edges.
      return units.some((unit) => target.mask?.units.includes(unit)) ? [] : units.map(ofUnit);
    });
  }

  visitEffect(instr: Instruction, node: number, writesReserved: boolean): void {
    const { effectOrder } = this;
    const access = effectOrder && this.target.slotAccessOf(instr);
    const chains = writesReserved || access ? EVERY_CHAIN : (effectOrder?.chainsOf(instr) ?? EVERY_CHAIN);
    if (access?.kind === "reload") this.ofSlot(access.slot).read(node);
    else if (access) this.ofSlot(access.slot).write(node);
    else if (chains === EVERY_CHAIN) this.effects.write(node);
    else {
      this.effects.read(node);
      const isPassive = effectOrder?.isPassive?.(instr);
      for (let left = chains; left !== 0; left &= left - 1) {
        if (isPassive) this.ofChain(left & -left).read(node);
        else this.ofChain(left & -left).write(node);
      }
    }
  }

  visitRegisters({ operands }: Instruction, node: number): void {
    for (let at = 0; at < operands.length; at++) {
      const operand = operands[at];
      if (operand.kind !== "physical") continue;
      for (const { resource, isReserved } of this.ofRegister(operand.name)) {
        if (operand.isDef) resource.write(node, operand.has(OperandFlag.Dead) && !isReserved);
        else resource.read(node);
      }
    }
  }
}
