import type { Code } from "../ir/code.js";
import type { VirtualOperand } from "../ir/operand.js";
import { zeros } from "../support/arrays.js";
import type { RegClass } from "../target/registers.js";

/** The bits of {@link Steps.flags}. */
export enum StepFlag {
  /** Its uses only keep their values alive, as a `KILL`'s do, so that any place serves, or none. */
  Loose = 1,
  /** It writes the execution mask. */
  ChangesMask = 2,
  /** It may switch threads on. */
  Wakes = 4,
  /** It runs on threads that the program switched off. */
  WholeWave = 8,
  /** It ends a block that has successors. */
  LeavesBlock = 16,
  /** It is one `COPY`. */
  Copy = 32,
  /** One of its instructions may overwrite what a later one reads. */
  Compound = 64,
}

/** The bits of {@link Steps.roles}. An `undef` use has none. */
export enum Role {
  /** It is a definition. */
  Def = 1,
  /** It is a use whose values count. */
  Read = 2,
  /** It is a definition that may share no unit with the step's other operands. */
  Early = 4,
}

/** The units that a step's virtual operands cannot have. */
export interface FixedUnits {
  /** Those that physical registers hold while the uses are read. */
  readonly before: readonly number[];
  /** Those that physical registers hold when the definitions are written. */
  readonly after: readonly number[];
  /** Those of physical early clobbers. No input may lie on them, not even with an undefined lane. */
  readonly early: readonly number[];
  /** Those in which no value outlasts the step, such as the ones that a call does not preserve. */
  readonly clobbered: readonly number[];
}

export const NO_NUMBERS: readonly number[] = [];
/** What every step without fixed units has. */
export const NO_FIXED_UNITS: FixedUnits = {
  before: NO_NUMBERS,
  after: NO_NUMBERS,
  early: NO_NUMBERS,
  clobbered: NO_NUMBERS,
};

/**
 * A function's steps and their virtual operands, as columns. A step is a range of instructions that no code may come
 * between: one as a rule, or a bundle, a whole-wave or indexed region, or the terminators of a block. PHIs, aliases and
 * debug instructions make none.
 *
 * Steps are numbered through the blocks in reverse postorder. Each block leaves one number free at its top, and ends with
 * a step for its terminators, which is empty if they are missing.
 */
export class Steps {
  /** One more than the highest number. */
  count = 0;
  /** By step, as are the next nine: the id of its first instruction, or -1. */
  readonly firsts: Int32Array;
  /** The id of its last. */
  readonly lasts: Int32Array;
  /** Its {@link StepFlag} bits. */
  readonly flags: Int32Array;
  /** Its first operand. The uses of values from before the step come first, the widest first. */
  readonly uses: Int32Array;
  /** Its first definition. The next step's operands follow its last. */
  readonly defs: Int32Array;
  /** Where its part of {@link Steps.ended} starts. That of the next step follows. */
  readonly ends: Int32Array;
  /** The units that are fixed there. */
  readonly fixed: FixedUnits[];
  /** The lanes of its operands that have more than one, in all banks. */
  readonly tupleLanes: Int32Array;
  /** A bound on how far its demand can exceed the number of values in registers before it, in any bank. */
  readonly mostAdded: Int32Array;
  /** The values that each step reads for the last time, and those that it defines and nothing reads. */
  ended: Int32Array = zeros(0);
  /** By instruction id, its step, or 0. */
  readonly byInstruction: Int32Array;

  /** By operand, as are the next nine: the id of its instruction. */
  readonly owners: Int32Array;
  /** Its position there. */
  readonly indices: Int32Array;
  /** The number of its lowest lane. Its lanes must be in consecutive units that form a register of its class. */
  readonly lanes: Int32Array;
  /** How many lanes it has. */
  readonly widths: Int32Array;
  /** Its {@link Bank.index}. */
  readonly banks: Int32Array;
  /** Its {@link Role} bits. */
  readonly roles: Int32Array;
  /** The index in {@link Steps.classes} of the class of what it names: for a subregister, narrower than the register's. */
  readonly classNumbers: Int32Array;
  /** The use or the definition that must be in the same register, or -1. */
  readonly ties: Int32Array;
  /** For a use: another that holds the same values, so that it needs no units of its own. Else -1. */
  readonly hosts: Int32Array;
  /** For a use with a host: its first lane within the host. */
  readonly offsets: Int32Array;
  /** The classes that operands have. */
  readonly classes: RegClass[] = [];

  /** @internal Makes room for so many steps and operands. */
  constructor(
    private readonly code: Code,
    steps: number,
    operands: number,
  ) {
    this.firsts = zeros(steps).fill(-1);
    this.lasts = zeros(steps).fill(-1);
    this.flags = zeros(steps);
    this.uses = zeros(steps + 1);
    this.defs = zeros(steps);
    this.ends = zeros(steps + 1);
    this.fixed = new Array(steps).fill(NO_FIXED_UNITS);
    this.tupleLanes = zeros(steps);
    this.mostAdded = zeros(steps);
    this.byInstruction = zeros(code.instructionCount);
    this.owners = zeros(operands);
    this.indices = zeros(operands);
    this.lanes = zeros(operands);
    this.widths = zeros(operands);
    this.banks = zeros(operands);
    this.roles = zeros(operands);
    this.classNumbers = zeros(operands);
    this.ties = zeros(operands).fill(-1);
    this.hosts = zeros(operands).fill(-1);
    this.offsets = zeros(operands);
  }

  /** The class of what an operand names. */
  classOf(operand: number): RegClass {
    return this.classes[this.classNumbers[operand]];
  }

  /** The index of a class in {@link Steps.classes}, to which it is added if it is new. */
  numberOf(regClass: RegClass): number {
    const known = this.classes.indexOf(regClass);
    return known < 0 ? this.classes.push(regClass) - 1 : known;
  }

  /** The operand's row in the function's columns. */
  rowOf(operand: number): number {
    return this.code.firstOperands[this.owners[operand]] + this.indices[operand];
  }

  /** The operand as an object. */
  operandAt(operand: number): VirtualOperand {
    return this.code.instrAt(this.owners[operand]).operands[this.indices[operand]] as VirtualOperand;
  }

  /** Whether the value is live nowhere after the step, though the step reads or defines it. */
  endsAt(step: number, value: number): boolean {
    const { ended } = this;
    for (let at = this.ends[step], end = this.ends[step + 1]; at < end; at++) if (ended[at] === value) return true;
    return false;
  }

  /** Whether the value is a lane of one of the step's results. */
  defines(step: number, value: number): boolean {
    const { lanes, widths } = this;
    for (let def = this.defs[step], end = this.uses[step + 1]; def < end; def++)
      if (value >= lanes[def] && value < lanes[def] + widths[def]) return true;
    return false;
  }

  /** Whether a use needs units of its own, which a result may take over if its values end. */
  standsAlone(use: number): boolean {
    return this.roles[use] === Role.Read && this.hosts[use] < 0 && this.ties[use] < 0;
  }
}
