import type { Block } from "../ir/block.js";
import type { MachineFunction } from "../ir/function.js";
import type { MirModule } from "../ir/module.js";
import { Fields } from "./fields.js";
import { InstructionPrinter } from "./print-instruction.js";
import { writeStack } from "./stack.js";

/** A whole `.mir` file. Comments are not kept. */
export function printMir(module: MirModule): string {
  const ir = module.ir === undefined ? "" : `--- |\n${module.ir}...\n`;
  return ir + module.functions.map(printFunction).join("");
}

/** One function's YAML document. */
export function printFunction(fn: MachineFunction): string {
  writeStack(fn);
  writeRegisterClasses(fn);
  const header = new Fields();
  header.set("name", fn.name);
  const fields = fn.fields.keys().map((key) => fn.fields.text(key));
  const lines = [`---\n${header.text("name")}${fields.join("")}body: |`];
  const printer = new InstructionPrinter(new Uint8Array(fn.registers.length));
  for (const block of fn.blocks) {
    if (block.index > 0) lines.push("");
    printBlockHeader(block, lines);
    for (let instr = block.first; instr; instr = instr.next) {
      const text = printer.print(instr);
      if (!instr.bundled) lines.push(instr.next?.bundled ? `    ${text} {` : `    ${text}`);
      else lines.push(instr.next?.bundled ? `      ${text}` : `      ${text}\n    }`);
    }
  }
  lines.push("...\n");
  return lines.join("\n");
}

function printBlockHeader(block: Block, lines: string[]): void {
  lines.push(`  bb.${block.number}${block.label}:`);
  const isLastWithoutExit = block.successors.length === 0 && block.index + 1 === block.parent.blocks.length;
  if (!block.mayFallThrough && !isLastWithoutExit) {
    const successors = block.successors.map(({ number }, at) => {
      const weight = block.successorWeights[at];
      return weight === undefined ? ` %bb.${number}` : ` %bb.${number}(0x${weight.toString(16).padStart(8, "0")})`;
    });
    lines.push(`    successors:${successors.join(",")}`);
  }
  if (block.liveIns.length === 0) return;
  const liveIns = block.liveIns.map(({ name, laneMask }) => (laneMask ? `$${name}:${laneMask}` : `$${name}`));
  lines.push(`    liveins: ${liveIns.join(", ")}`);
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
