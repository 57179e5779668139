import type { Block } from "../ir/block.js";
import type { MachineFunction } from "../ir/function.js";
import type { Instruction } from "../ir/instruction.js";
import type { MirModule } from "../ir/module.js";
import { writeCallSites } from "./call-sites.js";
import { Fields } from "./fields.js";
import { writeJumpTables } from "./jump-tables.js";
import { InstructionPrinter } from "./print-instruction.js";
import { writeStack } from "./stack.js";

/** A whole `.mir` file. Comments are not kept. */
export function printMir(module: MirModule): string {
  if (module.ir === undefined && module.functions.length === 0) return "# This file has no functions.\n";
  const ir = module.ir === undefined ? "" : `--- |\n${module.ir}...\n`;
  return ir + module.functions.reduce((text, fn) => text + printFunction(fn), "");
}

/** Lines are joined this many at a time, so that their many small parts never outlive a young collection. */
const LINES_PER_CHUNK = 256;

/** One function's YAML document. */
export function printFunction(fn: MachineFunction): string {
  writeStack(fn);
  writeRegisterClasses(fn);
  writeCallSites(fn);
  writeJumpTables(fn);
  const header = new Fields();
  header.set("name", fn.name);
  const fields = fn.fields.keys().map((key) => (fn.fields.unknownKeys.includes(key) ? "" : fn.fields.text(key)));
  let text = `---\n${header.text("name")}${fields.join("")}body: |\n`;
  let lines: string[] = [];
  const printer = new InstructionPrinter(new Uint8Array(fn.registers.length));
  for (const block of fn.blocks) {
    lines.push(blockHeader(block));
    for (let instr = block.first; instr; instr = instr.next) {
      if (lines.push(lineOf(instr, printer)) < LINES_PER_CHUNK) continue;
      text += lines.join("");
      lines = [];
    }
  }
  return `${text}${lines.join("")}...\n`;
}

/** One block with its label, as it stands in a function's body. */
export function printBlock(block: Block): string {
  const printer = new InstructionPrinter();
  const lines = block.instructions().map((instr) => lineOf(instr, printer));
  return `  ${blockHeader(block).trimStart()}${lines.join("")}`;
}

function lineOf(instr: Instruction, printer: InstructionPrinter): string {
  const opensOrContinues = instr.next?.bundled;
  if (instr.bundled) return printer.print(instr, "      ") + (opensOrContinues ? "\n" : "\n    }\n");
  return printer.print(instr, "    ") + (opensOrContinues ? " {\n" : "\n");
}

function blockHeader(block: Block): string {
  const { successors, successorWeights, liveIns } = block;
  let text = `${block.index > 0 ? "\n" : ""}  bb.${block.number}${block.label}:\n`;
  const isLastWithoutExit = successors.length === 0 && block.index + 1 === block.parent.blocks.length;
  if (!block.mayFallThrough && !(isLastWithoutExit && !namesBlock(block))) {
    text += "    successors:";
    for (let at = 0; at < successors.length; at++) {
      const weight = successorWeights[at];
      text += `${at > 0 ? "," : ""} %bb.${successors[at].number}`;
      if (weight !== undefined) text += `(0x${weight.toString(16).padStart(8, "0")})`;
    }
    text += "\n";
  }
  if (liveIns.length === 0) return text;
  return `${text}    liveins: $${liveIns.map(({ name, laneMask }) => (laneMask ? `${name}:${laneMask}` : name)).join(", $")}\n`;
}

/** Without a list, llc would take the blocks that it names as its successors. */
function namesBlock(block: Block): boolean {
  for (let instr = block.firstNonPhi(); instr; instr = instr.next) {
    if (instr.operands.some((operand) => operand.kind === "block")) return true;
  }
  return false;
}

/** llc rejects a file whose `registers:` list and body disagree. */
function writeRegisterClasses(fn: MachineFunction): void {
  const changed = new Map<string, string>();
  for (const register of fn.registers) {
    if (!register.parsedClassName || register.className === register.parsedClassName) continue;
    changed.set(register.name, register.className);
    register.parsedClassName = register.className;
  }
  if (changed.size === 0 || fn.fields.list("registers").length === 0) return;
  const entries = fn.fields.list("registers");
  fn.fields.set(
    "registers",
    entries.map((entry) => ({ ...entry, class: changed.get(String(entry.id)) ?? entry.class })),
  );
}
