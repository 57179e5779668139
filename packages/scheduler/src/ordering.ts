import {
  type Code,
  type EffectOrder,
  type Instruction,
  memoized,
  OperandFlag,
  OperandKind,
  REGISTER_NAMES,
  type Target,
} from "@ssara/mir-ir/internal";
import { EVERY_CHAIN } from "./kinds.js";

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
  private readonly ofRegister: (register: number) => readonly { resource: Resource; isReserved: boolean }[];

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
    this.ofRegister = memoized((register: number) => {
      const units = target.registerUnits(REGISTER_NAMES.names[register]) ?? [];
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

  visitRegisters({ kinds, values, flags, firstOperands, endOperands }: Code, id: number, node: number): void {
    for (let at = firstOperands[id]; at < endOperands[id]; at++) {
      if (kinds[at] !== OperandKind.Physical) continue;
      const units = this.ofRegister(values[at]);
      for (let unit = 0; unit < units.length; unit++) {
        const { resource, isReserved } = units[unit];
        if (flags[at] & OperandFlag.Def) resource.write(node, (flags[at] & OperandFlag.Dead) !== 0 && !isReserved);
        else resource.read(node);
      }
    }
  }
}
