// The wait states are those of LLVM's GCNHazardRecognizer, which does not look into inline assembly.
import {
  type BusyRegister,
  type EffectOrder,
  isRegister,
  type MachineFunction,
  type SlowResults,
} from "@ssara/mir-ir/internal";
import { addedInstruction, isMarkedAsAdded } from "./added.js";
import { type AssemblyLine, assemblyLines, isAssembly } from "./assembly.js";
import type { Machine } from "./machine.js";

const MATRIX_PRODUCT = /^v_s?mfmac?_.*?(\d+)x\d+x(\d+)/;
/** The most that one `s_nop` gives on every processor. */
const LONGEST_NOP = 8;
const ADDEND_POSITION = 3;
const DOUBLE_STATES = { small: 9, large: 19 };

function isProduct({ mnemonic }: AssemblyLine): boolean {
  return MATRIX_PRODUCT.test(mnemonic);
}

function statesInLine({ mnemonic, rest }: AssemblyLine): number {
  if (mnemonic.startsWith(".")) return 0;
  return mnemonic === "s_nop" && Number.isInteger(Number(rest)) ? Number(rest) + 1 : 1;
}

/** For how many wait states a product writes its result, and reads its addend. */
function timingOf(mnemonic: string, { subtarget: { cpu } }: Machine): { result: number; addend: number } {
  const [, rows, depth] = MATRIX_PRODUCT.exec(mnemonic)?.map(Number) ?? [];
  if (mnemonic.includes("f64")) return { result: rows === 4 ? DOUBLE_STATES.small : DOUBLE_STATES.large, addend: 0 };
  // From gfx942 on, a product takes half the passes unless it has several blocks or the widest inputs.
  const isSlow = /^gfx90/.test(cpu) || (depth <= 4 && !mnemonic.includes("xf32")) || mnemonic.includes("f8f6f4");
  const passes = rows === 4 ? 2 : (rows / 4) * (isSlow ? 2 : 1);
  return { result: passes + 3 + Number(passes > 2 && !/^gfx9[04]/.test(cpu)), addend: passes - 1 };
}

function hasProduct({ blocks }: MachineFunction): boolean {
  return blocks.some((block) => block.instructions().some((instr) => assemblyLines(instr).some(isProduct)));
}

/** The matrix products in a function's inline assembly, if it has any. */
export function matrixAssemblyOf(machine: Machine, order: EffectOrder): SlowResults | undefined {
  if (!machine.subtarget.hasAgprs || !hasProduct(machine.fn)) return undefined;
  return {
    inputGap: machine.subtarget.sharesVectorFile ? 2 : 3,
    busyAfter(instr) {
      const busy: BusyRegister[] = [];
      let later = 0;
      for (const line of assemblyLines(instr).toReversed()) {
        if (isProduct(line)) {
          const { result, addend } = timingOf(line.mnemonic, machine);
          // A line that names its registers itself may write any that the statement lists as clobbered.
          for (const operand of line.result
            ? [line.result]
            : instr.operands.filter(isRegister).filter(({ isDef }) => isDef))
            busy.push({ operand, states: result - later, isWritten: true });
          const operand = line.registers[ADDEND_POSITION];
          if (operand) busy.push({ operand, states: addend - later, isWritten: false });
        }
        later += statesInLine(line);
      }
      return busy.reverse();
    },
    statesIn(instr) {
      if (isAssembly(instr)) return assemblyLines(instr).reduce((sum, line) => sum + statesInLine(line), 0);
      const [count] = instr.operands;
      if (instr.opcode === "S_NOP" && count?.kind === "immediate") return count.value + 1;
      return machine.opcode(instr.opcode)?.isMeta || instr.opcode === "BUNDLE" ? 0 : 1;
    },
    pause(states) {
      const nops = Array.from({ length: Math.ceil(states / LONGEST_NOP) }, (_, at) => {
        const count = Math.min(LONGEST_NOP, states - at * LONGEST_NOP);
        return addedInstruction("S_NOP", count - 1);
      });
      return states > 0 ? [order.pin(), ...nops, order.pin()] : [order.pin()];
    },
    isAdded: (instr) => instr.opcode === "S_NOP" && isMarkedAsAdded(instr),
  };
}
