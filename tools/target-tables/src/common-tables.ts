import type { Dump, DumpedOpcode } from "./dump.js";
import { type Constant, Pool, packTable } from "./pack.js";

function namesOfBits(value: string, bits: Readonly<Record<string, number>>): string[] {
  return Object.keys(bits).filter((name) => (BigInt(value) >> BigInt(bits[name])) & 1n);
}

/**
 * The tables of opcodes. `targetFlagBits` names the bits of LLVM's `TSFlags` that are worth keeping.
 *
 * `suffixStart` finds where a name's stem ends and the suffix of its variant begins. Most stems have the same variants
 * as many others, and share one list of them.
 */
export function opcodeTables(
  dump: Dump,
  targetFlagBits: Readonly<Record<string, number>>,
  suffixStart: RegExp,
): Constant[] {
  const families = new Pool();
  const shapes = new Pool();
  const traits = new Pool();
  const operands = new Pool();
  const shapeOf = (opcode: DumpedOpcode): string => {
    const flags = [...namesOfBits(opcode.flags, dump.flagBits), ...namesOfBits(opcode.targetFlags, targetFlagBits)];
    const operandKeys = opcode.operands.map(({ classes, tiedTo, earlyClobber }) => {
      const distinct = new Set(classes).size === 1 ? classes.slice(0, 1) : classes;
      return operands.keyOf(`${distinct};${tiedTo};${Number(earlyClobber)}`);
    });
    const traitsKey = traits.keyOf(`${flags};${opcode.implicitDefs};${opcode.implicitUses}`);
    return shapes.keyOf(`${traitsKey};${opcode.defs};${operandKeys}`);
  };
  const variantsByStem = new Map<string, string>();
  for (const opcode of dump.opcodes) {
    const stem = opcode.name.split(suffixStart, 1)[0];
    const variant = `,${opcode.name.slice(stem.length)}:${shapeOf(opcode)}`;
    variantsByStem.set(stem, (variantsByStem.get(stem) ?? "") + variant);
  }
  const stems = packTable([...variantsByStem].map(([stem, variants]) => [stem, families.keyOf(variants)]));
  return [
    { name: "SUFFIX_START", comment: "The pattern at which an opcode's stem ends.", value: suffixStart.source },
    { name: "STEMS", comment: "Stem of an opcode: a key of FAMILIES.", value: stems },
    { name: "FAMILIES", comment: "For each variant `,SUFFIX:KEY`, with a key of SHAPES.", value: families.pack() },
    { name: "SHAPES", comment: "A key of TRAITS; how many definitions; keys of OPERANDS.", value: shapes.pack() },
    { name: "TRAITS", comment: "Flags; implicit definitions; implicit uses.", value: traits.pack() },
    {
      name: "OPERANDS",
      comment: "The class, or one for each hardware mode; the definition it is tied to, or -1; 1 for an early clobber.",
      value: operands.pack(),
    },
  ];
}

/**
 * For each wanted opcode that LLVM commutes, `OPCODE;SOURCES`: the opcode that it gets if that is another, and where
 * each operand comes from. Commuting twice gives the instruction back, so each entry also goes the other way.
 */
export function commuteTable({ forms }: Dump, isWanted: (opcode: string) => boolean): Constant {
  const entries = new Map<string, string>();
  for (const { name, commuted, sources } of forms.commutes) {
    if (!isWanted(name) || sources.some((source, at) => sources[source] !== at)) continue;
    const order = sources.slice(0, sources.findLastIndex((source, at) => source !== at) + 1);
    entries.set(name, `${commuted === name ? "" : commuted};${order}`);
    if (commuted !== name) entries.set(commuted, `${name};${order}`);
  }
  return {
    name: "COMMUTES",
    comment: "Commutable opcode: the one that it becomes, if another; where each operand comes from.",
    value: packTable(entries),
  };
}

/** Numbers below 32 as the bits of one hexadecimal word. */
export function packBits(numbers: readonly number[]): string {
  return (numbers.reduce((bits, number) => bits | (1 << number), 0) >>> 0).toString(16);
}

/** The wanted ones among some features and all that they imply. */
function featureClosure(dump: Dump, roots: readonly string[], isWanted: (feature: string) => boolean): string[] {
  const all = new Set(roots);
  for (const feature of all) for (const implied of dump.features[feature]) all.add(implied);
  return [...all].filter(isWanted).sort();
}

/** The tables of processors and features, cut down to the features that `isWanted` picks. */
export function featureTables(dump: Dump, isWanted: (feature: string) => boolean): Constant[] {
  const closure = (roots: readonly string[]): string[] => featureClosure(dump, roots, isWanted);
  const processors = Object.entries(dump.processors).map(([name, roots]) => [name, closure(roots).join()] as const);
  const features = Object.keys(dump.features).map((name) => [name, closure([name]).join()] as const);
  return [
    { name: "PROCESSORS", comment: "Processor: its features.", value: packTable(processors) },
    {
      name: "FEATURES",
      comment: "Feature: all that it switches on.",
      value: packTable(features.filter(([, implied]) => implied)),
    },
  ];
}
