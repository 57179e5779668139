import { type Block, type Instruction, OperandFlag, type PhysicalOperand } from "@ssara/mir-ir";
import { DebugUsers } from "./debug-users.js";
import { LiveUnits } from "./live-units.js";
import type { Copy, Machine } from "./machine.js";
import { overlap, type Register } from "./registers.js";

/** A copy that ends its source's life, waiting for the walk to reach the source's definition. */
interface Candidate {
  readonly copy: Copy;
  readonly to: Register;
  readonly from: Register;
  /** The reads of the source between the walk's position and the copy. */
  readonly uses: PhysicalOperand[];
  /** When the walk passed the next write of the destination below the copy. */
  readonly overwrittenAt: number;
}

/** Renames definitions to the destinations of the copies that they feed, and finds the copies that nothing reads. */
export class BackwardWalk {
  private clock = 0;
  private readonly live: LiveUnits;
  private readonly debugUsers: DebugUsers;
  private readonly candidates = new Set<Candidate>();
  /** By unit, the candidate that has it in its source or destination. */
  private readonly claims: (Candidate | undefined)[];
  private readonly writtenAt: Int32Array;

  constructor(private readonly machine: Machine) {
    this.live = new LiveUnits(machine);
    this.debugUsers = new DebugUsers(machine.registers);
    this.claims = new Array(machine.target.unitCount).fill(undefined);
    this.writtenAt = new Int32Array(machine.target.unitCount);
  }

  /** Walks up until no copy is left to decide. Tells whether it left a dead copy in place. */
  run(block: Block, all: readonly Copy[], removesDead: boolean): boolean {
    const copies = all.filter(({ instr }) => instr.block);
    this.live.startAtEndOf(block);
    this.debugUsers.clear();
    const { lateLoads } = this.machine.target;
    let leftDeadCopy = false;
    for (let instr = block.last; instr && (copies.length > 0 || this.candidates.size > 0); ) {
      const { previous } = instr;
      this.clock++;
      const copy = copies.length > 0 && copies[copies.length - 1].instr === instr ? copies.pop() : undefined;
      // Above a wait, a register that looks free may still be the destination of a load.
      if (lateLoads?.eventsOf(instr).length) for (const candidate of this.candidates) this.giveUp(candidate);
      const isDead = copy !== undefined && this.isDead(copy);
      if (instr.isDebug) this.debugUsers.add(instr, this.clock);
      else if (isDead && removesDead) this.removeDead(copy);
      else if (copy && !isDead) this.visitCopy(copy);
      else {
        leftDeadCopy ||= isDead;
        this.write(instr);
        this.read(instr);
      }
      instr = previous;
    }
    for (const candidate of this.candidates) this.giveUp(candidate);
    return leftDeadCopy;
  }

  private isDead({ instr }: Copy): boolean {
    return instr.operands.every((operand) => {
      if (operand.kind !== "physical") return operand.kind !== "virtual";
      if (!operand.isDef) return true;
      const register = this.machine.registers.of(operand, instr);
      return !register.isReserved && !this.live.isLive(register);
    });
  }

  private removeDead({ instr, destination, source }: Copy): void {
    const { registers } = this.machine;
    const from = registers.of(source);
    if (!this.debugUsers.isEmpty) {
      this.debugUsers.redirect(registers.of(destination), source.isRead ? from : undefined, this.nextWrite(from));
    }
    // A fixed register has its value for a reason that the operands may not show, so the value stays.
    if (source.isRead && !source.has(OperandFlag.Renamable)) this.live.read(from);
    instr.remove();
    this.machine.note("copies-dead");
  }

  private visitCopy(copy: Copy): void {
    const { instr, destination, source } = copy;
    const { registers } = this.machine;
    const from = registers.of(source);
    const endsSource = !this.live.isLive(from) || (source.has(OperandFlag.Kill) && !this.isReadLater(instr, from));
    const overwrittenAt = this.nextWrite(registers.of(destination));
    const named = destination.nameId;
    this.write(instr);
    this.read(instr);
    const to = registers.of(destination);
    if (!copy.isPlain || !endsSource || !source.isRead || !source.has(OperandFlag.Renamable)) return;
    if (from.isReserved || from.isMasked !== to.isMasked || overlap(from, to)) return;
    const units = [...to.units, ...from.units];
    if (units.some((unit) => this.claims[unit])) return;
    const candidate = { copy, to, from, uses: [], overwrittenAt: named === to.nameId ? overwrittenAt : this.clock };
    for (const unit of units) this.claims[unit] = candidate;
    this.candidates.add(candidate);
  }

