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
  for (const block of fn.blocks) {
    const twin = copy.addBlock(blocks[block.id]);
    twin.label = block.label;
    twin.liveIns = block.liveIns.slice();
    twin.mayFallThrough = block.mayFallThrough;
    twin.firstId = block.firstId;
    twin.lastId = block.lastId;
    twin.orderIsStale = block.orderIsStale;
  }
  for (const table of fn.jumpTables) copy.jumpTables.push(table.map(({ id }) => blocks[id]));
  for (const { id, successors, weights } of fn.blocks)
    for (let at = 0; at < successors.length; at++) blocks[id].addSuccessor(blocks[successors[at].id], weights[at]);
  for (const [entry, call] of fn.callSites)
    copy.callSites.set(entry, call.code === fn.code ? copy.code.instrAt(call.id) : call);
  return copy;
}
