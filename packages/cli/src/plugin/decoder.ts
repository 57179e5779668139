// Makes a function of the sections that packages/llvm-plugin/src/function-writer.cpp writes. Its columns are those of
// `Code`, but that names are numbered for this one function.
import { FunctionError, type MachineFunction, parseMir } from "@ssara/pipeline";
import {
  Block,
  CLASS_NAMES,
  type Code,
  isDebugOpcode,
  type NameTable,
  OPCODE_NAMES,
  OperandKind,
  REGISTER_NAMES,
  SUBREG_NAMES,
} from "@ssara/pipeline/internal";
import type { PacketReader } from "./packet.js";
import { FormShift, lineAt, type Received } from "./protocol.js";

/** How the plugin writes a flag that is newer than ssara. */
const UNKNOWN_FLAG = "bit-";
const KIND_BITS = (1 << FormShift.Flags) - 1;
const FLAG_BITS = (1 << (FormShift.Subregister - FormShift.Flags)) - 1;

export function decodeFunction(packet: PacketReader): Received {
  const [fn] = parseMir(packet.text()).functions;
  const idsIn = (table: NameTable): number[] => packet.names().map((name) => table.idOf(name));
  const [opcodes, registers, subregs, classes] = [OPCODE_NAMES, REGISTER_NAMES, SUBREG_NAMES, CLASS_NAMES].map(idsIn);
  const texts = packet.names();
  for (const text of texts) fn.code.textIdOf(text);
  addRegisters(fn, packet.column(), classes);
  addOperands(fn.code, packet, registers, subregs);
  addInstructions(fn.code, packet, opcodes);
  addGraph(fn, packet.column(), registers);
  if (opcodes.some(isDebugOpcode)) fn.orderRegistersByCode();
  const flag = texts.find((text) => text.startsWith(UNKNOWN_FLAG));
  if (flag) throw new FunctionError(fn, `the instruction flag '${flag}' is not one that ssara has a rule for`);
  return { fn, gaps: Array.from(packet.column()) };
}

function addRegisters(fn: MachineFunction, pairs: Int32Array, classes: readonly number[]): void {
  for (let at = 0; at < pairs.length; at += 2) {
    fn.addRegister(`${pairs[at]}`, classes[pairs[at + 1]]);
    fn.nextRegisterNumber = Math.max(fn.nextRegisterNumber, pairs[at] + 1);
  }
}

function addOperands(code: Code, packet: PacketReader, registers: readonly number[], names: readonly number[]): void {
  const [forms, sent, tied] = [packet.column(), packet.column(), packet.column()];
  code.reserve(0, forms.length);
  code.operandCount = forms.length;
  const { kinds, values, flags, subregs, ties } = code;
  for (let at = 0; at < forms.length; at++) {
    const form = forms[at];
    kinds[at] = form & KIND_BITS;
    values[at] = kinds[at] === OperandKind.Physical ? registers[sent[at]] : sent[at];
    flags[at] = (form >> FormShift.Flags) & FLAG_BITS;
    subregs[at] = names[form >> FormShift.Subregister];
  }
  ties.fill(-1, 0, forms.length);
  for (let at = 0; at < tied.length; at += 2) ties[tied[at]] = tied[at + 1];
}

function addInstructions(code: Code, packet: PacketReader, names: readonly number[]): void {
  const [opcodes, ends] = [packet.column(), packet.column()];
  code.reserve(opcodes.length, 0);
  for (let id = 0; id < opcodes.length; id++) {
    code.addInstruction(names[opcodes[id]], id > 0 ? ends[id - 1] : 0);
    code.lines[id] = lineAt(id);
  }
  code.endOperands.set(ends);
  for (const column of [code.flagTexts, code.annotationTexts, code.memoryTexts, code.bundled])
    column.set(packet.column());
}

/** A list is its length and then its items, and a block is named by its position. */
function addGraph(fn: MachineFunction, words: Int32Array, registers: readonly number[]): void {
  const { code, blocks } = fn;
  let at = 0;
  for (let count = words[at++]; count > 0; count--) fn.addBlock(new Block(fn, words[at++]));
  let id = 0;
  for (const block of blocks) {
    for (const end = words[at++]; id < end; id++) code.link(id, block);
    block.label = code.texts[words[at++]];
    for (let count = words[at++]; count > 0; count--) block.addSuccessor(blocks[words[at++]], words[at++] >>> 0);
    for (let count = words[at++]; count > 0; count--) {
      const name = REGISTER_NAMES.names[registers[words[at++]]];
      const laneMask = code.texts[words[at++]];
      block.liveIns.push(laneMask ? { name, laneMask } : { name });
    }
  }
  for (let count = words[at++]; count > 0; count--) {
    const start = at + 1;
    at = start + words[at];
    fn.jumpTables.push(Array.from(words.subarray(start, at), (position) => blocks[position]));
  }
}
