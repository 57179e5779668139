import {
  CLASS_NAMES,
  isDebugOpcode,
  type MachineFunction,
  OPCODE_NAMES,
  Op,
  OperandKind,
  REGISTER_NAMES,
  SparseSet,
  SUBREG_NAMES,
} from "@ssara/mir-ir/internal";
import type { ClassTable } from "./class-table.js";
import { placeOf, VGPR } from "./register-files.js";

/** What the target must know of a function's code before it can number the units. */
export interface Survey {
  /** Whether the code names the 16-bit halves of VGPRs. */
  readonly splitsVgprs: boolean;
  /** The numbers of the VGPRs that it names. */
  readonly namedVgprs: ReadonlySet<number>;
  /** Whether it makes calls that return. */
  readonly hasCalls: boolean;
  /** Whether it has inline assembly. */
  readonly hasAssembly: boolean;
  /** Whether an instruction reads FLAT_SCRATCH. */
  readonly namesFlatScratch: boolean;
}

const CALL = OPCODE_NAMES.idOf("SI_CALL");
const FLAT_SCRATCH = REGISTER_NAMES.idOf("flat_scr");
const placeById = REGISTER_NAMES.facts(placeOf);
const selectsHalf = SUBREG_NAMES.facts(isHalf);

export function survey(fn: MachineFunction, { entryOf }: ClassTable): Survey {
  const { code, registers } = fn;
  const { opcodes, kinds, values, subregs, texts } = code;
  const vgprBitsOf = CLASS_NAMES.facts((className) => {
    const entry = entryOf(className);
    return entry?.starts[VGPR].length ? entry.bits : 0;
  });
  const isVgpr = (at: number): boolean =>
    kinds[at] === OperandKind.Virtual && vgprBitsOf(registers[values[at]].classId) > 0;
  let splitsVgprs = registers.some(({ classId }) => vgprBitsOf(classId) === 16);
  const names = new SparseSet();
  let hasCalls = false;
  let hasAssembly = false;
  for (const block of fn.blocks) {
    for (const { name } of block.liveIns) names.add(REGISTER_NAMES.idOf(name));
    for (let id = block.firstId; id >= 0; id = code.nexts[id]) {
      const opcode = opcodes[id];
      if (isDebugOpcode(opcode)) continue;
      hasCalls ||= opcode === CALL;
      hasAssembly ||= opcode === Op.InlineAsm || opcode === Op.InlineAsmBranch;
      for (let first = code.firstOperands[id], at = first; at < code.endOperands[id]; at++) {
        if (kinds[at] === OperandKind.Physical) names.add(values[at]);
        else if (subregs[at] !== 0) splitsVgprs ||= selectsHalf(subregs[at]) && isVgpr(at);
        else if (kinds[at] === OperandKind.Text && texts[values[at]].startsWith("%subreg."))
          splitsVgprs ||= isHalf(texts[values[at]]) && isVgpr(first);
      }
    }
  }
  const namedVgprs = new Set<number>();
  for (let at = 0; at < names.size; at++) {
    const place = placeById(names.at(at));
    if (place?.file !== VGPR) continue;
    splitsVgprs ||= place.bits === 16;
    for (let dword = 0; dword < place.bits / 32; dword++) namedVgprs.add(place.number + dword);
  }
  return { splitsVgprs, namedVgprs, hasCalls, hasAssembly, namesFlatScratch: names.has(FLAT_SCRATCH) };
}

function isHalf(index: string): boolean {
  return index.endsWith("lo16") || index.endsWith("hi16");
}
