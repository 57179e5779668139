import type { OpcodeInfo } from "../target/semantics.js";
import type { InstructionDescription, Role, TargetDescription } from "./description.js";
import { MoveTable } from "./move-table.js";
import { checkKeys, checkName, type Fail, type NamedClass, OTHER_KINDS, type RegisterTable } from "./register-table.js";

const KEYS = ["defs", "uses", "role", "pure", "ties", "earlyClobbers", "reads", "writes", "clobbers"];

/** The operands that each role must have, with `class` for any class, and how to say so. */
const SHAPES: Record<Role, readonly [RegExp, string]> = {
  copy: [/^class = class$/, "one definition and one use"],
  swap: [/^class class = class class$/, "two definitions and two uses"],
  spill: [/^ = class slot$/, "no definition, and the uses [a class, 'slot']"],
  reload: [/^class = slot$/, "one definition, and the uses ['slot']"],
  jump: [/^ = block$/, "no definition, and the uses ['block']"],
  branch: [/block/, "a 'block' among its uses"],
  return: [/^ =/, "no definition"],
  call: [/=/, "any operands"],
};
/** The allocator adds these wherever it must, so they may touch nothing but their operands. */
const INSERTED: readonly (Role | undefined)[] = ["copy", "swap", "spill", "reload", "jump"];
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

/** One opcode of a described machine. */
export interface Opcode {
  readonly name: string;
  readonly description: InstructionDescription;
  /** `defs`, then `uses`. */
  readonly kinds: readonly string[];
  readonly defCount: number;
  readonly clobbered: readonly number[];
}

/** The instructions of a description, checked and indexed. */
export class InstructionTable {
  readonly opcodes = new Map<string, Opcode>();
  readonly infos = new Map<string, OpcodeInfo>();
  readonly jump: string;
  readonly moves: MoveTable;
  /** By bank index and then by lanes, the widest class that can be copied, spilled and reloaded. */
  readonly plainClasses: ReadonlyMap<number, NamedClass>[];

  constructor(
    instructions: TargetDescription["instructions"],
    private readonly registers: RegisterTable,
    private readonly fail: Fail,
  ) {
    for (const [name, isMeta] of Object.entries(BUILT_IN)) {
      this.infos.set(name, { ...infoOf({ pure: true }), isMeta });
    }
    for (const [name, description] of Object.entries(instructions)) this.add(name, description);
    const jump = [...this.opcodes.values()].find(({ description }) => description.role === "jump");
    this.jump = jump?.name ?? fail("no instruction has the role 'jump'");
    this.moves = new MoveTable(this.opcodes.values(), registers);
    for (const bank of registers.banks) {
      const missing = (["copy", "spill", "reload"] as const).find((role) => !this.moves.covers(role, bank));
      if (missing) fail(`no instruction with the role '${missing}' takes every register of the bank ${bank.name}`);
    }
    this.plainClasses = registers.banks.map((bank) => this.moves.plainClassesOf(bank));
  }

  private add(name: string, description: InstructionDescription): void {
    const { registers } = this;
    const where = `the instruction ${name}`;
    const fail: Fail = (reason) => this.fail(`${where} ${reason}`);
    checkName("an instruction", name, this.fail);
    if (this.infos.has(name) || /^(G_|DBG_|BUNDLE$)/.test(name)) fail("has a name that LLVM keeps for itself");
    checkKeys(where, description, KEYS, this.fail);
    const { defs = [], uses = [], role, ties = [], earlyClobbers = [], reads, writes, clobbers } = description;
    for (const [key, list] of Object.entries({ defs, uses, ties, earlyClobbers })) {
      if (!Array.isArray(list)) fail(`needs a list for '${key}'`);
    }
    for (const kind of defs) if (!registers.classes.has(kind)) fail(`defines the unknown class ${kind}`);
    for (const kind of uses) {
      if (!registers.classes.has(kind) && !OTHER_KINDS.includes(kind)) fail(`uses the unknown class ${kind}`);
    }
    const touchesOthers = [reads, writes, clobbers].some((names) => registers.unitsOfAll(where, names).length > 0);
    if (role !== undefined) this.checkRole(role, description, touchesOthers, fail);
    if (uses.includes("block") && role !== "jump" && role !== "branch")
      fail("names a block, so its role must be 'jump' or 'branch'");
    for (const [at, [def, use]] of ties.entries()) {
      const [written, read] = [defs[def], uses[use]].map((kind) => registers.classes.get(kind));
      if (!written || written !== read)
        fail(`ties definition ${def} to use ${use}, but they are not registers of one class`);
      if (ties.slice(0, at).some((other) => other[0] === def || other[1] === use)) fail("ties one operand twice");
    }
    for (const def of earlyClobbers) if (!defs[def]) fail(`has no definition ${def} to clobber early`);
    const clobbered = [...new Set(registers.unitsOfAll(where, clobbers))].sort((a, b) => a - b);
    this.opcodes.set(name, { name, description, kinds: [...defs, ...uses], defCount: defs.length, clobbered });
    // Other code must not move across what it clobbers, nor between it and the copies to the registers that it reads.
    const readsBank = registers
      .unitsOfAll(where, reads)
      .some((unit) => registers.bankOf(unit) && !registers.reserved.has(unit));
    this.infos.set(name, infoOf({ ...description, pure: description.pure && clobbered.length === 0 && !readsBank }));
  }

  private checkRole(role: Role, description: InstructionDescription, touchesOthers: boolean, fail: Fail): void {
    const { defs = [], uses = [], pure, ties, earlyClobbers } = description;
    if (!Object.hasOwn(SHAPES, role))
      fail(`has the unknown role '${role}'; the roles are ${Object.keys(SHAPES).join(", ")}`);
    const shapeOf = (kinds: readonly string[]): string =>
      kinds.map((kind) => (OTHER_KINDS.includes(kind) ? kind : "class")).join(" ");
    const [shape, inWords] = SHAPES[role];
    if (!shape.test(`${shapeOf(defs)} = ${shapeOf(uses)}`)) fail(`has the role '${role}', so it must have ${inWords}`);
    if (pure) fail(`has the role '${role}', which already says what it does: it cannot be 'pure'`);
    if (INSERTED.includes(role) && (touchesOthers || ties?.length || earlyClobbers?.length)) {
      fail(`has the role '${role}', so it cannot have ties or early clobbers, or touch other registers`);
    }
    if (role === "swap" && new Set([...defs, ...uses]).size > 1) fail("swaps registers of different classes");
    const [to, from] = [defs[0], uses[0]].map((kind) => this.registers.classes.get(kind));
    if (role === "copy" && to?.bank === from?.bank && to?.lanes !== from?.lanes)
      fail("copies between registers of different sizes");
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
    hasSideEffects: role === undefined ? !pure : role === "call",
    isConvergent: false,
    isMeta: false,
    isCheap: role === "copy" || (pure && uses.every((kind) => kind === "imm")),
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
