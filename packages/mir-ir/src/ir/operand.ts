import type { Block } from "./block.js";
import { REGISTER_NAMES, SUBREG_NAMES } from "./names.js";
import type { VirtualRegister } from "./register.js";

/** The flags of a register operand, to be joined with `|`. */
export enum OperandFlag {
  /** The instruction writes the register. */
  Def = 1,
  /** The operand is not part of the encoding. */
  Implicit = 2,
  /** Nothing reads what this definition writes. */
  Dead = 4,
  /** This is the last read of the value. */
  Kill = 8,
  /** On a use: any value will do. On a subregister definition: the other lanes are undefined afterwards. */
  Undef = 16,
  /** The value comes from the same bundle. */
  Internal = 32,
  /** Written before the inputs are read, so it may share no register with them. */
  EarlyClobber = 64,
  /** Read for debug information only. */
  Debug = 128,
  /** No ABI or encoding rule fixes this physical register. */
  Renamable = 256,
}

/** The instruction that has an operand, and passes its changes on to the function's columns. */
export interface OperandOwner {
  store(index: number, operand: Operand): void;
  /** Lets another instruction have the operand, and keeps a copy if it still needs one. */
  release(index: number, operand: Operand): void;
}

/** What virtual and physical register operands share. The analyses see each change to one. */
export abstract class RegisterOperandBase {
  /** @internal The last instruction that had it while in a block. */
  owner: OperandOwner | undefined;
  /** @internal Its position there. */
  index: number;
  private bits: number;
  private tie: number;

  /** @internal */
  constructor(flags: number, tie: number) {
    this.owner = undefined;
    this.index = 0;
    this.bits = flags;
    this.tie = tie;
  }

  /** A set of {@link OperandFlag} bits. */
  get flags(): number {
    return this.bits;
  }

  set flags(flags: number) {
    if (flags === this.bits) return;
    this.bits = flags;
    this.store();
  }

  /** The operand index in a written `(tied-def N)`, or -1. {@link tiedDefOf} also knows the opcode's own ties. */
  get tiedTo(): number {
    return this.tie;
  }

  set tiedTo(index: number) {
    this.tie = index;
    this.store();
  }

  /** Whether the instruction writes the register. */
  get isDef(): boolean {
    return (this.bits & OperandFlag.Def) !== 0;
  }

  /** Whether this is a use whose value matters: not a definition, and not `undef`. */
  get isRead(): boolean {
    return (this.bits & (OperandFlag.Def | OperandFlag.Undef)) === 0;
  }

  /** Whether any of the given {@link OperandFlag} bits is set. */
  has(flags: number): boolean {
    return (this.bits & flags) !== 0;
  }

  /** Sets or clears the given {@link OperandFlag} bits. */
  set(flags: number, on: boolean): void {
    this.flags = on ? this.flags | flags : this.flags & ~flags;
  }

  /** @internal */
  protected store(): void {
    this.owner?.store(this.index, this as unknown as RegisterOperand);
  }
}

/** A virtual register, or a subregister of one. */
export class VirtualOperand extends RegisterOperandBase {
  /** Tells the kinds of {@link Operand} apart. */
  readonly kind: "virtual" = "virtual";

  /** @hidden The subregister index as a number. */
  subregId: number;
  private named: VirtualRegister;

  constructor(register: VirtualRegister, flags?: number, subreg?: string);
  /** @internal */
  constructor(register: VirtualRegister, flags: number, subregId: number, tie: number);
  constructor(register: VirtualRegister, flags = 0, subreg: string | number = 0, tie = -1) {
    super(flags, tie);
    this.named = register;
    this.subregId = typeof subreg === "number" ? subreg : subreg ? SUBREG_NAMES.idOf(subreg) : 0;
  }

  /** The register. */
  get register(): VirtualRegister {
    return this.named;
  }

  set register(register: VirtualRegister) {
    if (register === this.named) return;
    this.named = register;
    this.store();
  }

  /** The subregister index, such as `sub0_sub1`. */
  get subreg(): string | undefined {
    return this.subregId === 0 ? undefined : SUBREG_NAMES.names[this.subregId];
  }

