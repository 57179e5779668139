import { type Instruction, OperandFlag, type PhysicalOperand } from "@ssara/mir-ir";
import { type Copy, isInBundle, type Machine } from "./machine.js";
import { overlap, type Register } from "./registers.js";

/** A copy that the walk has passed. */
interface Passed {
  readonly copy: Copy;
  readonly to: Register;
  readonly from: Register;
  readonly time: number;
}

/**
 * Forwards the sources of copies to their readers, and removes copies that change nothing.
 *
 * A clock stands in for invalidation: a unit still equals its origin if neither was written after the copy. So a write
 * costs one store for each unit, and a new block costs nothing.
 */
export class ForwardWalk {
  private clock = 0;
  /** Copies before these times hold no more: any copy, and copies of masked registers. */
  private blockStart = 0;
  private lastWake = 0;
  private readonly writtenAt: Int32Array;
  /** By unit, the copy that wrote it last, and the unit that it came from. */
  private readonly copyTo: (Passed | undefined)[];
  private readonly origins: Int32Array;
  /** By unit that a copy has named since its last write, the kill flags since, which a later read makes wrong. */
  private readonly kills: (PhysicalOperand[] | undefined)[];

  constructor(private readonly machine: Machine) {
    const { unitCount } = machine.target;
    this.writtenAt = new Int32Array(unitCount);
    this.origins = new Int32Array(unitCount);
    this.copyTo = new Array(unitCount).fill(undefined);
    this.kills = new Array(unitCount).fill(undefined);
  }

  /** Walks from the first of a block's copies to its end. */
  run(all: readonly Copy[]): void {
    const copies = all.filter(({ instr }) => instr.block);
    this.blockStart = this.clock;
    let seen = 0;
    for (let instr: Instruction | undefined = copies[0]?.instr; instr; ) {
      const next: Instruction | undefined = instr.next;
      this.clock++;
      if (seen < copies.length && copies[seen].instr === instr) this.visitCopy(copies[seen++]);
      else if (!instr.isDebug) {
        const current = this.untie(instr);
        this.read(current);
        this.write(current);
      }
      instr = next;
    }
  }

  /** A copy that only feeds a tied input is not needed if the instruction has a form that reads the copy's source. */
  private untie(instr: Instruction): Instruction {
    const { target, registers } = this.machine;
    const tie = target.untiedFormOf && !isInBundle(instr) ? this.machine.infoOf(instr)?.ties[0] : undefined;
    const input = tie && instr.operands[tie[1]];
    if (input?.kind !== "physical" || !input.isRead) return instr;
    const passed = this.holding(registers.of(input, instr).units[0]);
    if (!passed?.copy.isPlain || !passed.copy.source.isRead || !passed.copy.source.has(OperandFlag.Renamable))
      return instr;
    const isCovered = (target.registerBits?.(passed.to.name) ?? 0) >= (target.registerBits?.(input.name) ?? 0);
    const form = isCovered && target.untiedFormOf?.(instr, passed.from.name);
    if (!form) return instr;
    instr.replaceBy(form);
    this.keepAlive(passed.from);
    this.machine.note("untied");
    return form;
  }

  private visitCopy(copy: Copy): void {
    const { instr, destination, source } = copy;
    if (this.removeIfRedundant(copy)) return;
    const before = source.nameId;
    this.read(instr, copy);
    if (source.nameId !== before && this.removeIfRedundant(copy)) return;
    this.write(instr);
    const to = this.machine.registers.of(destination);
    const from = this.machine.registers.of(source);
    if (from.isReserved && !from.isConstant) return;
    const passed: Passed = { copy, to, from, time: this.clock };
    for (let lane = 0; lane < to.units.length; lane++) {
      this.copyTo[to.units[lane]] = passed;
      this.origins[to.units[lane]] = from.units[lane];
      this.kills[to.units[lane]] = [];
      this.kills[from.units[lane]] ??= [];
    }
    for (const operand of instr.operands) if (operand.kind === "physical") this.noteKill(operand);
  }

  /** The copy that made the unit equal to its origin, if they still are. */
  private holding(unit: number): Passed | undefined {
    const passed = this.copyTo[unit];
    if (!passed || passed.time <= (passed.to.isMasked ? Math.max(this.lastWake, this.blockStart) : this.blockStart)) {
      return undefined;
    }
    return this.writtenAt[this.origins[unit]] < passed.time ? passed : undefined;
  }

