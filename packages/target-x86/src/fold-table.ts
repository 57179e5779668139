import { memoized, packedFields, packedList, packedValue } from "@ssara/mir-ir";
import { FOLDABLE, FOLDS, UNFOLDABLE, UNFOLDS } from "./generated/forms.js";
import { opcodeNamed, relatedOpcode } from "./opcodes.js";
import { type ClassEntry, classEntry } from "./registers.js";

/** Two opcodes that differ in whether one operand is a register or memory. */
export interface Fold {
  readonly withRegister: string;
  readonly withMemory: string;
  /** The register's index, at which the address starts too. */
  readonly index: number;
  /** The class that the register must have. Memory in its place must hold as many bits as its values. */
  readonly regClass: ClassEntry;
  /** What the memory must be aligned to, in bytes. */
  readonly alignment: number;
  readonly isResult: boolean;
  /** Whether the next operand is tied to that result, and so is in the same memory. */
  readonly isUpdate: boolean;
}

function decode(entry: string, name: string, hasMemory: boolean): Fold[] {
  const [at, change, alignment] = packedList(entry);
  const other = relatedOpcode(name, change);
  const [withRegister, withMemory] = hasMemory ? [other, name] : [name, other];
  const { operandClasses = [], defCount = 0, ties = [] } = opcodeNamed(withRegister) ?? {};
  const index = Number(at);
  const regClass = classEntry(operandClasses[index]);
  const isUpdate = ties.some(([result]) => result === index);
  if (!regClass) return [];
  return [
    { withRegister, withMemory, index, regClass, alignment: Number(alignment), isResult: index < defCount, isUpdate },
  ];
}

/** The ways to give an opcode a memory operand that are worth taking. */
export const foldsOf: (opcode: string) => readonly Fold[] = memoized((name: string) =>
  packedFields(FOLDS, packedValue(FOLDABLE, name) ?? "").flatMap((entry) => decode(entry, name, false)),
);

/** How an opcode with a memory operand comes from one without. */
export const originOf: (opcode: string) => Fold | undefined = memoized(
  (name: string) =>
    packedFields(UNFOLDS, packedValue(UNFOLDABLE, name) ?? "").flatMap((entry) => decode(entry, name, true))[0],
);
