// Which register a name means is a fact of the processor, so one LLVM's names serve for all.
import { memoized, packedFields, packedList, packedValue, REGISTER_NAMES } from "@ssara/mir-ir/internal";
import { NAMES, OTHER_UNITS, REGISTERS } from "./generated/registers.js";

/** By bank, in order, how many registers it has. Each is one unit, at whatever width it is named. */
export const BANK_SIZES = { gpr: 32, xmm: 32, mask: 8, x87: 7, mmx: 8 } as const;
export type BankName = keyof typeof BANK_SIZES;

export const FIRST_UNITS: Readonly<Record<BankName, number>> = { gpr: 0, xmm: 32, mask: 64, x87: 72, mmx: 79 };
/** The registers in no bank, such as the flags, follow. */
export const FIRST_OTHER_UNIT: number = FIRST_UNITS.mmx + BANK_SIZES.mmx;
export const UNIT_COUNT: number = FIRST_OTHER_UNIT + OTHER_UNITS;

/** Some bits of each register of a bank. */
export interface View {
  readonly bankName: BankName;
  readonly bits: number;
  /** Whether they are the second byte, as in `ah`. */
  readonly isHigh?: boolean;
}

export interface Register {
  readonly units: readonly [number];
  /** None outside the banks. */
  readonly view: View | undefined;
}

export const registerNamed: (name: string) => Register | undefined = memoized((name: string): Register | undefined => {
  const [bank, number, bits, high] = packedFields(REGISTERS, name);
  if (number === undefined) return undefined;
  if (bank === "") return { units: [FIRST_OTHER_UNIT + Number(number)], view: undefined };
  const view = { bankName: bank as BankName, bits: Number(bits), isHigh: high === "1" };
  return { units: [FIRST_UNITS[view.bankName] + Number(number)], view };
});

export const registerNumbered: (nameId: number) => Register | undefined = REGISTER_NAMES.facts(registerNamed);

/** The unit of a register that is known to exist. */
export function unitOf(name: string): number {
  return registerNamed(name)?.units[0] ?? -1;
}

/** By bank, then by bits. A high byte is filed under 0. */
const namesIn = memoized((bankName: BankName) =>
  memoized((bits: number) => packedList(packedValue(NAMES, `${bankName}${bits || "8h"}`))),
);

export function nameOf({ bankName, bits, isHigh }: View, unit: number): string {
  return namesIn(bankName)(isHigh ? 0 : bits)[unit - FIRST_UNITS[bankName]];
}
