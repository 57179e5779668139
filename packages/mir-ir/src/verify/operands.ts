import type { MachineFunction } from "../ir/function.js";
import type { Instruction } from "../ir/instruction.js";
import { Op } from "../ir/opcode.js";
import { isRegister, type Operand, OperandFlag, type PhysicalOperand, type VirtualOperand } from "../ir/operand.js";
import { tiedDefOf } from "../target/queries.js";
import { definesWhole } from "../target/register-parts.js";
import type { Target } from "../target/target.js";
import type { Report } from "./verify.js";

/** Checks what can be told from one instruction alone. */
export class OperandChecker {
  private readonly stackIds: ReadonlySet<number>;
  /** By register id, whether it was defined. Absent unless the function says that it is in SSA form. */
  private readonly defined: Uint8Array | undefined;

  constructor(
    private readonly fn: MachineFunction,
    private readonly target: Target,
    private readonly report: Report,
  ) {
    this.stackIds = new Set(fn.stack.map(({ id }) => id));
    this.defined = fn.fields.get("isSSA") === "true" ? new Uint8Array(fn.registers.length) : undefined;
  }

  check(instr: Instruction): void {
    const fault = this.faultInNames(instr) ?? this.target.faultIn?.(instr) ?? this.faultInConstraints(instr);
    if (fault) this.report(fault, instr);
  }

  private faultInNames(instr: Instruction): string | undefined {
    const { fn, target } = this;
    if (!target.opcode(instr.opcode)) return `${instr.opcode} is not an opcode of ${target.name}`;
    for (const operand of instr.operands) {
      if (operand.kind === "virtual") {
        const fault = this.faultInVirtual(instr, operand);
        if (fault) return fault;
      } else if (operand.kind === "physical") {
        if (operand.name !== "noreg" && !target.registerUnits(operand.name)) {
          return `${target.name} has no register $${operand.name}`;
        }
      } else if (operand.kind === "stack") {
        if (!this.stackIds.has(operand.id)) return `there is no %stack.${operand.id}`;
      } else if (operand.kind === "block" && fn.blocks[operand.block.index] !== operand.block) {
        return `bb.${operand.block.number} is not a block of this function`;
      }
    }
    return undefined;
  }

  private faultInVirtual(instr: Instruction, operand: VirtualOperand): string | undefined {
    const { register, subreg, isDef } = operand;
    const { fn, target, defined } = this;
    if (fn.registers[register.id] !== register) return `%${register.name} is a register of another function`;
    if (defined && isDef && instr.opcodeId !== Op.Bundle) {
      if (defined[register.id]++) return `%${register.name} is defined twice, but the function states SSA form`;
      if (!definesWhole(target, operand))
        return `%${register.name} is defined in part, but the function states SSA form`;
    }
    const regClass = target.regClass(register.className);
    // A generic register has a type, and at most a bank in place of a class.
    if (!regClass && register.type) return undefined;
    if (!regClass) return `%${register.name} has the class ${register.className}, which ${target.name} cannot allocate`;
    if (subreg && !target.subregLanes(regClass, subreg))
      return `the class ${regClass.name} has no subregister ${subreg}`;
    return undefined;
  }

  private faultInConstraints(instr: Instruction): string | undefined {
    const { operands } = instr;
    const earlyClobbers = this.target.opcode(instr.opcode)?.earlyClobbers;
    for (let at = 0; at < operands.length; at++) {
      const operand = operands[at];
      if (!isRegister(operand)) continue;
      let fault: string | undefined;
      if (!operand.isDef) fault = this.faultInTie(instr, at) ?? (instr.isPhi ? this.faultInPhi(instr, at) : undefined);
      else if (operand.kind === "physical" && (operand.has(OperandFlag.EarlyClobber) || earlyClobbers?.includes(at))) {
        fault = this.faultInEarlyClobber(instr, at, operand);
      }
      if (fault) return fault;
    }
    return undefined;
  }

  private faultInTie(instr: Instruction, at: number): string | undefined {
    const tiedTo = tiedDefOf(this.target, instr, at);
    if (tiedTo < 0) return undefined;
    const use = instr.operands[at];
    const def = instr.operands[tiedTo];
    if (!def || !isRegister(def) || !def.isDef) return `operand ${at} is tied to ${tiedTo}, which is no definition`;
    if (def.kind === "physical" && use.kind === "physical") {
      return def.nameId === use.nameId
        ? undefined
        : `$${def.name} and $${use.name} are tied, so they must be one register`;
    }
    return this.sizesDiffer(def, use) ? `the tied operands ${tiedTo} and ${at} differ in size` : undefined;
  }

  private faultInPhi({ operands }: Instruction, at: number): string | undefined {
    return this.sizesDiffer(operands[0], operands[at])
      ? `operand ${at} and the PHI's result differ in size`
      : undefined;
  }

  private faultInEarlyClobber(instr: Instruction, index: number, def: PhysicalOperand): string | undefined {
    const { target } = this;
    const units = target.registerUnits(def.name) ?? [];
    for (const use of instr.operands) {
      if (use.kind !== "physical" || !use.isRead || use.has(OperandFlag.Implicit)) continue;
      if (def.has(OperandFlag.Implicit) || (use.nameId === def.nameId && isTied(target, instr, index))) continue;
      if (target.registerUnits(use.name)?.some((unit) => units.includes(unit) && !target.isReserved(unit))) {
        return `$${def.name} is written early, but shares a register with the input $${use.name}`;
      }
    }
    return undefined;
  }

  /** Lanes of different banks need not be of one size, so only registers of one bank are compared. */
  private sizesDiffer(a: Operand, b: Operand): boolean {
    const { target } = this;
    const [first, second] = [a, b].map((operand) => {
      if (operand.kind !== "virtual") return undefined;
      const regClass = target.regClass(operand.register.className);
      const part = regClass && operand.subreg ? target.subregLanes(regClass, operand.subreg) : undefined;
      return regClass && { bank: regClass.bank, lanes: part?.count ?? regClass.lanes };
    });
    return first !== undefined && first.bank === second?.bank && first.lanes !== second.lanes;
  }
}

function isTied(target: Target, instr: Instruction, defIndex: number): boolean {
  return instr.operands.some((_operand, at) => tiedDefOf(target, instr, at) === defIndex);
}
