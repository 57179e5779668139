/**
 * Lane-aware SSA repair.
 *
 * A register's lanes are cut into atoms, which no definition or use divides. Each definition gets a register of its
 * own, each atom gets PHIs where it is live and two of its definitions meet, and a use that spans several
 * definitions reads a REG_SEQUENCE.
 *
 *     undef %0.sub0 = A           %1 = A
 *     %0.sub1 = B           =>    %2 = B
 *     USE %0                      %3 = REG_SEQUENCE %1, sub0, %2, sub1
 *                                 USE %3
 */
import {
  type Block,
  definesWhole,
  type FunctionContext,
  FunctionError,
  Instruction,
  type LaneRange,
  type Operand,
  OperandFlag,
  Operands,
  type RegClass,
  type SsaRepair,
  VirtualOperand,
  type VirtualRegister,
} from "@ssara/mir-ir/internal";
import { Composer } from "./compose.js";
import { redirectDebugUse } from "./debug-values.js";
import { collectMentions, type Host, type Mention, Role } from "./mentions.js";
import { ReachingDefinitions, undefinedVersion, type Version } from "./reaching.js";

/**
 * Restores SSA form for the given registers, after any number of definitions of all or some of their lanes were
 * added. `IMPLICIT_DEF`s of them disappear, and what they reach reads as `undef`.
 */
export const repairSsa: SsaRepair = (context, registers) =>
  context.hold(() => {
    const repair = new Repair(context);
    for (const mentions of collectMentions(context, registers)) if (mentions) repair.run(mentions);
    context.invalidate();
  });

/** For a few lanes, this is several times as fast as the array's own method, which leaves JavaScript. */
function fill(versions: (Version | undefined)[], version: Version | undefined, start: number, end: number): void {
  for (let lane = start; lane < end; lane++) versions[lane] = version;
}

class Repair {
  private readonly reaching: ReachingDefinitions;
  private readonly composer: Composer;

  constructor(private readonly context: FunctionContext) {
    this.reaching = new ReachingDefinitions(context);
    this.composer = new Composer(context);
  }

  run(mentions: readonly Mention[]): void {
    const { regClass } = mentions[0];
    const { register } = mentions[0].operand;
    const isLocal = this.resolveLocally(register, mentions);
    if (!isLocal)
      for (const atom of this.atomsOf(regClass, mentions)) this.resolveAcrossBlocks(register, atom, mentions);
    for (const mention of mentions) {
      const { role, instr, operand, range, versions, block } = mention;
      if (role === Role.Debug) redirectDebugUse(this.context, this.composer, mention, regClass, versions);
      else if (role === Role.Use) this.composer.redirect(operand, regClass, range, versions, block, instr);
      else if (role === Role.PhiInput) this.composer.redirect(operand, regClass, range, versions, block, undefined);
    }
    for (const mention of mentions)
      if (mention.role === Role.Inner && mention.host) this.followHost(mention, mention.host);
  }

  /** Names the same lanes of the host in the register that it has now. */
  private followHost({ instr, operand, range }: Mention, { operand: host, offset }: Host): void {
    const { fn, target } = this.context;
    const regClass = target.regClass(host.register.className);
    const first = offset + ((regClass && host.subreg && target.subregLanes(regClass, host.subreg)?.first) || 0);
    if (first !== range.first) operand.subreg = regClass && target.subregIndex(regClass, { first, count: range.count });
    if (!operand.subreg)
      throw new FunctionError(
        fn,
        `the class ${host.register.className} has no subregister at its lane ${first}`,
        instr,
      );
    operand.register = host.register;
    operand.set(OperandFlag.Kill, false);
    operand.set(OperandFlag.Undef, !host.isRead);
  }

  /** Gives each definition a register, and each use the definitions in its own block. True if that was all. */
  private resolveLocally(register: VirtualRegister, mentions: readonly Mention[]): boolean {
    const current = new Array<Version | undefined>(mentions[0].regClass.lanes);
    let block: Block | undefined;
    let isLocal = true;
    let unclaimed: VirtualRegister | undefined = register;
    for (const mention of mentions) {
      if (mention.block !== block) fill(current, undefined, 0, current.length);
      block = mention.block;
      const { role, range, operand } = mention;
      if (role === Role.Def || role === Role.Undefine) {
        const version = role === Role.Def ? this.rename(mention, unclaimed) : undefinedVersion(block);
        if (version.register === register) unclaimed = undefined;
        mention.versions = [version];
        fill(current, version, range.first, range.first + range.count);
      } else if (role !== Role.Inner && operand.isRead) {
        mention.versions = current.slice(range.first, range.first + range.count);
        isLocal &&= !mention.versions.includes(undefined);
      }
    }
    return isLocal;
  }

