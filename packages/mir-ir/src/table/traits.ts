import { type Code, OperandKind } from "../ir/code.js";
import type { Instruction } from "../ir/instruction.js";
import { REGISTER_NAMES } from "../ir/names.js";
import { isDebugOpcode, OPCODE_NAMES, Op } from "../ir/opcode.js";
import { OperandFlag } from "../ir/operand.js";
import type { MaskEffect, OpcodeInfo } from "../target/semantics.js";
import type { TableTarget } from "./table-target.js";

/** The facts that a {@link FunctionTable} keeps of each instruction, so that a walk can pass over most with one test. */
export enum Trait {
  /** It is a PHI. */
  Phi = 1,
  /** It only carries debug information. */
  Debug = 2,
  /** It is a `REG_SEQUENCE`, an `INSERT_SUBREG` or an `IMPLICIT_DEF`. */
  Naming = 4,
  /** It is one of those, and {@link LaneTable.isAlias} holds. */
  Alias = 8,
  /** It names a physical register that is not reserved, or has a register mask. */
  Fixed = 16,
  /** It defines a reserved register, or one that holds a part of one. */
  WritesReserved = 32,
  /** It changes the execution mask. {@link MaskModel.effectOf} tells how. */
  ChangesMask = 64,
  /** It starts whole-wave code, or {@link MaskModel.writesIdleThreads} holds. */
  WholeWave = 128,
  /** One of its virtual uses may be tied to a definition. */
  Tied = 256,
  /** One of its virtual operands is marked `killed`, `dead` or `undef`. */
  HasLivenessFlags = 512,
  /** Its opcode is unknown, or one of GlobalISel's. */
  Unselected = 1024,
  /** It may switch threads on: its effect on the mask is `restore` or `replace`. */
  Wakes = 2048,
  /** Its effect on the mask is `replace`. */
  ReplacesMask = 4096,
}

/** What follows from an opcode alone. */
export interface KnownOpcode {
  readonly info: OpcodeInfo | undefined;
  readonly traits: number;
}

const LIVENESS_FLAGS = OperandFlag.Kill | OperandFlag.Dead | OperandFlag.Undef;
const EFFECT_TRAITS: Readonly<Record<MaskEffect, number>> = {
  narrow: Trait.ChangesMask,
  restore: Trait.ChangesMask | Trait.Wakes,
  replace: Trait.ChangesMask | Trait.Wakes | Trait.ReplacesMask,
  "enter-whole-wave": Trait.ChangesMask | Trait.WholeWave,
  "leave-whole-wave": Trait.ChangesMask,
};
const NAMING_OPCODES = [Op.RegSequence, Op.InsertSubreg, Op.ImplicitDef];

/** Asks the target about instructions, and about each opcode and physical register only once. */
export class TraitReader {
  readonly opcodeOf: (opcodeId: number) => KnownOpcode = OPCODE_NAMES.facts((name, id) => this.readOpcode(name, id));
  private readonly traitsOfWrite = REGISTER_NAMES.facts((name) => this.readRegister(name));

  constructor(
    private readonly target: TableTarget,
    private readonly code: Code,
  ) {}

  traitsOf(instr: Instruction, opcode: KnownOpcode): number {
    const { target, code } = this;
    const { kinds, flags } = code;
    let { traits } = opcode;
    let hasText = false;
    for (let at = code.firstOperands[instr.id], end = code.endOperands[instr.id]; at < end; at++) {
      if (kinds[at] === OperandKind.Virtual) {
        if (code.ties[at] >= 0) traits |= Trait.Tied;
        if (flags[at] & LIVENESS_FLAGS) traits |= Trait.HasLivenessFlags;
      } else if (kinds[at] === OperandKind.Text) hasText = true;
      else if (kinds[at] === OperandKind.Physical) {
        const ifWritten = this.traitsOfWrite(code.values[at]);
        traits |= flags[at] & OperandFlag.Def ? ifWritten : ifWritten & Trait.Fixed;
      }
    }
    if (hasText && !(traits & (Trait.Debug | Trait.Naming)) && target.clobberedUnits(instr).length > 0)
      traits |= Trait.Fixed;
    const effect = target.mask?.effectOf(instr);
    if (effect) traits |= EFFECT_TRAITS[effect];
    return target.mask?.writesIdleThreads(instr) ? traits | Trait.WholeWave : traits;
  }

  private readOpcode(name: string, id: number): KnownOpcode {
    const info = this.target.opcode(name);
    let traits = id <= Op.GenericPhi ? Trait.Phi : isDebugOpcode(id) ? Trait.Debug : 0;
    if (NAMING_OPCODES.includes(id)) traits |= Trait.Naming;
    if (info?.ties.length) traits |= Trait.Tied;
    if (!info || name.startsWith("G_")) traits |= Trait.Unselected;
    return { info, traits };
  }

  /** The traits of an instruction that writes the register. An unknown name counts as fixed, so that whoever looks at it reports it. */
  private readRegister(name: string): number {
    const { target } = this;
    const units = target.registerUnits(name);
    let traits = units ? 0 : Trait.Fixed;
    for (const unit of units ?? []) traits |= target.isReserved(unit) ? Trait.WritesReserved : Trait.Fixed;
    return traits;
  }
}