  set subreg(subreg: string | undefined) {
    this.subregId = subreg ? SUBREG_NAMES.idOf(subreg) : 0;
    this.store();
  }

  /** The register that it names, such as `%12.sub1`. */
  override toString(): string {
    return this.subreg ? `${this.register}.${this.subreg}` : `${this.register}`;
  }
}

/** A physical register. `$noreg` is a {@link TextOperand}. */
export class PhysicalOperand extends RegisterOperandBase {
  /** Tells the kinds of {@link Operand} apart. */
  readonly kind: "physical" = "physical";

  /** @hidden The name as a number. */
  nameId: number;

  constructor(name: string, flags?: number);
  /** @hidden */
  constructor(name: string | number, flags?: number, tie?: number);
  constructor(name: string | number, flags = 0, tie = -1) {
    super(flags, tie);
    this.nameId = typeof name === "number" ? name : REGISTER_NAMES.idOf(name);
  }

  /** The name, without `$`. */
  get name(): string {
    return REGISTER_NAMES.names[this.nameId];
  }

  set name(name: string) {
    this.nameId = REGISTER_NAMES.idOf(name);
    this.store();
  }

  /** The register that it names, such as `$r0`. */
  override toString(): string {
    return `$${this.name}`;
  }
}

/** A reference to a block. */
export interface BlockOperand {
  /** Tells the kinds of {@link Operand} apart. */
  readonly kind: "block";
  /** The block. */
  readonly block: Block;
}

/** An integer that a JavaScript number holds exactly. Larger ones are {@link TextOperand}s. */
export interface ImmediateOperand {
  /** Tells the kinds of {@link Operand} apart. */
  readonly kind: "immediate";
  /** The integer. */
  readonly value: number;
}

/** A reference to a {@link StackObject}. */
export interface StackOperand {
  /** Tells the kinds of {@link Operand} apart. */
  readonly kind: "stack";
  /** The object's {@link StackObject.id}. */
  readonly id: number;
}

/** Any other operand, kept as written: a global, a register mask, a subregister index, metadata and so on. */
export interface TextOperand {
  /** Tells the kinds of {@link Operand} apart. */
  readonly kind: "text";
  /** The operand in MIR syntax. */
  readonly text: string;
}

/** An operand that names a register. These are mutable, and belong to one instruction each. */
export type RegisterOperand = VirtualOperand | PhysicalOperand;

/** Any operand. Those that name no register are immutable, and may be shared. */
export type Operand = RegisterOperand | BlockOperand | ImmediateOperand | StackOperand | TextOperand;

/** Whether the operand names a virtual or a physical register. */
export function isRegister(operand: Operand): operand is RegisterOperand {
  return operand.kind === "virtual" || operand.kind === "physical";
}

export function cloneOperand(operand: Operand): Operand {
  if (!isRegister(operand)) return operand;
  return operand.kind === "virtual"
    ? new VirtualOperand(operand.register, operand.flags, operand.subregId, operand.tiedTo)
    : new PhysicalOperand(operand.nameId, operand.flags, operand.tiedTo);
}

/** An immediate if a number can hold it, and otherwise its digits. */
export function integerOperand(value: bigint): Operand {
  return Number.isSafeInteger(Number(value)) ? Operands.immediate(Number(value)) : Operands.text(`${value}`);
}

/** All four kinds get one shape: with more than four in all, V8 stops inlining the many tests of `kind`. */
function plain(kind: string, block?: Block, value?: number, id?: number, text?: string): unknown {
  return { kind, block, value, id, text };
}

/** Makes the operands that name no register. Object literals are valid too, but slow every pass down. */
export const Operands = {
  /** A reference to a block. */
  block: (block: Block): BlockOperand => plain("block", block) as BlockOperand,
  /** An integer. */
  immediate: (value: number): ImmediateOperand => plain("immediate", undefined, value) as ImmediateOperand,
  /** A reference to the stack object with this id. */
  stack: (id: number): StackOperand => plain("stack", undefined, undefined, id) as StackOperand,
  /** Any other operand, in MIR syntax. */
  text: (text: string): TextOperand => plain("text", undefined, undefined, undefined, text) as TextOperand,
} as const;