  private removeIfRedundant(copy: Copy): boolean {
    const { instr, destination, source } = copy;
    const to = this.machine.registers.of(destination);
    const from = this.machine.registers.of(source);
    if (!copy.isPlain) return false;
    // A copy of an undefined register to itself is what defines it.
    const isRedundant =
      to === from
        ? source.isRead
        : to.units.every((unit, lane) => this.areEqual(unit, from.units[lane], to, from, instr.opcodeId));
    if (!isRedundant) return false;
    this.keepAlive(to);
    for (const unit of to.units) this.holding(unit)?.copy.destination.set(OperandFlag.Dead, false);
    instr.remove();
    this.machine.note("copies-redundant");
    return true;
  }

  /** Whether one of two units is a copy of the other, or both are copies of a third. */
  private areEqual(a: number, b: number, to: Register, from: Register, opcodeId: number): boolean {
    const originOf = (unit: number, register: Register): number => {
      const passed = this.holding(unit);
      if (!passed?.copy.source.isRead || (passed.copy.isPartial && passed.copy.instr.opcodeId !== opcodeId))
        return unit;
      return passed.to === register || (passed.to.isWhole && passed.from.isWhole) ? this.origins[unit] : unit;
    };
    if (!to.isWhole || !from.isWhole) {
      return originOf(a, to) === b
        ? this.holding(a)?.from === from
        : originOf(b, from) === a && this.holding(b)?.from === to;
    }
    const [first, second] = [originOf(a, to), originOf(b, from)];
    return first === b || second === a || first === second;
  }

  private read(instr: Instruction, copy?: Copy): void {
    const { operands } = instr;
    for (let at = 0; at < operands.length; at++) {
      const operand = operands[at];
      if (operand.kind !== "physical" || operand.isDef) continue;
      if (operand.flags & OperandFlag.Renamable) this.forward(instr, at, operand, copy);
      this.noteKill(operand);
    }
  }

  private noteKill(operand: PhysicalOperand): void {
    if (!(operand.flags & OperandFlag.Kill)) return;
    const { units } = this.machine.registers.of(operand);
    for (let lane = 0; lane < units.length; lane++) this.kills[units[lane]]?.push(operand);
  }

  private keepAlive({ units }: Register): void {
    for (const unit of units) {
      for (const operand of this.kills[unit]?.splice(0) ?? []) operand.set(OperandFlag.Kill, false);
    }
  }

  private forward(instr: Instruction, index: number, use: PhysicalOperand, copy: Copy | undefined): void {
    const { machine } = this;
    const register = machine.registers.of(use, instr);
    const passed = this.holding(register.units[0]);
    if (!passed || !machine.isRenamable(instr, index)) return;
    const origin = this.originOf(register, passed);
    if (!origin || !machine.target.acceptsRegister(instr, index, origin.name)) return;
    const isInTheWay = (operand: PhysicalOperand, at: number): boolean =>
      operand.isDef && (copy ? operand.nameId !== origin.nameId : machine.isEarlyClobber(instr, at));
    // A copy that overwrote a part of its own source could be forwarded no further.
    if (machine.names(instr, origin, isInTheWay) || overlap(origin, register)) return;
    const sources = register.units.map((unit) => this.copyTo[unit]?.copy.source);
    use.name = origin.name;
    use.set(OperandFlag.Kill, false);
    use.set(OperandFlag.Undef, !sources.some((source) => source?.isRead));
    use.set(OperandFlag.Renamable, !origin.isReserved && sources.every((source) => source?.has(OperandFlag.Renamable)));
    this.keepAlive(origin);
    machine.note("uses-forwarded");
  }

  /** The register that this one is a copy of: a copy's source, a part of one, or several copies' sources together. */
  private originOf(register: Register, first: Passed): Register | undefined {
    const copies = register.units.map((unit) => this.holding(unit));
    if (first.to === register && copies.every((passed) => passed === first)) return first.from;
    if (!register.isWhole || !copies.every((passed) => passed?.to.isWhole && passed.from.isWhole)) return undefined;
    return this.machine.registers.withUnits(register.units.map((unit) => this.origins[unit]));
  }

  private write(instr: Instruction): void {
    const { registers, target } = this.machine;
    const { operands } = instr;
    for (let at = 0; at < operands.length; at++) {
      const operand = operands[at];
      if (operand.kind === "text") this.overwrite(target.clobberedUnits(instr));
      if (operand.kind !== "physical" || !operand.isDef) continue;
      const register = registers.of(operand, instr);
      if (!register.isConstant) this.overwrite(register.units);
      // Threads that are switched on missed the earlier copies. Switching some off does no harm.
      if (register.isMask && (target.mask?.effectOf(instr) ?? "narrow") !== "narrow") this.lastWake = this.clock;
    }
  }

  private overwrite(units: readonly number[]): void {
    for (let lane = 0; lane < units.length; lane++) {
      const unit = units[lane];
      this.writtenAt[unit] = this.clock;
      this.copyTo[unit] = undefined;
      this.kills[unit] = undefined;
    }
  }
}
