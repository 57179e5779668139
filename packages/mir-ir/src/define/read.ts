import type { Block } from "../ir/block.js";
import type { MachineFunction } from "../ir/function.js";
import { FunctionError } from "../ir/function-error.js";
import type { Instruction } from "../ir/instruction.js";
import { Op } from "../ir/opcode.js";
import type { Operand } from "../ir/operand.js";
import type { StackObject } from "../ir/register.js";
import { constantValue, isConstantKind } from "./constants.js";
import { Frame } from "./frame.js";
import { type InstructionTable, kindAt } from "./instruction-table.js";
import { lowerCopy } from "./lower-copy.js";
import type { RegisterTable } from "./register-table.js";

/** An {@link AllocatedInstruction} before the description's types are put on it. */
export interface Decoded {
  readonly opcode: string;
  readonly defs: readonly unknown[];
  readonly uses: readonly unknown[];
  readonly source: Instruction;
}

/** Turns an allocated function into the machine's own instructions. */
export class Decoder {
  /** By id. */
  readonly slots: Map<number, StackObject>;

  constructor(
    private readonly machineName: string,
    private readonly fn: MachineFunction,
    private readonly registers: RegisterTable,
    private readonly instructions: InstructionTable,
  ) {
    this.slots = new Map(fn.stack.map((slot) => [slot.id, slot]));
  }

  /** All the code, with a prologue and epilogues if the machine can adjust its stack. */
  decodeAll(): Map<Block, Decoded[]> {
    const { fn, registers, instructions } = this;
    const frame = instructions.withRole("adjust-stack").length > 0 ? new Frame(fn, registers, instructions) : undefined;
    for (const { slot } of frame?.saved ?? []) this.slots.set(slot.id, slot);
    const codeOf = (block: Block): Instruction[] => [
      ...((block.index === 0 && frame?.code("frame-setup")) || []),
      ...block
        .instructions()
        .flatMap((instr) =>
          frame && instructions.infos.get(instr.opcode)?.isReturn ? [...frame.code("frame-destroy"), instr] : instr,
        ),
    ];
    return new Map(fn.blocks.map((block) => [block, codeOf(block).flatMap((instr) => this.decode(instr))]));
  }

  decode(instr: Instruction): Decoded[] {
    const { machineName, registers, instructions } = this;
    const fail = (reason: string): never => {
      throw new FunctionError(this.fn, reason, instr);
    };
    if (instructions.infos.get(instr.opcode)?.isMeta) return [];
    if (instr.operands.some(({ kind }) => kind === "virtual"))
      fail("registers must be allocated before the code is read");
    const [to, from] = instr.operands;
    if (instr.opcodeId === Op.Copy && to.kind === "physical" && from.kind === "physical") {
      const moves =
        lowerCopy(registers, instructions.moves, to.name, from.name) ??
        fail(`${machineName} has no instruction that copies $${from.name} to $${to.name}`);
      return moves.map((move) => ({ opcode: move.opcode, defs: [move.to], uses: [move.from], source: instr }));
    }
    const opcode =
      instructions.opcodes.get(instr.opcode) ?? fail(`${instr.opcode} is not an instruction of ${machineName}`);
    const count = opcode.description.rest ? instructions.countExplicit(opcode, instr) : opcode.kinds.length;
    const values = instr.operands.slice(0, count).map((operand, at) => this.valueOf(operand, kindAt(opcode, at) ?? ""));
    return [
      {
        opcode: opcode.name,
        defs: values.slice(0, opcode.defCount),
        uses: values.slice(opcode.defCount),
        source: instr,
      },
    ];
  }

  private valueOf(operand: Operand, kind: string): unknown {
    const regClass = this.registers.classes.get(kind);
    // The value may be wider or narrower than the operand, which must name the register at its own width.
    if (operand.kind === "physical") return regClass ? this.registers.nameIn(regClass, operand.name) : operand.name;
    if (operand.kind === "stack") return this.slots.get(operand.id);
    if (isConstantKind(kind)) return constantValue(kind, operand);
    return operand.kind === "immediate" ? operand.value : operand.kind === "block" ? operand.block : undefined;
  }
}
