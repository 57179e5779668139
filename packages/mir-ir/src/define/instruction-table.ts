import type { Instruction } from "../ir/instruction.js";
import { isRegister, OperandFlag } from "../ir/operand.js";
import type { OpcodeInfo } from "../target/semantics.js";
import { checkInstruction } from "./check-instruction.js";
import { isConstantKind } from "./constants.js";
import type { Convention } from "./convention.js";
import type { InstructionDescription, Role, TargetDescription } from "./description.js";
import { MoveTable } from "./move-table.js";
import { checkName, type Fail, type NamedClass, type RegisterTable } from "./register-table.js";

/** LLVM's own opcodes, which every target has, and whether each becomes no code. */
const BUILT_IN = {
  PHI: false,
  COPY: false,
  REG_SEQUENCE: false,
  INSERT_SUBREG: false,
  IMPLICIT_DEF: true,
  KILL: true,
  DBG_VALUE: true,
};

/** One opcode of a described machine. Indices are into `kinds`. */
export interface Opcode {
  readonly name: string;
  readonly description: InstructionDescription;
  /** `defs`, then `uses`. */
  readonly kinds: readonly string[];
  readonly defCount: number;
  readonly clobbered: readonly number[];
  /** By index, the register that the operand must be. */
  readonly fixed: ReadonlyMap<number, string>;
}

/** The kind of an operand, also of one that `rest` stands for. */
export function kindAt({ kinds, description }: Opcode, index: number): string | undefined {
  return kinds[index] ?? description.rest;
}

export function mayBeOnStack({ kinds, defCount, description }: Opcode, index: number): boolean {
  return index >= kinds.length
    ? description.rest !== undefined
    : (description.orStack?.includes(index - defCount) ?? false);
}

/** The instructions of a description, checked and indexed. */
export class InstructionTable {
  readonly opcodes = new Map<string, Opcode>();
  readonly infos = new Map<string, OpcodeInfo>();
  readonly moves: MoveTable;
  /** By bank index and then by lanes, the widest class that can be copied, spilled and reloaded. */
  readonly plainClasses: ReadonlyMap<number, NamedClass>[];

  constructor(
    instructions: TargetDescription["instructions"],
    private readonly registers: RegisterTable,
    readonly convention: Convention | undefined,
    private readonly fail: Fail,
  ) {
    for (const [name, isMeta] of Object.entries(BUILT_IN)) {
      this.infos.set(name, { ...infoOf({ pure: true }), isMeta });
    }
    for (const [name, description] of Object.entries(instructions)) this.add(name, description);
    const moves = new MoveTable(this.opcodes.values(), registers);
    this.moves = moves;
    for (const bank of registers.banks) {
      const isStored = moves.has("spill", bank) || moves.has("reload", bank);
      const needed: Role[] = [
        ...(moves.has("copy", bank) ? ["copy" as const] : []),
        ...(isStored ? (["spill", "reload"] as const) : []),
      ];
      const missing = needed.find((role) => !moves.covers(role, bank));
      if (missing) fail(`no instruction with the role '${missing}' takes every register of the bank ${bank.name}`);
    }
    this.plainClasses = registers.banks.map((bank) => moves.plainClassesOf(bank));
    if (this.withRole("adjust-stack").length > 0) this.checkFrames();
  }

  withRole(role: Role): Opcode[] {
    return [...this.opcodes.values()].filter(({ description }) => description.role === role);
  }

  /** How many of the instruction's operands its description speaks of. A register mask and implicit ones follow. */
  countExplicit({ kinds }: Opcode, { operands }: Instruction): number {
    const isConstant = (kind: string): boolean => isConstantKind(kind) && !this.registers.classes.has(kind);
    return operands.filter((each, at) =>
      isRegister(each) ? !each.has(OperandFlag.Implicit) : each.kind !== "text" || isConstant(kinds[at]),
    ).length;
  }

  private add(name: string, description: InstructionDescription): void {
    const { registers } = this;
    const where = `the instruction ${name}`;
    checkName("an instruction", name, this.fail);
    if (this.infos.has(name) || /^(G_|DBG_|BUNDLE$)/.test(name))
      this.fail(`${where} has a name that LLVM keeps for itself`);
    checkInstruction(where, description, registers, this.fail);
    const { defs = [], uses = [], role, reads, clobbers, fixedDefs = {}, fixedUses = {} } = description;
    const lost =
      role === "call" && !clobbers && this.convention
        ? this.convention.clobbered
        : registers.unitsOfAll(where, clobbers);
    const clobbered = [...new Set(lost)].sort((a, b) => a - b);
    const fixed = new Map([
      ...Object.entries(fixedDefs).map(([at, register]) => [Number(at), register] as const),
      ...Object.entries(fixedUses).map(([at, register]) => [defs.length + Number(at), register] as const),
    ]);
    this.opcodes.set(name, { name, description, kinds: [...defs, ...uses], defCount: defs.length, clobbered, fixed });
    // Other code must not move across what it clobbers, nor between it and the copies for the registers that it needs.
    const readsBank = registers
      .unitsOfAll(where, reads)
      .some((unit) => registers.bankOf(unit) && !registers.reserved.has(unit));
    const pure = description.pure && clobbered.length === 0 && !readsBank && fixed.size === 0;
    this.infos.set(name, infoOf({ ...description, pure }));
  }

  private checkFrames(): void {
    for (const name of this.convention?.calleeSaved ?? []) {
      const missing = (["spill", "reload"] as const).find((role) => !this.moves.within(role, name, name, name));
      if (missing)
        this.fail(`no instruction with the role '${missing}' takes all of the callee-saved register ${name}`);
    }
    for (const { name, kinds, fixed, description } of this.withRole("return")) {
      const isLost = (kind: string, at: number): boolean =>
        kind === "slot" || (this.registers.classes.has(kind) && !fixed.has(at));
      if (description.rest || kinds.some(isLost))
        this.fail(`the instruction ${name} follows an epilogue, so its inputs must be constants or fixed registers`);
    }
  }
}

function infoOf({
  role,
  pure = false,
  defs = [],
  uses = [],
  ties = [],
  earlyClobbers = [],
}: InstructionDescription): OpcodeInfo {
  const isBranch = role === "jump" || role === "branch";
  return {
    isTerminator: isBranch || role === "return",
    isBranch,
    isBarrier: role === "jump" || role === "return",
    isCall: role === "call",
    isReturn: role === "return",
    mayLoad: role === "reload",
    mayStore: role === "spill",
    hasSideEffects: role === undefined ? !pure : role === "call" || role === "adjust-stack",
    isConvergent: false,
    isMeta: false,
    isCheap: role === "copy" || (pure && uses.every((kind) => kind === "imm" || kind === "imm64")),
    hasFixedOperands: role === "swap",
    ties:
      role === "swap"
        ? [
            [0, 3],
            [1, 2],
          ]
        : ties.map(([def, use]) => [def, defs.length + use]),
    earlyClobbers,
  };
}
