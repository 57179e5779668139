// The inputs that are no registers, as they stand in MIR and as a user gives and reads them.
import { integerOperand, type Operand, Operands } from "../ir/operand.js";
import type { OperandKinds } from "./typed.js";

type Constant = "imm64" | "fimm" | "symbol";

const PLAIN_SYMBOL = /^[a-z_][\w.]*$/i;
const [LOWEST, HIGHEST] = [-(2n ** 63n), 2n ** 64n - 1n];
const bytes = new DataView(new ArrayBuffer(8));

/** For each kind, what it takes, as a phrase, and whether an operand is of it. */
export const KINDS: Readonly<Record<keyof OperandKinds, readonly [string, (operand: Operand) => boolean]>> = {
  imm: ["an integer of up to 53 bits", ({ kind }) => kind === "immediate"],
  block: ["a block", ({ kind }) => kind === "block"],
  slot: ["a stack object", ({ kind }) => kind === "stack"],
  imm64: ["an exact integer of up to 64 bits", (operand) => operand.kind === "immediate" || isText(operand, /^-?\d+$/)],
  fimm: ["a number", (operand) => isText(operand, /^double 0x[\dA-F]{16}$/i)],
  symbol: ["a name", (operand) => isText(operand, /^@./)],
};

function isText(operand: Operand, form: RegExp): boolean {
  return operand.kind === "text" && form.test(operand.text);
}

export function isConstantKind(kind: string): kind is Constant {
  return kind === "imm64" || kind === "fimm" || kind === "symbol";
}

/** The operand for a value, unless the value is not of that kind. */
export function constantOperand(kind: Constant, value: unknown): Operand | undefined {
  if (kind === "imm64") {
    const exact = typeof value === "bigint" ? value : Number.isSafeInteger(value) ? BigInt(value as number) : undefined;
    return exact !== undefined && exact >= LOWEST && exact <= HIGHEST ? integerOperand(exact) : undefined;
  }
  if (kind === "fimm") {
    if (typeof value !== "number") return undefined;
    bytes.setFloat64(0, value);
    return Operands.text(`double 0x${bytes.getBigUint64(0).toString(16).toUpperCase().padStart(16, "0")}`);
  }
  if (typeof value !== "string" || value === "" || /\p{Cs}/u.test(value)) return undefined;
  // LLVM escapes the bytes of UTF-8 as a URI does, but with a backslash.
  return Operands.text(
    PLAIN_SYMBOL.test(value) ? `@${value}` : `@"${encodeURIComponent(value).replaceAll("%", "\\")}"`,
  );
}

export function constantValue(kind: Constant, operand: Operand): OperandKinds[Constant] {
  const text = operand.kind === "text" ? operand.text : operand.kind === "immediate" ? `${operand.value}` : "";
  if (kind === "imm64") return BigInt(text);
  if (kind === "symbol")
    return text.startsWith('@"')
      ? decodeURIComponent(text.slice(2, -1).replaceAll("%", "%25").replaceAll("\\", "%"))
      : text.slice(1);
  bytes.setBigUint64(0, BigInt(text.slice("double ".length)));
  return bytes.getFloat64(0);
}
