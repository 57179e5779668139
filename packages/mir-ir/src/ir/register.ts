import { CLASS_NAMES } from "./names.js";

/** A register that has no place in the machine yet. {@link MachineFunction.createRegister} makes one. */
export class VirtualRegister {
  /** The low-level type of a generic register, such as `s32` or `<4 x s8>`. */
  type: string | undefined = undefined;
  /** @internal The class that the file gave it, which `registers:` may still state. */
  parsedClassName = "";

  /** @internal */
  constructor(
    /** The index in {@link MachineFunction.registers}: dense, so that it can index typed arrays. */
    readonly id: number,
    /** What follows `%` in MIR: a number or an identifier. */
    readonly name: string,
    /** @hidden The class's name as a number. */
    public classId: number,
    private readonly parent: { codeVersion: number; classVersion: number },
  ) {}

  /** The register class or register bank, or `_` for a generic register without either. */
  get className(): string {
    return CLASS_NAMES.names[this.classId];
  }

  /** The analyses see the change. */
  set className(className: string) {
    this.classId = CLASS_NAMES.idOf(className);
    this.parent.codeVersion++;
    this.parent.classVersion++;
  }

  /** Its name in MIR, such as `%12`. */
  toString(): string {
    return `%${this.name}`;
  }
}

/** The kinds of frame object in MIR. */
export type StackObjectType = "default" | "spill-slot" | "variable-sized";

/** An object in the function's frame. {@link MachineFunction.createSpillSlot} makes one. */
export interface StackObject {
  /** The number after `%stack.`. */
  readonly id: number;
  /** What the object is for. */
  readonly type: StackObjectType;
  /** The size in bytes. */
  readonly size: number;
  /** The alignment in bytes. */
  readonly alignment: number;
  /** The stack that holds it, such as `default` or `sgpr-spill`. */
  readonly stackId: string;
  /** For an argument on the stack `incoming` or `outgoing`, its distance from the stack pointer at the call. */
  readonly offset?: number;
}
