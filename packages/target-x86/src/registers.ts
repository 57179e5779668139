import {
  type Bank,
  memoized,
  packedBits,
  packedFields,
  packedList,
  packedValue,
  type RegClass,
} from "@ssara/mir-ir/internal";
import type { Catalog } from "./catalog.js";
import { BANK_SIZES, type BankName, FIRST_UNITS, nameOf, unitOf, type View } from "./names.js";
import type { Tables } from "./tables.js";

/** By bank, the bits of its registers' names, apart from the widest. */
const NARROWER_NAMES: Readonly<Partial<Record<BankName, readonly number[]>>> = { gpr: [8, 16, 32], xmm: [128, 256] };

/** What the tables say of a class. */
export interface ClassEntry extends View {
  /** A scalar in a vector register has fewer than the register's name. */
  readonly valueBits: number;
  /** The units whose lowest bits are in the class, and those whose second byte is. */
  readonly lowUnits: readonly number[];
  readonly highUnits: readonly number[];
  /** By subregister index, the name of the subregisters' class. */
  readonly subregs: ReadonlyMap<string, string>;
}

export interface X86Class extends RegClass, ClassEntry {}

export function readClass({ CLASSES }: Tables, name: string): ClassEntry | undefined {
  const [bank, bits, valueBits, low, high, subregs] = packedFields(CLASSES, name);
  if (!bank) return undefined;
  const bankName = bank as BankName;
  const [lowUnits, highUnits] = [low, high].map((word) => packedBits(word).map((at) => FIRST_UNITS[bankName] + at));
  return {
    bankName,
    bits: Number(bits),
    isHigh: lowUnits.length === 0,
    valueBits: Number(valueBits),
    lowUnits,
    highUnits,
    subregs: new Map(packedList(subregs).map((entry) => entry.split(":") as [string, string])),
  };
}

/** By bank and by the bits of a value, the class that has every register. */
export function roomiestClassName(bankName: BankName, valueBits: number): string {
  if (bankName === "xmm") return valueBits < 128 ? `fr${valueBits}x` : valueBits < 512 ? `vr${valueBits}x` : "vr512";
  return `${{ gpr: "gr", mask: "vk", x87: "rfp", mmx: "vr" }[bankName]}${valueBits}`;
}

/** The banks and classes, as a function sees them whose widest vectors have a given number of bits. */
export class Registers {
  readonly banks: readonly Bank[];
  readonly classNamed: (name: string) => X86Class | undefined = memoized((name: string) => {
    const entry = this.catalog.classEntry(name);
    if (!entry) return undefined;
    const firstUnits = entry.isHigh ? entry.highUnits : entry.lowUnits;
    return { name, bank: this.bankNamed(entry.bankName), lanes: 1, firstUnits, ...entry };
  });
  private readonly partsOf = memoized((whole: RegClass) =>
    memoized((index: string): X86Class | undefined => {
      const part = this.classNamed(this.catalog.classEntry(whole.name)?.subregs.get(index) ?? "");
      if (!part) return undefined;
      const { name, bank, lanes } = part;
      // LLVM's class for the parts may have more registers than the whole's class has.
      return { name, bank, lanes, firstUnits: whole.firstUnits, ...(this.catalog.classEntry(name) as ClassEntry) };
    }),
  );

  constructor(
    private readonly catalog: Catalog,
    vectorBits: number,
  ) {
    const unitBits = { gpr: 64, xmm: vectorBits, mask: 64, x87: 80, mmx: 64 };
    this.banks = (Object.keys(BANK_SIZES) as BankName[]).map((name, index) => ({
      name,
      index,
      firstUnit: FIRST_UNITS[name],
      unitCount: BANK_SIZES[name],
      unitBits: unitBits[name],
      unitsPerRegister: 1,
      masked: false,
    }));
  }

  bankNamed(name: BankName): Bank {
    return this.banks.find((bank) => bank.name === name) as Bank;
  }

  subregClass(whole: RegClass, index: string): X86Class | undefined {
    return this.partsOf(whole)(index);
  }

  /**
   * The units that a register mask does not preserve, which are all of them if the mask is unknown. A register counts
   * as preserved only at every width. Some conventions keep just the low 128 bits of a vector, and where an argument or
   * a result is taken out of a mask, LLVM leaves its wider names in.
   */
  readonly clobbersOf: (text: string) => readonly number[] = memoized((text: string) => {
    const custom = /^CustomRegMask\((.*)\)$/.exec(text)?.[1].split(/[$,\s]+/);
    const preserved = new Map(
      packedList(packedValue(this.catalog.tables.MASKS, text)).map((entry) => entry.split(":") as [string, string]),
    );
    const lost = this.banks.flatMap(({ name, firstUnit, unitCount, unitBits }) => {
      const bankName = name as BankName;
      const isKeptAt = (bits: number, unit: number): boolean =>
        custom?.includes(nameOf({ bankName, bits }, unit)) ??
        packedBits(preserved.get(name + bits) ?? "0").includes(unit - firstUnit);
      const widths = [...(NARROWER_NAMES[bankName] ?? []).filter((bits) => bits < unitBits), unitBits];
      return Array.from({ length: unitCount }, (_, number) => firstUnit + number).filter(
        (unit) => !widths.every((bits) => isKeptAt(bits, unit)),
      );
    });
    // A callee may set the rounding of vector arithmetic.
    return [...lost.filter((unit) => unit !== unitOf("rsp")), unitOf("eflags"), unitOf("mxcsr")];
  });
}
