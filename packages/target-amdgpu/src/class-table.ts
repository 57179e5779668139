import { memoized, packedFields, packedList, packedValue } from "@ssara/mir-ir";
import { CLASSES, CLASSES_BY_SIZE, SUBREG_INDICES } from "./generated/registers.js";
import { type Run, runsOf } from "./table.js";

/** A register class as LLVM defines it, for all processors. */
export interface ClassEntry {
  readonly name: string;
  readonly bits: number;
  readonly isAllocatable: boolean;
  /** For each file, the numbers at which its registers start. */
  readonly starts: readonly (readonly Run[])[];
  /** Its members outside the files. */
  readonly special: readonly string[];
}

export const readClass: (name: string) => ClassEntry | undefined = memoized((name) => {
  const [bits, allocatable, sgprs, vgprs, agprs, special] = packedFields(CLASSES, name);
  if (!bits) return undefined;
  const starts = [sgprs, vgprs, agprs].map(runsOf);
  return { name, bits: Number(bits), isAllocatable: allocatable === "1", starts, special: packedList(special) };
});

/** The classes of a size with registers in just the files that `starts` has: allocatable first, then smallest first. */
export function classNamesLike(starts: readonly (readonly Run[])[], bits: number): readonly string[] {
  const initials = starts.map((runs, file) => (runs.length > 0 ? "sva"[file] : "")).join("");
  return classNamesBySize(initials + bits);
}

const classNamesBySize = memoized((key: string) => packedList(packedValue(CLASSES_BY_SIZE, key)));

/** The bits that a subregister index selects. */
export interface BitRange {
  readonly offset: number;
  readonly bits: number;
}

export function readSubregIndex(index: string): BitRange | undefined {
  const [offset, bits] = packedList(packedValue(SUBREG_INDICES, index));
  return bits ? { offset: Number(offset), bits: Number(bits) } : undefined;
}
