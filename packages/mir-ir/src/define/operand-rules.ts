import type { Instruction } from "../ir/instruction.js";
import { isRegister, type Operand } from "../ir/operand.js";
import { ANY } from "./check-instruction.js";
import { KINDS } from "./constants.js";
import type { DescribedParts } from "./described-parts.js";
import { isOnStack } from "./described-slots.js";
import { type InstructionTable, kindAt, mayBeOnStack, type Opcode } from "./instruction-table.js";
import type { RegisterTable } from "./register-table.js";

/** Passes look for clobbers only on instructions with a text operand, which is how MIR writes a register mask. */
export function registerMaskOf(opcode: string): string {
  return `csr_${opcode}`;
}

/** Tells whether an instruction's operands are as its description says. */
export class OperandRules {
  constructor(
    private readonly registers: RegisterTable,
    private readonly instructions: InstructionTable,
    private readonly parts: DescribedParts,
  ) {}

  faultIn(instr: Instruction): string | undefined {
    const opcode = this.instructions.opcodes.get(instr.opcode);
    if (!opcode) return undefined;
    const { operands } = instr;
    const { kinds, defCount, name, description, clobbered } = opcode;
    const explicit = operands.slice(0, this.instructions.countExplicit(opcode, instr));
    const defs = explicit.filter((each) => isRegister(each) && each.isDef).length;
    if (defs !== defCount || (description.rest ? explicit.length < kinds.length : explicit.length !== kinds.length)) {
      return `${name} takes ${defCount} definitions and ${kinds.length - defCount} uses, not ${defs} and ${explicit.length - defs}`;
    }
    for (const [at, operand] of explicit.entries()) {
      const demand = this.unmetDemand(opcode, at, operand);
      if (demand) return `operand ${at} of ${name} must be ${demand}`;
    }
    const { mostOnStack = Infinity, reads = [], writes = [] } = description;
    if (explicit.filter((each, at) => isOnStack(each) && mayBeOnStack(opcode, at)).length > mostOnStack)
      return `${name} can have only ${mostOnStack} of its inputs on the stack`;
    for (const [isDef, names] of [
      [false, reads],
      [true, writes],
    ] as const) {
      const absent = names.find(
        (each) =>
          !operands.some((operand) => operand.kind === "physical" && operand.name === each && operand.isDef === isDef),
      );
      if (absent) return `${name} needs the operand ${isDef ? "implicit-def" : "implicit"} $${absent}`;
    }
    const lacksMask = clobbered.length > 0 && !operands.some((each) => each.kind === "text");
    return lacksMask ? `${name} needs the operand ${registerMaskOf(name)}` : undefined;
  }

  /** Whether an operand may be the physical register, if the opcode demands a class of it. */
  takes(opcode: Opcode, index: number, name: string): boolean | undefined {
    const { registers } = this;
    const kind = kindAt(opcode, index) ?? "";
    const wanted = registers.classes.get(kind);
    if (!wanted) return kind === ANY ? registers.bankOfName(name) !== undefined : undefined;
    const fixed = opcode.fixed.get(index);
    return (
      registers.has(wanted, name) && (!fixed || registers.nameIn(wanted, fixed) === registers.nameIn(wanted, name))
    );
  }

  /** Whether the operand is of a kind that an instruction's description names. */
  fits(operand: Operand, kind: string): boolean {
    const { registers, parts } = this;
    const wanted = registers.classes.get(kind);
    if (!wanted) return kind === ANY ? isRegister(operand) : KINDS[kind as keyof typeof KINDS][1](operand);
    if (operand.kind === "physical") return registers.has(wanted, operand.name);
    if (operand.kind !== "virtual") return false;
    const regClass = parts.classNamed(operand.register.className);
    if (!regClass || (regClass === wanted && !operand.subreg)) return regClass === wanted;
    return registers.holds(
      wanted,
      regClass,
      operand.subreg ? parts.subreg(regClass, operand.subreg)?.lanes : undefined,
    );
  }

  private unmetDemand(opcode: Opcode, index: number, operand: Operand): string | undefined {
    if (isOnStack(operand) && mayBeOnStack(opcode, index)) return undefined;
    const kind = kindAt(opcode, index) ?? "";
    if (!this.fits(operand, kind))
      return `${this.registers.classes.has(kind) ? "in the class" : "of the kind"} ${kind}`;
    const fixed = opcode.fixed.get(index);
    return fixed && !(operand.kind === "physical" && this.takes(opcode, index, operand.name)) ? `$${fixed}` : undefined;
  }
}
