import type { MachineFunction } from "../ir/function.js";
import type { Instruction } from "../ir/instruction.js";
import type { VirtualOperand } from "../ir/operand.js";
import type { VirtualRegister } from "../ir/register.js";
import type { Analysis } from "../pass/context.js";

/** One mention of a virtual register. */
export interface Mention {
  /** The instruction. */
  readonly instr: Instruction;
  /** The operand. */
  readonly operand: VirtualOperand;
  /** The operand's position in the instruction. */
  readonly index: number;
}

const NONE: readonly Mention[] = [];

/** Where each virtual register is defined and used, in layout order. It does not follow later changes. */
export class UseDef {
  private readonly defs: (Mention[] | undefined)[];
  private readonly uses: (Mention[] | undefined)[];

  constructor(fn: MachineFunction) {
    this.defs = new Array(fn.registers.length).fill(undefined);
    this.uses = new Array(fn.registers.length).fill(undefined);
    for (const block of fn.blocks) {
      for (let instr = block.first; instr; instr = instr.next) {
        for (let index = 0; index < instr.operands.length; index++) {
          const operand = instr.operands[index];
          if (operand.kind !== "virtual") continue;
          const lists = operand.isDef ? this.defs : this.uses;
          const list = lists[operand.register.id];
          if (list) list.push({ instr, operand, index });
          else lists[operand.register.id] = [{ instr, operand, index }];
        }
      }
    }
  }

  /** The operands that write the register or a part of it. */
  defsOf(register: VirtualRegister): readonly Mention[] {
    return this.defs[register.id] ?? NONE;
  }

  /** The other operands that name it, `undef` and debug uses among them. */
  usesOf(register: VirtualRegister): readonly Mention[] {
    return this.uses[register.id] ?? NONE;
  }
}

/** Definitions and uses. */
export const useDef: Analysis<UseDef> = { name: "use-def", compute: ({ fn }) => new UseDef(fn) };

/** The registers that keep the function from being in SSA form: those defined in part, or more than once. */
export function nonSsaRegisters(fn: MachineFunction): VirtualRegister[] {
  const defs = new Uint8Array(fn.registers.length);
  for (const block of fn.blocks) {
    for (let instr = block.first; instr; instr = instr.next) {
      const { operands } = instr;
      for (let at = 0; at < operands.length; at++) {
        const operand = operands[at];
        if (operand.kind !== "virtual" || !operand.isDef) continue;
        const { id } = operand.register;
        defs[id] = defs[id] || operand.subreg ? 2 : 1;
      }
    }
  }
  return fn.registers.filter(({ id }) => defs[id] === 2);
}
