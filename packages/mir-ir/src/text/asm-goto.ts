import type { Block } from "../ir/block.js";
import type { MachineFunction } from "../ir/function.js";
import type { Instruction } from "../ir/instruction.js";
import { Operands } from "../ir/operand.js";

const TARGET = "inlineasm-br-indirect-target";
const ADDRESS_TAKEN = "ir-block-address-taken";
/** A label names its IR block after a dot, or in parentheses. */
const IR_BLOCK = /^\.([\w$.-]+)|\(%ir-block\.("[^"]*"|[\w$.-]+)/;

function* asmGotosOf(fn: MachineFunction): Generator<[Instruction, Block[]]> {
  for (const block of fn.blocks) {
    const targets = block.successors.filter(({ label }) => label.includes(TARGET));
    if (targets.length === 0) continue;
    for (let instr = block.last; instr; instr = instr.previous)
      if (instr.opcode === "INLINEASM_BR") yield [instr, targets];
  }
}

function irBlockOf({ label }: Block): string | undefined {
  const match = IR_BLOCK.exec(label);
  return match ? `%ir-block.${match[1] ?? match[2]}` : undefined;
}

/** @param symbol How the IR refers to the block's function. */
function addressOf(block: Block, symbol: string | undefined): string | undefined {
  const irBlock = irBlockOf(block);
  return symbol && irBlock && `blockaddress(${symbol}, ${irBlock})`;
}

/**
 * Makes each `asm goto` name its labels by their addresses. MIR text does not say that a block's label must keep its
 * name, so llc would hand its assembler one that it never defines. Call it last, just before printing.
 */
export function addressAsmLabels(fn: MachineFunction): void {
  let symbol: string | undefined;
  for (const [instr] of asmGotosOf(fn)) {
    symbol ??= fn.module?.irSource(fn.name)?.symbol;
    instr.operands = instr.operands.map((operand) => {
      const address = operand.kind === "block" && addressOf(operand.block, symbol);
      if (!address) return operand;
      const { block } = operand;
      if (!block.label.includes(ADDRESS_TAKEN))
        block.label = block.label.replace(TARGET, () => `${ADDRESS_TAKEN} ${irBlockOf(block)}, ${TARGET}`);
      return Operands.text(address);
    });
  }
}

/** Undoes {@link addressAsmLabels}, so that passes and the checker see where an `asm goto` leads. */
export function readAsmLabels(fn: MachineFunction): void {
  let symbol: string | undefined;
  for (const [instr, targets] of asmGotosOf(fn)) {
    if (instr.operands.some(({ kind }) => kind === "block")) continue;
    symbol ??= fn.module?.irSource(fn.name)?.symbol;
    const byAddress = new Map(targets.map((block) => [addressOf(block, symbol), block]));
    instr.operands = instr.operands.map((operand) => {
      const block = operand.kind === "text" && byAddress.get(operand.text);
      return block ? Operands.block(block) : operand;
    });
  }
}
