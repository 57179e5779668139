import { OperandKind } from "../ir/code.js";
import type { MachineFunction } from "../ir/function.js";
import { FunctionError } from "../ir/function-error.js";
import { isDebugOpcode, OPCODE_NAMES } from "../ir/opcode.js";
import { OperandFlag } from "../ir/operand.js";
import { zeros } from "../support/arrays.js";
import { weaklyMemoized } from "../support/memoized.js";
import type { LlvmOpcode } from "./opcodes.js";

/** The kinds of operand that are kept as text. They name no register, and mean the same wherever they stand. */
const CONSTANT_OPERAND = new RegExp(
  `^(?:target-flags\\([^)]*\\)\\s*)?(?:${[
    // A global, an external symbol, metadata, a label, a wide integer, and an integer that AMDGPU prints in words.
    /[@&!]|<mcsymbol|-?\d|\./,
    /%(const|jump-table|fixed-stack|subreg|ir-block|ir|bb|stack)\./,
    /(blockaddress|target-index|intrinsic|intpred|floatpred|shufflemask|dbg-instr-ref)\(/,
    /(i\d+|half|bfloat|float|double|x86_fp80|fp128|ppc_fp128) /,
    /([a-z-]+ +)*(\$noreg|_)(\s*\(.*)?$/,
  ]
    .map(({ source }) => source)
    .join("|")})`,
);
/** Their operands are directives, and from LLVM 23 on the words that describe the operands of inline assembly. */
const HAS_WORDS = /^(CFI_INSTRUCTION$|INLINEASM)/;
const ROLE = OperandFlag.Def | OperandFlag.Undef;
const numbered = weaklyMemoized((opcode: Classified["opcode"]) =>
  OPCODE_NAMES.facts((name, id) => (isDebugOpcode(id) ? undefined : opcode(name))),
);

/** What a target has rules for. */
export interface Classified {
  /** Finds an opcode by its name. */
  opcode(name: string): LlvmOpcode | undefined;
  /** Whether an operand's text is a register mask that the target knows. */
  isMask(text: string): boolean;
  /** Matches the calling conventions as LLVM writes them. */
  readonly conventions: RegExp;
}

/**
 * Refuses a function that has a calling convention, a kind of operand, or an opcode with a flag or an operand type
 * that no rule covers. To take such a thing for an ordinary one would give wrong code with a proof.
 *
 * @throws {@link FunctionError} with the name of the first such thing.
 */
export function refuseUnclassified(fn: MachineFunction, { opcode, isMask, conventions }: Classified): void {
  const convention = fn.module?.irFunction(fn.name)?.callingConvention ?? "ccc";
  if (!conventions.test(convention))
    throw new FunctionError(fn, `there is no rule for the calling convention ${convention} on this target`);
  const { code } = fn;
  const { opcodes, kinds, values, flags, texts } = code;
  const isAccepted = zeros(texts.length);
  const infoOf = numbered(opcode);
  for (const block of fn.blocks) {
    for (let id = block.firstId; id >= 0; id = code.nexts[id]) {
      const info = infoOf(opcodes[id]);
      if (!info) continue;
      const name = OPCODE_NAMES.names[opcodes[id]];
      if (info.unclassified) refuse(fn, id, `the ${info.unclassified} of ${name}`);
      for (let at = code.firstOperands[id]; at < code.endOperands[id]; at++) {
        if (kinds[at] === OperandKind.Text && !isAccepted[values[at]]) {
          const text = texts[values[at]];
          if (CONSTANT_OPERAND.test(text) || isMask(text)) isAccepted[values[at]] = 1;
          else if (!HAS_WORDS.test(name)) refuse(fn, id, `the operand ${text}`);
        }
        // LLVM itself writes `undef` on operands that are read, and there is no value to keep for one.
        if (info.isUnfamiliar && kinds[at] === OperandKind.Virtual && (flags[at] & ROLE) === OperandFlag.Undef)
          refuse(fn, id, `${name}, which may read ${code.operandAt(at)}`);
      }
    }
  }
}

function refuse(fn: MachineFunction, id: number, what: string): never {
  throw new FunctionError(fn, `there is no rule for ${what}`, fn.code.instrAt(id));
}
