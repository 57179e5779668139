import {
  type Block,
  completePartialWrites,
  definesWhole,
  type FunctionContext,
  FunctionError,
  type Instruction,
  type LaneRange,
  Op,
  OperandFlag,
  OperandKind,
  type RegClass,
  type VirtualOperand,
  type VirtualRegister,
} from "@ssara/mir-ir/internal";
import type { Version } from "./reaching.js";

export enum Role {
  Use = 0,
  /** A use at the end of a predecessor. */
  PhiInput = 1,
  /** A use of a part of a register that the instruction also reads implicitly, as an indexed read does. */
  Inner = 2,
  Debug = 3,
  Def = 4,
  /** The lanes stop holding a value. */
  Undefine = 5,
}

export interface Host {
  readonly operand: VirtualOperand;
  readonly offset: number;
}

export interface Mention {
  readonly role: Role;
  readonly block: Block;
  readonly instr: Instruction;
  readonly operand: VirtualOperand;
  readonly regClass: RegClass;
  readonly range: LaneRange;
  /** For an inner use, the operand that it must stay a part of, and its first lane within that. */
  readonly host: Host | undefined;
  /** For a use, what reaches each lane of the range; for a definition, itself. */
  versions: (Version | undefined)[];
}

/**
 * By register id, its mentions, block by block in the order of their effects. Removes the registers' `IMPLICIT_DEF`s.
 */
export function collectMentions(
  context: FunctionContext,
  registers: Iterable<VirtualRegister>,
): readonly (readonly Mention[] | undefined)[] {
  const collector = new Collector(context, registers);
  for (const block of context.fn.blocks) collector.notePhiInputs(block);
  for (const block of context.fn.blocks) collector.collect(block);
  return collector.mentions;
}

/** Stays empty: only a read or a definition is given versions. */
const NO_VERSIONS: never[] = [];

class Collector {
  readonly mentions: (Mention[] | undefined)[];
  /** By size, the range of a whole register. */
  private readonly wholes: LaneRange[] = [];
  private readonly wanted: Uint8Array;
  private readonly phiInputs: [Instruction, VirtualOperand][][];

  constructor(
    private readonly context: FunctionContext,
    registers: Iterable<VirtualRegister>,
  ) {
    this.mentions = new Array(context.fn.registers.length).fill(undefined);
    this.wanted = new Uint8Array(context.fn.registers.length);
    for (const { id } of registers) this.wanted[id] = 1;
    this.phiInputs = context.fn.blocks.map(() => []);
  }

  notePhiInputs(block: Block): void {
    for (let phi = block.first; phi?.isPhi; phi = phi.next) {
      for (let at = 1; at + 1 < phi.operands.length; at += 2) {
        const input = phi.operands[at];
        const source = phi.operands[at + 1];
        if (input.kind !== "virtual" || source.kind !== "block" || !this.wanted[input.register.id]) continue;
        this.phiInputs[source.block.index].push([phi, input]);
      }
    }
  }

  collect(block: Block): void {
    const { code } = block.parent;
    for (let id = block.firstId; id >= 0; ) {
      const next = code.nexts[id];
      if (this.namesWanted(id)) this.addMentions(block, code.instrAt(id));
      id = next;
    }
    for (const [phi, input] of this.phiInputs[block.index]) this.add(Role.PhiInput, block, phi, input, input.subreg);
  }

  private namesWanted(id: number): boolean {
    const { kinds, values, firstOperands, endOperands } = this.context.fn.code;
    for (let at = firstOperands[id]; at < endOperands[id]; at++)
      if (kinds[at] === OperandKind.Virtual && this.wanted[values[at]]) return true;
    return false;
  }

  private addMentions(block: Block, instr: Instruction): void {
    completePartialWrites(this.context.target, instr);
    const { operands } = instr;
    let defs: VirtualOperand[] | undefined;
    for (let at = 0; at < operands.length; at++) {
      const operand = operands[at];
      if (operand.kind !== "virtual" || !this.wanted[operand.register.id]) continue;
      if (operand.isDef) defs = defs ? [operand, ...defs] : [operand];
      else if (!instr.isPhi) this.addUse(block, instr, operand);
    }
    if (defs) this.addDefs(block, instr, defs);
  }

  private addUse(block: Block, instr: Instruction, operand: VirtualOperand): void {
    const host = operand.subreg ? this.hostOf(instr, operand, operand.subreg) : undefined;
    this.add(instr.isDebug ? Role.Debug : host ? Role.Inner : Role.Use, block, instr, operand, operand.subreg, host);
  }

  /** The widest implicit use around a part. */
  private hostOf({ operands }: Instruction, part: VirtualOperand, index: string): Host | undefined {
    const { target } = this.context;
    let host: Host | undefined;
    let widest = 0;
    for (let at = 0; at < operands.length; at++) {
      const other = operands[at];
      if (other.kind !== "virtual" || other.register !== part.register || other.isDef) continue;
      const regClass = other.has(OperandFlag.Implicit) ? target.regClass(part.register.className) : undefined;
      if (!regClass) continue;
      const inner = target.subregLanes(regClass, index);
      const outer = other.subreg ? target.subregLanes(regClass, other.subreg) : { first: 0, count: regClass.lanes };
      if (!inner || !outer || outer.count <= Math.max(widest, inner.count)) continue;
      if (inner.first < outer.first || inner.first + inner.count > outer.first + outer.count) continue;
      host = { operand: other, offset: inner.first - outer.first };
      widest = outer.count;
    }
    return host;
  }

  /** `defs` is last to first, so that an explicit definition wins over an implicit one of the same lanes. */
  private addDefs(block: Block, instr: Instruction, defs: readonly VirtualOperand[]): void {
    const { fn, target } = this.context;
    for (const def of defs)
      if (def.has(OperandFlag.Undef) && !definesWhole(target, def))
        this.add(Role.Undefine, block, instr, def, undefined);
    const isImplicitDef = instr.opcodeId === Op.ImplicitDef && instr.operands.length === 1;
    for (const def of defs) {
      const { regClass, range } = this.add(isImplicitDef ? Role.Undefine : Role.Def, block, instr, def, def.subreg);
      if (def.subreg && !def.has(OperandFlag.Undef) && target.subregIndex(regClass, range) !== def.subreg) {
        throw new FunctionError(
          fn,
          `${def.subreg} of ${regClass.name} is smaller than a lane, and cannot be written alone`,
          instr,
        );
      }
    }
    if (isImplicitDef) instr.remove();
  }

  private allLanesOf({ lanes }: RegClass): LaneRange {
    this.wholes[lanes] ??= { first: 0, count: lanes };
    return this.wholes[lanes];
  }

  private add(
    role: Role,
    block: Block,
    instr: Instruction,
    operand: VirtualOperand,
    subreg: string | undefined,
    host?: Host,
  ): Mention {
    const { fn, target } = this.context;
    const { register } = operand;
    const list = this.mentions[register.id];
    const regClass = list ? list[0].regClass : target.regClass(register.className);
    if (!regClass) throw new FunctionError(fn, `%${register.name} has no register class of ${target.name}`, instr);
    const range = subreg ? target.subregLanes(regClass, subreg) : this.allLanesOf(regClass);
    if (!range) throw new FunctionError(fn, `the class ${regClass.name} has no subregister ${subreg}`, instr);
    const mention: Mention = { role, block, instr, operand, regClass, range, host, versions: NO_VERSIONS };
    if (list) list.push(mention);
    else this.mentions[register.id] = [mention];
    return mention;
  }
}
