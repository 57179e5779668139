import type { Code } from "./machine.js";

/** Runs code as the machine would, and returns what it prints. Reading a register that holds nothing is an error. */
export function simulate(code: Code, input: number): number[] {
  const registers = new Map([["r0", input]]);
  const slots = new Map<number, number>();
  const printed: number[] = [];
  const get = (name: string): number => registers.get(name) ?? fail(`${name} holds nothing`);
  const blocks = [...code.values()];
  for (let next = 0; next < blocks.length; ) {
    for (const { opcode, defs, uses } of blocks[next++]) {
      if (opcode === "HALT") return printed;
      if (opcode === "JUMP" || (opcode === "BRANCH_IF_ZERO" && get("zero"))) {
        next = uses[0].index;
        break;
      }
      switch (opcode) {
        case "CONST":
          registers.set(defs[0], uses[0]);
          break;
        case "ADD":
          registers.set(defs[0], (get(uses[0]) + get(uses[1])) | 0);
          break;
        case "SUB":
          registers.set(defs[0], (get(uses[0]) - get(uses[1])) | 0);
          break;
        case "LESS":
          registers.set(defs[0], Number(get(uses[0]) < get(uses[1])));
          break;
        case "MUL":
          registers.set(defs[0], Math.imul(get(defs[0]), get(uses[1])));
          break;
        case "EQUAL":
          registers.delete(defs[0]);
          registers.set(defs[0], Number(get(uses[0]) === get(uses[1])));
          break;
        case "TEST":
          registers.set("zero", Number(get(uses[0]) === 0));
          break;
        case "PRINT":
          printed.push(get("r0"));
          for (const name of ["r0", "r1", "zero"]) registers.delete(name);
          break;
        case "MOVE":
        case "SWAP":
          for (const [at, value] of uses.map(get).entries()) registers.set(defs[at], value);
          break;
        case "STORE":
          slots.set(uses[1].id, get(uses[0]));
          break;
        case "LOAD":
          registers.set(defs[0], slots.get(uses[0].id) ?? fail(`slot ${uses[0].id} holds nothing`));
          break;
      }
    }
  }
  return fail("control ran off the end");
}

function fail(reason: string): never {
  throw new Error(reason);
}
