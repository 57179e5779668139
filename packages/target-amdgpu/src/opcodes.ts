import type { OpcodeInfo } from "@ssara/mir-ir";
import { FAMILIES, OPERANDS, SHAPES, STEMS, SUFFIX_START, TRAITS } from "./generated/opcodes.js";
import type { Subtarget } from "./subtarget.js";
import { fieldsOf, listOf, lookUp, memoized } from "./table.js";

/** An opcode as LLVM describes it for one hardware mode. */
export interface Opcode extends OpcodeInfo {
  /** LLVM's names for its `MCID` flags and its `SIInstrFlags`. */
  readonly flags: ReadonlySet<string>;
  /** How many explicit definitions it has. */
  readonly defCount: number;
  /** The class of each explicit operand, or "" where any or no register fits. */
  readonly operandClasses: readonly string[];
  readonly implicitDefs: readonly string[];
  readonly implicitUses: readonly string[];
}

/** Finds opcodes by name. */
export type OpcodeTable = (name: string) => Opcode | undefined;

const SUFFIX = new RegExp(SUFFIX_START);

function shapeKeyOf(name: string): string | undefined {
  const [stem] = name.split(SUFFIX, 1);
  const variants = lookUp(FAMILIES, lookUp(STEMS, stem) ?? "");
  return variants?.split(`,${name.slice(stem.length)}:`)[1]?.split(",", 1)[0];
}

/** A table that decodes each opcode when it is first asked for. Functions for one hardware mode share it. */
export function opcodeTable({ waveSize, alignsTuples }: Pick<Subtarget, "waveSize" | "alignsTuples">): OpcodeTable {
  return tableForMode((waveSize === 32 ? 2 : 0) + Number(alignsTuples));
}

const tableForMode = memoized((mode: number): OpcodeTable => {
  const operandOf = memoized((key: string) => {
    const [classes, tiedTo, earlyClobber] = fieldsOf(OPERANDS, key);
    const byMode = classes.split(",");
    return { className: byMode[mode] ?? byMode[0], tiedTo: Number(tiedTo), isEarlyClobber: earlyClobber === "1" };
  });
  return memoized((name: string): Opcode | undefined => {
    const shape = shapeKeyOf(name);
    if (shape === undefined) return undefined;
    const [traits, defCount, operandKeys] = fieldsOf(SHAPES, shape);
    const [flagNames, implicitDefs, implicitUses] = fieldsOf(TRAITS, traits).map(listOf);
    const flags = new Set(flagNames);
    const operands = listOf(operandKeys).map(operandOf);
    // What inline assembly does is in its operands, so its opcode must allow for everything.
    const isAssembly = name.startsWith("INLINEASM");
    return {
      isTerminator: flags.has("Terminator"),
      isBranch: flags.has("Branch"),
      isBarrier: flags.has("Barrier"),
      isCall: flags.has("Call"),
      isReturn: flags.has("Return"),
      mayLoad: isAssembly || flags.has("MayLoad"),
      mayStore: isAssembly || flags.has("MayStore"),
      hasSideEffects: isAssembly || flags.has("UnmodeledSideEffects"),
      isConvergent: isAssembly || flags.has("Convergent"),
      isMeta: flags.has("Meta"),
      isCheap: flags.has("CheapAsAMove"),
      hasFixedOperands: flags.has("ExtraSrcRegAllocReq") || flags.has("ExtraDefRegAllocReq"),
      ties: operands.flatMap(({ tiedTo }, use) => (tiedTo < 0 ? [] : [[tiedTo, use] as const])),
      earlyClobbers: operands.flatMap(({ isEarlyClobber }, def) => (isEarlyClobber ? [def] : [])),
      flags,
      defCount: Number(defCount),
      operandClasses: operands.map(({ className }) => className),
      implicitDefs,
      implicitUses,
    };
  });
});
