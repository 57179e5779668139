import {
  type Block,
  type FunctionContext,
  FunctionError,
  firstTerminator,
  Instruction,
  type LaneRange,
  type Operand,
  OperandFlag,
  Operands,
  type RegClass,
  VirtualOperand,
} from "@ssara/mir-ir";
import type { Version } from "./reaching.js";

/** Points uses at the versions that hold their lanes. */
export class Composer {
  private latestUser: Instruction | undefined = undefined;
  private readonly latestUses: { operand: VirtualOperand; regClass: RegClass; versions: readonly unknown[] }[] = [];

  constructor(private readonly context: FunctionContext) {}

  /**
   * Makes `operand`, which names `range` of a register of class `regClass`, read `versions` (one for each lane of
   * the range). A `REG_SEQUENCE` that joins several goes before `position`, or at the end of `block`.
   */
  redirect(
    operand: VirtualOperand,
    regClass: RegClass,
    range: LaneRange,
    versions: readonly (Version | undefined)[],
    block: Block,
    position: Instruction | undefined,
  ): void {
    operand.set(OperandFlag.Kill, false);
    if (!this.redirectToOne(operand, range, versions))
      this.redirectToTuple(operand, regClass, range, versions, block, position);
  }

  private redirectToTuple(
    operand: VirtualOperand,
    regClass: RegClass,
    range: LaneRange,
    versions: readonly (Version | undefined)[],
    block: Block,
    position: Instruction | undefined,
  ): void {
    // Some instructions require two of their operands to be one register, so equal uses share a tuple.
    if (!position || position !== this.latestUser) this.latestUses.length = 0;
    this.latestUser = position;
    const twin = this.latestUses.find(
      (use) =>
        use.regClass === regClass &&
        use.operand.subregId === operand.subregId &&
        use.versions.every((version, at) => version === versions[at]),
    );
    if (twin) {
      operand.register = twin.operand.register;
      return;
    }
    const { fn } = this.context;
    operand.register = fn.createRegister(regClass.name);
    if (!versions.some((version) => version?.register)) {
      operand.set(OperandFlag.Undef, true);
      return;
    }
    const operands: Operand[] = [new VirtualOperand(operand.register, OperandFlag.Def)];
    for (let at = 0; at < range.count; ) {
      let count = 1;
      while (at + count < range.count && versions[at + count] === versions[at]) count++;
      at += versions[at]?.register
        ? this.addPart(operands, regClass, { first: range.first + at, count }, versions[at])
        : count;
    }
    this.latestUses.push({ operand, regClass, versions });
    this.place(new Instruction("REG_SEQUENCE", operands), block, position);
  }

  /** Does the same if one version holds all the lanes, so that no instruction is needed. */
  redirectToOne(operand: VirtualOperand, range: LaneRange, versions: readonly (Version | undefined)[]): boolean {
    const version = versions[0];
    if (!version?.register) return false;
    for (let at = 1; at < versions.length; at++) if (versions[at] !== version) return false;
    if (version.subreg !== undefined) {
      const index = version.subreg === operand.subreg ? undefined : this.indexWithin(version, range);
      if (version.subreg !== operand.subreg && !index) return false;
      operand.subreg = index;
    }
    operand.register = version.register;
    return true;
  }

  /** The index of a strict part of a version, rebased onto its narrower register. */
  private indexWithin({ register, firstLane }: Version, { first, count }: LaneRange): string | undefined {
    const { target } = this.context;
    const regClass = register && target.regClass(register.className);
    if (!regClass || count === regClass.lanes) return undefined;
    return target.subregIndex(regClass, { first: first - firstLane, count });
  }

  /** Adds the longest prefix of `run` that both registers have an index for, and returns its length. */
  private addPart(operands: Operand[], regClass: RegClass, run: LaneRange, version: Version | undefined): number {
    const { fn, target } = this.context;
    const size = version?.register && target.regClass(version.register.className)?.lanes;
    for (let count = run.count; count > 0 && version?.register; count--) {
      const range = { first: run.first, count };
      const source = count === size ? undefined : this.indexWithin(version, range);
      const destination = count === size ? version.subreg : target.subregIndex(regClass, range);
      if (!destination || (count !== size && !source)) continue;
      operands.push(new VirtualOperand(version.register, 0, source), Operands.text(`%subreg.${destination}`));
      return count;
    }
    throw new FunctionError(fn, `the class ${regClass.name} has no subregister for its lane ${run.first}`);
  }

  /** Before the bundle or the terminators that `position` is in, unless one of those defines an input. */
  private place(sequence: Instruction, block: Block, position: Instruction | undefined): void {
    const { target } = this.context;
    let start = position;
    while (start?.bundled) start = start.previous;
    if (!position || target.opcode(position.opcode)?.isTerminator) start = firstTerminator(target, block);
    const isInput = (operand: Operand): boolean =>
      operand.kind === "virtual" &&
      operand.isDef &&
      sequence.operands.some((input) => input.kind === "virtual" && input.register === operand.register);
    for (let instr = start; instr && instr !== position; instr = instr.next)
      if (instr.operands.some(isInput)) start = position;
    block.insert(sequence, start).bundled = start?.bundled ?? false;
  }
}
