import { Block } from "./block.js";
import type { MachineFunction } from "./function.js";

/** Fills an empty function with a copy of another, and returns it. */
export function copyFunction(fn: MachineFunction, copy: MachineFunction): MachineFunction {
  copy.module = fn.module;
  copy.nextRegisterNumber = fn.nextRegisterNumber;
  copy.fields.copyFrom(fn.fields);
  for (const object of fn.stack) copy.stack.push(object);
  for (const { name, classId, type, parsedClassName } of fn.registers) {
    const register = copy.addRegister(name, classId);
    register.type = type;
    register.parsedClassName = parsedClassName;
  }
  fn.code.rereadOperandLists();
  copy.code.copyFrom(fn.code);
  const blocks = fn.code.blocks.map(({ number }) => new Block(copy, number));
  for (const { id, label, liveIns, mayFallThrough, firstId, lastId, orderIsStale } of fn.blocks)
    Object.assign(copy.addBlock(blocks[id]), {
      label,
      liveIns: [...liveIns],
      mayFallThrough,
      firstId,
      lastId,
      orderIsStale,
    });
  for (const table of fn.jumpTables) copy.jumpTables.push(table.map(({ id }) => blocks[id]));
  for (const block of fn.blocks)
    for (const [at, { id }] of block.successors.entries()) blocks[block.id].addSuccessor(blocks[id], block.weights[at]);
  for (const [entry, call] of fn.callSites)
    copy.callSites.set(entry, call.code === fn.code ? copy.code.instrAt(call.id) : call);
  return copy;
}
