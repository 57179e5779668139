import type { Block, Instruction, MachineFunction, Operand, VirtualRegister } from "@ssara/mir-ir";
import { Random } from "@ssara/program-generator";

/** A value's bytes, lowest first. NaN is an undefined byte. */
type Bytes = readonly number[];

const MOST_BLOCKS = 200;

function sizeOf({ type = "" }: VirtualRegister): number {
  const [, count = 1, bits = 64] = /^<?(?:(\d+) x )?s(\d+)/.exec(type) ?? [];
  return Number(count) * Math.ceil(Number(bits) / 8);
}

const filled = (length: number, byte: number): number[] => new Array(length).fill(byte);

/**
 * Runs a generic function, taking each conditional branch at random, and returns what it stores. It throws on a read
 * of a register that has no value yet, and on a result of the wrong size.
 */
export function interpret(fn: MachineFunction, seed: number): string[] {
  const random = new Random(seed);
  const values = new Map<VirtualRegister, Bytes>();
  const memory = new Map<number, Bytes>();
  const stores: string[] = [];
  const read = (operand: Operand): Bytes => {
    const value = operand.kind === "virtual" ? values.get(operand.register) : undefined;
    if (!value) throw new Error("a register is read before it is defined");
    return value;
  };
  const compute = ({ opcode, operands }: Instruction, size: number, from: Block | undefined): Bytes => {
    const [, first, second] = operands;
    switch (opcode) {
      case "G_PHI":
        return read(operands[operands.findIndex((operand) => operand.kind === "block" && operand.block === from) - 1]);
      case "G_CONSTANT":
        return [Number(first.kind === "text" && first.text.split(" ")[1]), ...filled(size - 1, 0)];
      case "G_IMPLICIT_DEF":
        return filled(size, Number.NaN);
      case "G_LOAD":
        return memory.get(read(first)[0]) ?? filled(size, read(first)[0]).map((byte, at) => byte + at + 1);
      case "G_ADD":
        return read(first).map((byte, at) => (byte + read(second)[at]) % 256);
      case "G_BITCAST":
      case "G_BUILD_VECTOR":
        return operands.slice(1).flatMap(read);
      case "G_UNMERGE_VALUES":
        return read(operands[operands.length - 1]);
      case "G_ANYEXT":
        return filled(size, Number.NaN).map((byte, at) => read(first)[at] ?? byte);
      case "G_TRUNC":
        return read(first).slice(0, size);
      default:
        throw new Error(`${opcode} is not modelled`);
    }
  };
  const execute = (instrs: readonly Instruction[], from?: Block): void => {
    const results = instrs.map((instr) => {
      const defs = instr.operands.flatMap((o) => (o.kind === "virtual" && o.isDef ? [o.register] : []));
      const size = defs.length * sizeOf(defs[0]);
      const bytes = compute(instr, size, from);
      if (bytes.length !== size) throw new Error(`${instr.opcode} gives ${bytes.length} bytes for ${size}`);
      return defs.map((def, at) => [def, bytes.slice(at * sizeOf(def), (at + 1) * sizeOf(def))] as const);
    });
    for (const [register, bytes] of results.flat()) values.set(register, bytes);
  };

  let from: Block | undefined;
  let block: Block | undefined = fn.blocks[0];
  for (let steps = 0; block && steps < MOST_BLOCKS; steps++) {
    execute(block.phis(), from);
    from = block;
    block = undefined;
    for (let instr = from.firstNonPhi(); instr && !block; instr = instr.next) {
      const { opcode, operands } = instr;
      const last = operands[operands.length - 1];
      if (last.kind === "block") block = opcode === "G_BR" || random.chance(0.5) ? last.block : undefined;
      else if (opcode === "G_STORE") {
        memory.set(read(last)[0], read(operands[0]));
        stores.push(`${read(last)[0]}: ${read(operands[0])}`);
      } else if (opcode !== "S_ENDPGM") execute([instr]);
    }
  }
  return stores;
}
