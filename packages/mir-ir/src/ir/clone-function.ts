import { Block } from "./block.js";
import { MachineFunction } from "./function.js";
import type { Instruction } from "./instruction.js";
import { Operands } from "./operand.js";

/** A copy of a function that shares nothing mutable with it. It has the same module, which does not list it. */
export function cloneFunction(fn: MachineFunction): MachineFunction {
  const copy = new MachineFunction(fn.name);
  copy.module = fn.module;
  copy.nextRegisterNumber = fn.nextRegisterNumber;
  copy.fields.unknownKeys = fn.fields.unknownKeys;
  for (const key of fn.fields.keys()) copy.fields.setText(key, fn.fields.text(key) ?? "", 0);
  for (const object of fn.stack) copy.stack.push(object);
  for (const { name, className, type, parsedClassName } of fn.registers)
    Object.assign(copy.addRegister(name, className), { type, parsedClassName });
  for (const { number, label, liveIns, mayFallThrough } of fn.blocks)
    Object.assign(copy.addBlock(new Block(copy, number)), { label, liveIns: [...liveIns], mayFallThrough });
  for (const table of fn.jumpTables) copy.jumpTables.push(table.map(({ index }) => copy.blocks[index]));

  const clones = new Map<Instruction, Instruction>();
  for (const block of fn.blocks) {
    const own = copy.blocks[block.index];
    for (const [at, { index }] of block.successors.entries()) own.addSuccessor(copy.blocks[index], block.weights[at]);
    for (let instr = block.first; instr; instr = instr.next) {
      const clone = instr.clone();
      clone.operands = clone.operands.map((operand) => {
        if (operand.kind === "virtual") operand.register = copy.registers[operand.register.id];
        return operand.kind === "block" ? Operands.block(copy.blocks[operand.block.index]) : operand;
      });
      own.insert(clone).bundled = instr.bundled;
      if (fn.callSites.size > 0) clones.set(instr, clone);
    }
  }
  for (const [entry, call] of fn.callSites) copy.callSites.set(entry, clones.get(call) ?? call);
  return copy;
}
