import {
  CLASS_NAMES,
  FunctionError,
  isDebugOpcode,
  type MachineFunction,
  OPCODE_NAMES,
  OperandKind,
  REGISTER_NAMES,
} from "@ssara/mir-ir/internal";
import type { Catalog } from "./catalog.js";
import { registerNumbered } from "./names.js";

/** What is not supported, by the opcodes, classes and registers that belong to it. */
const UNSUPPORTED: readonly (readonly [pattern: RegExp, what: string])[] = [
  [/^(tile|tmm\d|tmmcfg)$/, "AMX"],
  [/^(vk\d+pair|k\d_k\d)/, "a pair of mask registers"],
  [/^gr8_abcd_h$/, "a value that must live in a high byte"],
  [/^PLEA(32|64)r$/, "a frame whose base pointer inline assembly destroys"],
];

function refusalOf(name: string): string | undefined {
  const what = UNSUPPORTED.find(([pattern]) => pattern.test(name))?.[1];
  return what && `${what} is not supported, and ${name} belongs to it`;
}

const refusalOfOpcode = OPCODE_NAMES.facts(refusalOf);
const refusalOfClass = CLASS_NAMES.facts(refusalOf);
const refusalOfRegister = REGISTER_NAMES.facts(refusalOf);

/**
 * The bits of the function's widest vector register, and 128 at least.
 *
 * @throws FunctionError if the function has something that is not supported.
 */
export function surveyVectors(catalog: Catalog, fn: MachineFunction): number {
  const { code, registers } = fn;
  const { opcodes, kinds, values } = code;
  let vectorBits = 128;
  for (const block of fn.blocks) {
    for (let id = block.firstId; id >= 0; id = code.nexts[id]) {
      if (isDebugOpcode(opcodes[id])) continue;
      let refusal = refusalOfOpcode(opcodes[id]);
      if (refusal && !code.texts[code.flagTexts[id]].includes("frame-setup")) refusal = undefined;
      for (let at = code.firstOperands[id]; at < code.endOperands[id]; at++) {
        if (kinds[at] > OperandKind.Physical) continue;
        const isVirtual = kinds[at] === OperandKind.Virtual;
        const name = isVirtual ? registers[values[at]].classId : values[at];
        refusal ??= isVirtual ? refusalOfClass(name) : refusalOfRegister(name);
        const view = isVirtual ? catalog.classNumbered(name) : registerNumbered(name)?.view;
        if (view?.bankName === "xmm") vectorBits = Math.max(vectorBits, view.bits);
      }
      if (refusal) throw new FunctionError(fn, refusal, code.instrAt(id));
    }
  }
  return vectorBits;
}
