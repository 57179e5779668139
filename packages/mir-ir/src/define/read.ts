import type { Block } from "../ir/block.js";
import { FunctionError } from "../ir/function-error.js";
import type { Instruction } from "../ir/instruction.js";
import type { Operand } from "../ir/operand.js";
import type { StackObject } from "../ir/register.js";
import type { DescribedTarget } from "./described-target.js";
import type { InstructionTable } from "./instruction-table.js";
import { lowerCopy } from "./lower-copy.js";
import type { RegisterTable } from "./register-table.js";

/** An {@link AllocatedInstruction} before the description's types are put on it. */
export interface Decoded {
  readonly opcode: string;
  readonly defs: readonly unknown[];
  readonly uses: readonly unknown[];
  readonly source: Instruction;
}

/** Turns allocated blocks into the machine's own instructions. */
export class Decoder {
  private slots: Map<number, StackObject> | undefined = undefined;

  constructor(
    private readonly target: DescribedTarget,
    private readonly registers: RegisterTable,
    private readonly instructions: InstructionTable,
  ) {}

  decode(block: Block): Decoded[] {
    return block.instructions().flatMap((instr): Decoded[] => {
      const fail = (reason: string): never => {
        throw new FunctionError(block.parent, reason, instr);
      };
      if (this.target.opcode(instr.opcode)?.isMeta) return [];
      if (instr.operands.some(({ kind }) => kind === "virtual"))
        fail("registers must be allocated before the code is read");
      const [to, from] = instr.operands;
      if (instr.opcode === "COPY" && to.kind === "physical" && from.kind === "physical") {
        const moves =
          lowerCopy(this.registers, this.instructions.moves, to.name, from.name) ??
          fail(`${this.target.name} has no instruction that copies $${from.name} to $${to.name}`);
        return moves.map((move) => ({ opcode: move.opcode, defs: [move.to], uses: [move.from], source: instr }));
      }
      const opcode =
        this.instructions.opcodes.get(instr.opcode) ??
        fail(`${instr.opcode} is not an instruction of ${this.target.name}`);
      const values = opcode.kinds.map((_kind, at) => this.valueOf(block, instr.operands[at]));
      // A move may be wider than its value, and must name the registers at its own width.
      for (const [at, value] of this.instructions.moves.byName.has(opcode.name) ? values.entries() : []) {
        const regClass = this.registers.classes.get(opcode.kinds[at]);
        if (regClass && typeof value === "string") values[at] = this.registers.nameIn(regClass, value);
      }
      return [
        {
          opcode: opcode.name,
          defs: values.slice(0, opcode.defCount),
          uses: values.slice(opcode.defCount),
          source: instr,
        },
      ];
    });
  }

  private valueOf({ parent }: Block, operand: Operand): unknown {
    if (operand.kind === "physical") return operand.name;
    if (operand.kind === "immediate") return operand.value;
    if (operand.kind === "block") return operand.block;
    this.slots ??= new Map(parent.stack.map((slot) => [slot.id, slot]));
    return operand.kind === "stack" ? this.slots.get(operand.id) : undefined;
  }
}
