import type { Block } from "../ir/block.js";
import { FunctionError } from "../ir/function-error.js";
import type { Instruction } from "../ir/instruction.js";
import { type Operand, PhysicalOperand } from "../ir/operand.js";
import type { StackObject } from "../ir/register.js";
import type { DescribedTarget } from "./described-target.js";
import type { InstructionTable } from "./instruction-table.js";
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
        return (
          this.lowerCopy(instr, to.name, from.name) ??
          fail(`${this.target.name} has no instruction that copies $${from.name} to $${to.name}`)
        );
      }
      const opcode =
        this.instructions.opcodes.get(instr.opcode) ??
        fail(`${instr.opcode} is not an instruction of ${this.target.name}`);
      const values = opcode.kinds.map((_kind, at) => this.valueOf(block, instr.operands[at]));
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

  /** One instruction if the machine has it, or else one for each lane. */
  private lowerCopy(source: Instruction, to: string, from: string): Decoded[] | undefined {
    const [toUnits, fromUnits] = [to, from].map((name) => this.registers.units.get(name) ?? []);
    if (`${toUnits}` === `${fromUnits}`) return [];
    const whole = this.move(source, to, from);
    if (whole || toUnits.length !== fromUnits.length) return whole && [whole];
    const { unitNames } = this.registers;
    const moves = toUnits.flatMap((unit, lane) => this.move(source, unitNames[unit], unitNames[fromUnits[lane]]) ?? []);
    // Where the two overlap, each lane must be read before it is written.
    if (toUnits[0] > fromUnits[0]) moves.reverse();
    return moves.length === toUnits.length ? moves : undefined;
  }

  private move(source: Instruction, to: string, from: string): Decoded | undefined {
    for (const { name, description, kinds } of this.instructions.opcodes.values()) {
      if (description.role !== "copy") continue;
      if (
        this.target.fits(new PhysicalOperand(to), kinds[0]) &&
        this.target.fits(new PhysicalOperand(from), kinds[1])
      ) {
        return { opcode: name, defs: [to], uses: [from], source };
      }
    }
    return undefined;
  }
}