  private isReadLater({ block, next }: Instruction, { units }: Register): boolean {
    return units.some((unit) => block && this.machine.liveness?.isLiveBefore(unit, block, next));
  }

  private nextWrite({ units }: Register): number {
    return units.reduce((latest, unit) => Math.max(latest, this.writtenAt[unit]), 0);
  }

  private write(instr: Instruction): void {
    const { registers, target } = this.machine;
    const { operands } = instr;
    for (let at = 0; at < operands.length; at++) {
      const operand = operands[at];
      if (operand.kind === "text") {
        const clobbered = target.clobberedUnits(instr);
        this.overwrite(clobbered);
        this.live.clobber(clobbered);
      }
      if (operand.kind !== "physical" || !operand.isDef) continue;
      const register = registers.of(operand, instr);
      if (register.isMask) this.passMaskChange(instr);
      const candidate = this.claims[register.units[0]];
      if (candidate?.from === register && this.canRename(instr, at, candidate)) this.rename(operand, candidate);
      this.overwrite(register.units);
      this.live.write(instr, operand, register);
    }
  }

  private overwrite(units: readonly number[]): void {
    for (let lane = 0; lane < units.length; lane++) {
      const candidate = this.claims[units[lane]];
      if (candidate) this.giveUp(candidate);
      this.writtenAt[units[lane]] = this.clock;
    }
    if (!this.debugUsers.isEmpty) this.debugUsers.forget(units);
  }

  /** A definition under another mask than its copy's would write other threads' parts of the destination. */
  private passMaskChange(instr: Instruction): void {
    const effect = this.machine.target.mask?.effectOf(instr);
    if (!effect) return;
    for (const candidate of this.candidates) if (candidate.to.isMasked) this.giveUp(candidate);
    if (effect !== "restore") this.live.widenMask();
  }

  private read(instr: Instruction): void {
    const { machine, claims } = this;
    const { operands } = instr;
    for (let at = 0; at < operands.length; at++) {
      const operand = operands[at];
      if (operand.kind !== "physical" || !operand.isRead) continue;
      const register = machine.registers.of(operand, instr);
      this.live.read(register);
      for (let lane = 0; lane < register.units.length; lane++) {
        const candidate = claims[register.units[lane]];
        if (!candidate) continue;
        if (candidate.from === register && this.accepts(instr, at, candidate)) {
          candidate.uses.push(operand);
          break;
        }
        this.giveUp(candidate);
      }
    }
  }

  /** The class must hold the register that comes, not the one that goes. */
  private accepts(instr: Instruction, index: number, { to }: Candidate): boolean {
    return this.machine.isRenamable(instr, index) && this.machine.target.acceptsRegister(instr, index, to.name);
  }

  private canRename(instr: Instruction, index: number, candidate: Candidate): boolean {
    const { machine } = this;
    const { to, from } = candidate;
    if (!this.accepts(instr, index, candidate) || machine.target.mask?.writesIdleThreads(instr)) return false;
    if (machine.target.clobberedUnits(instr).length > 0 || machine.target.mask?.effectOf(instr)) return false;
    const isEarly = machine.isEarlyClobber(instr, index);
    // A copy that overwrote a part of its own source could be forwarded no further.
    const isCopy = machine.target.movesOf(instr) !== undefined;
    const clashes = (other: PhysicalOperand): boolean =>
      other.isDef || isEarly || (isCopy && other.nameId !== to.nameId);
    return (
      !machine.names(instr, to, (other, at) => at !== index && clashes(other)) &&
      !machine.names(instr, from, (other, at) => at !== index && other.isDef)
    );
  }

  private rename(definition: PhysicalOperand, candidate: Candidate): void {
    const { copy, to, from, uses } = candidate;
    for (const operand of [definition, ...uses]) {
      operand.name = to.name;
      operand.set(OperandFlag.Renamable, copy.destination.has(OperandFlag.Renamable));
      operand.set(OperandFlag.Kill | OperandFlag.Dead, false);
    }
    if (!this.debugUsers.isEmpty) {
      this.debugUsers.redirect(to, undefined, 0);
      this.debugUsers.redirect(from, to, candidate.overwrittenAt);
    }
    this.overwrite(to.units);
    copy.instr.remove();
    this.machine.note("copies-renamed-away");
  }

  private giveUp(candidate: Candidate): void {
    for (const unit of candidate.to.units) this.claims[unit] = undefined;
    for (const unit of candidate.from.units) this.claims[unit] = undefined;
    this.candidates.delete(candidate);
  }
}
