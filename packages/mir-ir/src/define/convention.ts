import type { CallingConvention } from "./description.js";
import { bytesOf, checkKeys, type Fail, type NamedClass, type RegisterTable } from "./register-table.js";

const SIZES = ["stackArgumentSize", "stackAlignment", "returnAddressSize", "homeAreaSize"] as const;

export function roundUp(size: number, multiple: number): number {
  return Math.ceil(size / multiple) * multiple;
}

export function isPowerOfTwo(size: number): boolean {
  return size >= 1 && Number.isInteger(Math.log2(size));
}

/** Hands out the places of one call's arguments or results, in order. */
export interface Placer {
  /** The next register for a value of the class, by the name that the class has for it, if one is left. */
  register(regClass: NamedClass): string | undefined;
  /** The next offset among the stack arguments. */
  stack(bytes: number): number;
}

/** The calling convention of a description, checked. */
export class Convention {
  readonly calleeSaved: readonly string[];
  /** The units that a call destroys. */
  readonly clobbered: readonly number[];
  readonly stackArgumentSize: number;
  readonly stackAlignment: number;
  readonly returnAddressSize: number;
  readonly homeAreaSize: number;

  constructor(
    private readonly description: CallingConvention,
    private readonly registers: RegisterTable,
    fail: Fail,
  ) {
    checkKeys("the convention", description, ["arguments", "results", "calleeSaved", "positional", ...SIZES], fail);
    this.calleeSaved = description.calleeSaved ?? [];
    const saved = registers.unitsOfAll("the convention's 'calleeSaved'", this.calleeSaved);
    for (const key of ["arguments", "results"] as const) {
      const where = `the convention's '${key}'`;
      const units = registers.unitsOfAll(where, description[key] ?? fail(`${where} is missing`));
      const isOpen = (unit: number): boolean => registers.bankOf(unit) !== undefined && !registers.reserved.has(unit);
      if (new Set(units).size !== description[key].length || !units.every(isOpen))
        fail(`${where} must be single registers of banks, each listed once, and none reserved`);
      const restored = key === "results" ? units.find((unit) => saved.includes(unit)) : undefined;
      if (restored !== undefined) fail(`${registers.unitNames[restored]} holds a result, so it cannot be callee-saved`);
    }
    const [bank] = registers.banks;
    this.stackArgumentSize = description.stackArgumentSize ?? bytesOf({ name: "", bank, lanes: 1, firstUnits: [] });
    this.stackAlignment = description.stackAlignment ?? this.stackArgumentSize;
    this.returnAddressSize = description.returnAddressSize ?? 0;
    this.homeAreaSize = description.homeAreaSize ?? 0;
    for (const key of SIZES)
      if (!Number.isInteger(this[key]) || this[key] < 0)
        fail(`the convention's '${key}' must be a whole number of bytes`);
    for (const key of ["stackArgumentSize", "stackAlignment"] as const)
      if (!isPowerOfTwo(this[key])) fail(`the convention's '${key}' must be a power of two`);

    // A register of which the callee keeps only the low half is no place for just any value.
    const isKeptWhole = (name: string): boolean => {
      const own = registers.bankOfName(name);
      return !own || (registers.narrowBits.get(name) ?? own.unitBits) >= registers.widestIn(own);
    };
    const kept = new Set([...registers.unitsOfAll("", this.calleeSaved.filter(isKeptWhole)), ...registers.reserved]);
    this.clobbered = [...registers.unitNames.keys()].filter((unit) => !kept.has(unit));
  }

  placer(list: "arguments" | "results"): Placer {
    const { registers } = this;
    const taken = registers.banks.map(() => 0);
    let end = this.homeAreaSize;
    return {
      register: (regClass) => {
        const own = this.description[list].filter((name) => registers.bankOfName(name) === regClass.bank);
        const name: string | undefined = own[taken[regClass.bank.index]++];
        if (list === "arguments" && this.description.positional) taken.fill(taken[regClass.bank.index]);
        return name && registers.nameIn(regClass, name);
      },
      stack: (bytes) => {
        const room = roundUp(bytes, this.stackArgumentSize);
        end = roundUp(end, Math.min(isPowerOfTwo(room) ? room : this.stackArgumentSize, this.stackAlignment)) + room;
        return end - room;
      },
    };
  }
}
