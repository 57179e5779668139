import {
  FunctionError,
  type MachineFunction,
  OperandFlag,
  OperandKind,
  type PhysicalOperand,
  REGISTER_NAMES,
  type TargetOptions,
} from "@ssara/mir-ir/internal";
import type { OpcodeTable } from "./opcodes.js";
import { subtargetOf } from "./subtarget.js";
import { SHIPPED } from "./tables.js";

/** Renames the implicit operands that stand for the VCC in their opcode's description. */
export function renameImplicitVcc(fn: MachineFunction, opcodeOf: OpcodeTable, from: string, to: string): void {
  const { code } = fn;
  const { kinds, values, flags } = code;
  const nameId = REGISTER_NAMES.idOf(from);
  for (const block of fn.blocks) {
    for (let id = block.firstId; id >= 0; id = code.nexts[id]) {
      for (let first = code.firstOperands[id], at = first; at < code.endOperands[id]; at++) {
        if (values[at] !== nameId || kinds[at] !== OperandKind.Physical || !(flags[at] & OperandFlag.Implicit))
          continue;
        const instr = code.instrAt(id);
        const operand = instr.operands[at - first] as PhysicalOperand;
        const opcode = opcodeOf(instr.opcode);
        if ((operand.isDef ? opcode?.implicitDefs : opcode?.implicitUses)?.includes("vcc")) operand.name = to;
      }
    }
  }
}

/**
 * Rewrites what llc prints but cannot read: wave32's implicit `$vcc_lo` becomes `$vcc`, which llc narrows again as it
 * loads the file. Call it last, just before printing. It leaves wave64 code alone.
 */
export function makeLoadable(fn: MachineFunction, options: TargetOptions = {}): void {
  if (isKnownAsWave64(fn, options)) return;
  // Implicit operands are the same in every hardware mode.
  renameImplicitVcc(fn, (name) => SHIPPED.opcodesOf(SHIPPED.for(fn, {}))(name), "vcc_lo", "vcc");
}

/** A file that is only printed again need not name a processor, or one that is known. */
function isKnownAsWave64(fn: MachineFunction, options: TargetOptions): boolean {
  try {
    const { cpu, waveSize } = subtargetOf(fn, options);
    return waveSize === 64 && !cpu.startsWith("generic");
  } catch (error) {
    if (error instanceof FunctionError) return false;
    throw error;
  }
}
