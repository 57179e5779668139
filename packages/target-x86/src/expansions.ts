// What LLVM does to the code after allocation, and no operand shows.
import {
  type Block,
  type Instruction,
  type MachineFunction,
  OPCODE_NAMES,
  OperandFlag,
  probesStack,
} from "@ssara/mir-ir/internal";
import { namesSpillSlot } from "./addresses.js";

/** llc moves an event's inputs one by one to these registers and to `rdx`, whatever those hold. */
const EVENT_REGISTERS = [/^[re]?dil?$/, /^[re]?sil?$/];

const isEventOpcode = OPCODE_NAMES.facts((name) => /^PATCHABLE_(TYPED_)?EVENT_CALL$/.test(name));

export function isXrayEvent({ opcodeId }: Instruction): boolean {
  return isEventOpcode(opcodeId);
}

/** The registers that must hold no value of the function's, since such code overwrites them. */
export function scratchRegistersOf(fn: MachineFunction): string[] {
  const hasEvents = fn.code.instructionsWith(isEventOpcode).length > 0;
  return [
    ...(probesStack(fn) ? ["r11"] : []),
    ...(hasEvents ? ["rdi", "rsi"] : []),
    // The frame pointer that it loads looks dead.
    ...(fn.blocks.some(isLongjmp) ? ["rbp"] : []),
  ];
}

/** Whether the block ends in `__builtin_longjmp`: it loads the frame pointer and the stack pointer, and jumps. */
function isLongjmp(block: Block): boolean {
  const leaves = block.successors.length === 0 && block.last?.opcode.startsWith("JMP64");
  return !!leaves && block.instructions().some((instr) => loads(instr, ["rsp"]));
}

function faultInEvent({ operands }: Instruction): string | undefined {
  const names = operands.map((operand) => (operand.kind === "physical" ? operand.name : ""));
  const lost = names.find((name, at) =>
    EVENT_REGISTERS.slice(0, at).some((earlier, own) => earlier.test(name) && !earlier.test(names[own])),
  );
  return lost && `llc overwrites $${lost} with an earlier input of the event`;
}

/** Whether it loads one of these registers for the frame's sake, and not to hold a value. */
function loads({ opcode, operands: [result] }: Instruction, names: readonly string[]): boolean {
  return (
    opcode === "MOV64rm" &&
    result.kind === "physical" &&
    names.includes(result.name) &&
    !result.has(OperandFlag.Renamable)
  );
}

function faultInReach(instr: Instruction): string | undefined {
  const { block } = instr;
  const mayResume = block?.label.includes("machine-block-address-taken");
  for (let later = mayResume ? instr.next : undefined; later; later = later.next)
    if (later.flags.includes("frame-setup") && loads(later, ["rbx"]))
      return "the frame cannot be reached before __builtin_setjmp has restored the base pointer";
  for (let earlier = block && isLongjmp(block) ? instr.previous : undefined; earlier; earlier = earlier.previous)
    if (loads(earlier, ["rbp", "rsp"])) return "the frame cannot be reached once __builtin_longjmp has left it";
  return undefined;
}

/** Why the instruction would go wrong in the final code, if it would. */
export function faultInExpansion(fn: MachineFunction, instr: Instruction): string | undefined {
  if (isXrayEvent(instr)) return faultInEvent(instr);
  return namesSpillSlot(fn, instr) ? faultInReach(instr) : undefined;
}