  private rename({ instr, operand, regClass, range, block }: Mention, unclaimed: VirtualRegister | undefined): Version {
    const subreg = definesWhole(this.context.target, operand) ? undefined : operand.subreg;
    operand.register = (subreg ? undefined : unclaimed) ?? this.createRegister(regClass, subreg, instr);
    if (subreg) operand.subreg = undefined;
    if (!operand.subreg) operand.set(OperandFlag.Undef, false);
    return { block, register: operand.register, subreg, firstLane: range.first, inputs: undefined };
  }

  private createRegister(regClass: RegClass, subreg: string | undefined, instr?: Instruction): VirtualRegister {
    const { fn, target } = this.context;
    const narrowed = subreg ? target.subregClass(regClass, subreg) : regClass;
    if (!narrowed) throw new FunctionError(fn, `no register class holds ${subreg} of ${regClass.name}`, instr);
    return fn.createRegister(narrowed.name);
  }

  private atomsOf(regClass: RegClass, mentions: readonly Mention[]): LaneRange[] {
    if (regClass.lanes === 1) return [{ first: 0, count: 1 }];
    const cuts = new Uint8Array(regClass.lanes + 1);
    cuts[regClass.lanes] = 1;
    for (const { role, range } of mentions)
      if (role !== Role.Debug) cuts[range.first] = cuts[range.first + range.count] = 1;
    const atoms: LaneRange[] = [];
    for (let first = 0; first < regClass.lanes; first += atoms[atoms.length - 1].count) {
      let count = cuts.indexOf(1, first + 1) - first;
      // A PHI needs a class, so an atom must be a subregister.
      while (count > 1 && count < regClass.lanes && !this.context.target.subregIndex(regClass, { first, count }))
        count--;
      atoms.push({ first, count });
    }
    return atoms;
  }

  private resolveAcrossBlocks(register: VirtualRegister, atom: LaneRange, mentions: readonly Mention[]): void {
    const { reaching } = this;
    const waiting: Mention[] = [];
    reaching.startVariable();
    for (const mention of mentions) {
      const { role, range, versions, operand } = mention;
      if (atom.first + atom.count <= range.first || atom.first >= range.first + range.count) continue;
      if (role === Role.Def || role === Role.Undefine) reaching.define(versions[0] ?? undefinedVersion(mention.block));
      else if (role !== Role.Inner && operand.isRead && !versions[Math.max(0, atom.first - range.first)]) {
        waiting.push(mention);
        if (role !== Role.Debug) reaching.needAtTop(mention.block);
      }
    }
    if (waiting.length === 0) return;
    this.insertPhis(register, mentions[0].regClass, atom, reaching.solve());
    for (const { versions, range, block } of waiting) {
      const start = atom.first - range.first;
      fill(versions, reaching.atTop(block), Math.max(0, start), Math.min(versions.length, start + atom.count));
    }
  }

  private insertPhis(register: VirtualRegister, regClass: RegClass, atom: LaneRange, merges: readonly Version[]): void {
    const subreg = atom.count === regClass.lanes ? undefined : this.context.target.subregIndex(regClass, atom);
    for (const merge of merges) {
      merge.register = this.createRegister(regClass, subreg);
      merge.subreg = subreg;
      merge.firstLane = atom.first;
    }
    for (const { block, register: result, inputs } of merges) {
      if (!result || !inputs) continue;
      const operands: Operand[] = [new VirtualOperand(result, OperandFlag.Def)];
      for (let edge = 0; edge < inputs.length; edge++) {
        const input = new VirtualOperand(register, 0, subreg);
        const versions = new Array<Version | undefined>(atom.count);
        fill(versions, inputs[edge], 0, atom.count);
        this.composer.redirect(input, regClass, atom, versions, block.predecessors[edge], undefined);
        operands.push(input, Operands.block(block.predecessors[edge]));
      }
      block.insert(new Instruction("PHI", operands), block.first);
    }
    if (merges.length > 0) this.context.count("phis", merges.length);
  }
}
