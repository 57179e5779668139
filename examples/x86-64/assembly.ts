import type { Block, Location, MachineFunction } from "@ssara/mir-ir";
import { machine } from "./machine.js";

type Line = ReturnType<typeof machine.read> extends Map<Block, (infer Each)[]> ? Each : never;

/** What `print` gives to `printf`. */
export const FORMATS = {
  i32: { label: ".Li32", text: "%d" },
  i64: { label: ".Li64", text: "%ld" },
  f64: { label: ".Lf64", text: "%.17g" },
} as const;

/** A file for the GNU assembler on Linux. */
export function assembly(functions: readonly MachineFunction[]): string {
  const reals = new Map<bigint, string>();
  const code = functions.flatMap((fn) => functionLines(fn, reals));
  const data = [
    ...[...reals].map(([bits, label]) => `${label}: .quad ${bits}`),
    ...Object.values(FORMATS).map(({ label, text }) => `${label}: .string "${text}\\n"`),
  ];
  return [
    ".globl main",
    ...code,
    ".section .rodata",
    ".balign 8",
    ...data,
    '.section .note.GNU-stack, "", @progbits',
    "",
  ].join("\n");
}

function functionLines(fn: MachineFunction, reals: Map<bigint, string>): string[] {
  const frame = machine.frame(fn);
  const label = (block: Block): string => `.L${fn.name}.${block.number}`;
  const at = (location: Location): string =>
    typeof location === "string" ? `%${location}` : `${frame.offsetOf(location)}(%rsp)`;
  const element = (array: Location, index: string): string => at(array).replace(")", `, %${index}, 8)`);

  function textOf(line: Line): string {
    switch (line.opcode) {
      case "integer":
        return `movq $${line.uses[0]}, %${line.defs[0]}`;
      case "real": {
        const [bits] = new BigUint64Array(Float64Array.of(line.uses[0]).buffer);
        reals.set(bits, `.Lreal${bits}`);
        return `movsd ${reals.get(bits)}(%rip), %${line.defs[0]}`;
      }
      case "address":
        return `leaq ${line.uses[0]}(%rip), %${line.defs[0]}`;
      case "getElement":
        return `movq ${element(...line.uses)}, %${line.defs[0]}`;
      case "setElement":
        return `movq %${line.uses[2]}, ${element(line.uses[0], line.uses[1])}`;
      case "idivq":
      case "idivl":
        return `${line.opcode === "idivq" ? "cqto" : "cltd"}; ${line.opcode} ${at(line.uses[1])}`;
      case "cmpq":
      case "cmpl":
      case "ucomisd":
      case "xchgq":
        return `${line.opcode} ${at(line.uses[1])}, %${line.uses[0]}`;
      case "jumpIfZero":
        return `cmpq $0, ${at(line.uses[0])}; je ${label(line.uses[1])}`;
      case "jmp":
        return `jmp ${label(line.uses[0])}`;
      case "call":
        return `call ${line.uses[0]}@PLT`;
      case "adjust":
        return `leaq ${line.uses[0]}(%rsp), %rsp`;
      case "storeq":
      case "storel":
      case "storesd":
        return `${line.opcode.replace("store", "mov")} %${line.uses[0]}, ${at(line.uses[1])}`;
      default: {
        // The rest name their last input and then their result. An earlier input is tied to that.
        const operands: Location[] = [...line.uses.slice(-1), ...line.defs];
        return `${line.opcode.replace("load", "mov")} ${operands.map(at).join(", ")}`.trimEnd();
      }
    }
  }
  const blocks = [...machine.read(fn)].flatMap(([block, lines]) => [
    `${label(block)}:`,
    ...lines.map((line) => `  ${textOf(line)}`),
  ]);
  return [`${fn.name}:`, ...blocks];
}
