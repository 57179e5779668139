import type { MachineFunction } from "../ir/function.js";
import { FunctionError } from "../ir/function-error.js";
import { Instruction } from "../ir/instruction.js";
import { OperandFlag, Operands, PhysicalOperand } from "../ir/operand.js";
import type { StackObject } from "../ir/register.js";
import { roundUp } from "./convention.js";
import type { InstructionTable } from "./instruction-table.js";
import { bytesOf, type RegisterTable } from "./register-table.js";

/** A callee-saved register that a function writes. */
export interface SavedRegister {
  /** Its name, as the convention lists it. */
  readonly register: string;
  /** Where the caller's value waits. It is not in {@link MachineFunction.stack}. */
  readonly slot: StackObject;
}

/**
 * The stack frame of an allocated function. From the stack pointer upwards come the arguments of its calls, its locals,
 * spill slots and saved registers, the return address, and its own arguments. {@link Machine.frame} gives it.
 */
export class Frame {
  /** The bytes by which the prologue lowers the stack pointer. */
  readonly size: number;
  /** The callee-saved registers that the function writes, in the convention's order. */
  readonly saved: readonly SavedRegister[];
  /** By id. */
  private readonly offsets = new Map<number, number>();

  /** @internal */
  constructor(
    private readonly fn: MachineFunction,
    private readonly registers: RegisterTable,
    private readonly instructions: InstructionTable,
  ) {
    const { convention, infos } = instructions;
    const code = fn.blocks.flatMap((block) => block.instructions()).filter(({ opcode }) => !infos.get(opcode)?.isMeta);
    const unallocated = code.find(({ operands }) => operands.some(({ kind }) => kind === "virtual"));
    if (unallocated)
      throw new FunctionError(fn, "registers must be allocated before the frame is laid out", unallocated);
    this.saved = this.findSaved(code);

    const objects = [...fn.stack, ...this.saved.map(({ slot }) => slot)];
    const own = objects.filter(({ offset }) => offset === undefined);
    const alignment = convention?.stackAlignment ?? own.reduce((most, each) => Math.max(most, each.alignment), 1);
    const hasCall = code.some(({ opcode }) => infos.get(opcode)?.isCall);
    let end = hasCall ? (convention?.homeAreaSize ?? 0) : 0;
    for (const { id, size, stackId, offset = 0 } of objects) {
      if (stackId !== "outgoing") continue;
      this.offsets.set(id, offset);
      // The callee may overwrite all of an argument's room.
      end = Math.max(end, offset + roundUp(size, convention?.stackArgumentSize ?? 1));
    }
    for (const object of own.sort((a, b) => b.alignment - a.alignment)) {
      end = roundUp(end, Math.min(object.alignment, alignment));
      this.offsets.set(object.id, end);
      end += object.size;
    }
    const pushed = convention?.returnAddressSize ?? 0;
    this.size = end > 0 || hasCall ? roundUp(end + pushed, alignment) - pushed : 0;
    for (const { id, stackId, offset = 0 } of objects)
      if (stackId === "incoming") this.offsets.set(id, this.size + pushed + offset);
  }

  /**
   * The distance in bytes from the stack pointer, as the prologue leaves it, up to a stack object.
   *
   * @throws {@link FunctionError} if the function has no such object.
   */
  offsetOf({ id }: StackObject): number {
    const offset = this.offsets.get(id);
    if (offset === undefined) throw new FunctionError(this.fn, `there is no %stack.${id}`);
    return offset;
  }

  /** @internal The code that makes the frame, or takes it down. It is in no block. */
  code(part: "frame-setup" | "frame-destroy"): Instruction[] {
    const { instructions, size } = this;
    const [adjust] = instructions.withRole("adjust-stack");
    if (!adjust || size === 0) return [];
    const isSetup = part === "frame-setup";
    const moves = this.saved.map(({ register, slot }) => {
      const move = instructions.moves.within(isSetup ? "spill" : "reload", register, register, register);
      const operand = new PhysicalOperand(register, isSetup ? 0 : OperandFlag.Def);
      return new Instruction(move?.name ?? "", [operand, Operands.stack(slot.id)]);
    });
    const code = [new Instruction(adjust.name, [Operands.immediate(isSetup ? -size : size)]), ...moves];
    for (const instr of code) instr.flags = part;
    return isSetup ? code : code.reverse();
  }

  private findSaved(code: readonly Instruction[]): SavedRegister[] {
    const { registers, instructions } = this;
    const written = new Set<number>();
    for (const { opcode, operands } of code) {
      const results = operands.flatMap((each) => (each.kind === "physical" && each.isDef ? each.name : []));
      const clobbers = instructions.opcodes.get(opcode)?.description.clobbers ?? [];
      for (const name of [...results, ...clobbers])
        for (const unit of registers.units.get(name) ?? []) written.add(unit);
    }
    const isWritten = (name: string): boolean => registers.units.get(name)?.some((unit) => written.has(unit)) ?? false;
    const firstId = (this.fn.stack.at(-1)?.id ?? -1) + 1;
    return (instructions.convention?.calleeSaved ?? []).filter(isWritten).map((register, at) => {
      const [spill, reload] = (["spill", "reload"] as const).map((role) =>
        instructions.moves.within(role, register, register, register),
      );
      if (!spill || !reload)
        throw new FunctionError(this.fn, `no instructions spill and reload the callee-saved $${register}`);
      const size = Math.max(bytesOf(spill.to), bytesOf(reload.to));
      const slot: StackObject = {
        id: firstId + at,
        type: "spill-slot",
        size,
        alignment: alignmentFor(size),
        stackId: "default",
      };
      return { register, slot };
    });
  }
}

/** The least power of two that is no smaller. */
export function alignmentFor(bytes: number): number {
  return 2 ** Math.ceil(Math.log2(bytes));
}
