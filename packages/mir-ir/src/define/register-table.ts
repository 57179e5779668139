import type { Bank, LaneRange, RegClass } from "../target/registers.js";
import type { BankDescription, TargetDescription } from "./description.js";

/** Throws a {@link MirError} about the description. */
export type Fail = (reason: string) => never;

/** The kinds of operand that no class may be named after. */
const FIRST_KINDS = ["imm", "block", "slot"];
const BITS_PER_BYTE = 8;
/** A {@link LaneMask} has this many bits. */
export const MOST_LANES = 64;

/** A class, with the name of its register at each first unit. */
export interface NamedClass extends RegClass {
  readonly names: ReadonlyMap<number, string>;
  /** The width of its values, if the description states any widths for its bank. */
  readonly bits: number | undefined;
}

/** The bytes that a value of the class takes in memory. */
export function bytesOf({ bits, bank, lanes }: RegClass & Partial<NamedClass>): number {
  return lanes * Math.ceil((lanes === 1 ? (bits ?? bank.unitBits) : bank.unitBits) / BITS_PER_BYTE);
}

/** Names must survive being printed as MIR and read again. */
export function checkName(what: string, name: string, fail: Fail): void {
  if (typeof name !== "string" || !/^[a-z]\w*$/i.test(name) || name === "noreg") {
    fail(`${JSON.stringify(name)} cannot name ${what}: use a letter, then letters, digits and '_'`);
  }
}

/** Mistyped keys would otherwise be ignored in silence. */
export function checkKeys(where: string, object: object, known: readonly string[], fail: Fail): void {
  if (typeof object !== "object" || object === null) fail(`${where} must be an object`);
  for (const key of Object.keys(object)) {
    if (!known.includes(key)) fail(`${where} has the unknown key '${key}'; the keys are ${known.join(", ")}`);
  }
}

/** The banks, registers and classes of a description, checked and numbered. */
export class RegisterTable {
  readonly banks: Bank[] = [];
  /** By unit, the register that is exactly that unit. */
  readonly unitNames: string[] = [];
  readonly units = new Map<string, readonly number[]>();
  readonly classes = new Map<string, NamedClass>();
  readonly reserved: ReadonlySet<number>;
  readonly constant: ReadonlySet<number>;
  /** The widths of the names that a bank's `narrow` lists. */
  readonly narrowBits = new Map<string, number>();
  /** The banks for which the description states widths. */
  private readonly sized = new Set<Bank | undefined>();
  private readonly open = new WeakMap<RegClass, readonly number[]>();

  constructor(
    description: TargetDescription,
    private readonly fail: Fail,
  ) {
    for (const [name, bank] of Object.entries(description.banks)) {
      checkName("a bank", name, fail);
      checkKeys(`the bank ${name}`, bank, ["registers", "bits", "narrow"], fail);
      const { registers, bits } = bank;
      if (!Array.isArray(registers) || registers.length === 0) fail(`the bank ${name} has no registers`);
      if (!Number.isInteger(bits) || bits <= 0) fail(`the bank ${name} needs a positive whole number of bits`);
      const place = { index: this.banks.length, firstUnit: this.unitNames.length, unitCount: registers.length };
      this.banks.push({ name, ...place, unitBits: bits, unitsPerRegister: 1, masked: false });
      for (const register of registers) this.addRegister(register, [this.unitNames.push(register) - 1]);
      this.addNarrowNames(this.banks[place.index], bank.narrow ?? {});
    }
    if (this.banks.length === 0) fail("it has no bank");
    for (const register of description.special ?? []) this.addRegister(register, [this.unitNames.push(register) - 1]);
    for (const [name, parts] of Object.entries(description.aliases ?? {})) this.addAlias(name, parts);
    this.constant = new Set(this.unitsOfAll("'constant'", description.constant));
    this.reserved = new Set([...this.unitsOfAll("'reserved'", description.reserved), ...this.constant]);
    const { classes, widths = {} } = description;
    checkKeys("'widths'", widths, Object.keys(classes), fail);
    for (const name of Object.keys(widths))
      this.sized.add(this.bankOf(this.unitsOfAll(`the class ${name}`, classes[name])[0]));
    for (const [name, registers] of Object.entries(classes))
      this.addClass(name, registers, Object.hasOwn(widths, name) ? widths[name] : undefined);
  }

  unitsOfAll(where: string, names: readonly string[] = []): number[] {
    if (!Array.isArray(names)) this.fail(`${where} must be a list of registers`);
    return names.flatMap((name) => this.units.get(name) ?? this.fail(`${where} names the unknown register ${name}`));
  }

  /** The first units of those of the class's registers that can be handed out. */
  openUnits(regClass: RegClass): readonly number[] {
    let open = this.open.get(regClass);
    if (!open) {
      const reserved = [...this.reserved];
      open = regClass.firstUnits.filter(
        (first) => !reserved.some((unit) => unit >= first && unit < first + regClass.lanes),
      );
      this.open.set(regClass, open);
    }
    return open;
  }

  /** Whether `outer` has the given lanes of each register of `inner` that can be handed out. */
  holds(outer: NamedClass, inner: RegClass, { first, count }: LaneRange = { first: 0, count: inner.lanes }): boolean {
    return outer.lanes === count && this.openUnits(inner).every((unit) => outer.names.has(unit + first));
  }

  /** Whether the class has each single register of the bank that can be handed out. */
  fills({ names, lanes }: NamedClass, { firstUnit, unitCount }: Bank): boolean {
    for (let unit = firstUnit; unit < firstUnit + unitCount; unit++)
      if (!names.has(unit) && !this.reserved.has(unit)) return false;
    return lanes === 1;
  }

  /** Whether the class has the register, by any of its names. */
  has({ names, lanes }: NamedClass, register: string): boolean {
    const units = this.units.get(register);
    return units?.length === lanes && names.has(units[0]);
  }

  /** What the class calls a register that it has. */
  nameIn({ names }: NamedClass, register: string): string {
    return names.get(this.units.get(register)?.[0] ?? -1) ?? register;
  }

  bankOf(unit: number): Bank | undefined {
    return this.banks.find(({ firstUnit, unitCount }) => unit >= firstUnit && unit < firstUnit + unitCount);
  }

  /** The bank of a physical register. */
  bankOfName(name: string): Bank | undefined {
    return this.bankOf(this.units.get(name)?.[0] ?? -1);
  }

  /** Whether two physical registers share a unit. */
  overlap(first: string, second: string): boolean {
    return this.units.get(first)?.some((unit) => this.units.get(second)?.includes(unit)) ?? false;
  }

  /** The most bits that one unit of the bank can hold for any class. */
  widestIn(bank: Bank): number {
    const own = [...this.classes.values()].filter((each) => each.bank === bank);
    return Math.max(...own.map(({ bits = bank.unitBits }) => Math.min(bits, bank.unitBits)));
  }

  private addNarrowNames(bank: Bank, narrow: NonNullable<BankDescription["narrow"]>): void {
    for (const [key, names] of Object.entries(narrow)) {
      const bits = Number(key);
      if (!Number.isInteger(bits) || bits <= 0 || bits >= bank.unitBits)
        this.fail(
          `the bank ${bank.name} has narrow names for '${key}', which is not a number of bits below ${bank.unitBits}`,
        );
      if (!Array.isArray(names) || names.length > bank.unitCount)
        this.fail(`the ${key}-bit names of the bank ${bank.name} must be a list with at most one for each register`);
      for (const [at, name] of names.entries()) {
        this.addRegister(name, [bank.firstUnit + at]);
        this.narrowBits.set(name, bits);
      }
      this.sized.add(bank);
    }
  }

  private bitsOfClass(
    { name, bank, lanes, names }: Omit<NamedClass, "bits">,
    stated: number | undefined,
  ): number | undefined {
    if (!this.sized.has(bank)) return undefined;
    const own = new Set([...names.values()].map((each) => this.narrowBits.get(each) ?? lanes * bank.unitBits));
    if (own.size > 1) this.fail(`the class ${name} has registers of ${[...own].join(" and ")} bits`);
    const [named] = own;
    if (stated !== undefined && (lanes > 1 || !Number.isInteger(stated) || stated <= 0 || stated > named))
      this.fail(
        lanes > 1
          ? `the class ${name} spans registers, so it can have no width`
          : `the width of ${name} must be from 1 to ${named} bits`,
      );
    const isUnknown = ([unit, each]: [number, string]): boolean =>
      each !== this.unitNames[unit] && !this.narrowBits.has(each);
    const [, alias] = (lanes === 1 && stated === undefined && [...names].find(isUnknown)) || [];
    if (alias) this.fail(`the class ${name} has the alias ${alias}, which may be narrow: state the class's width`);
    return stated ?? named;
  }

  private addRegister(name: string, units: readonly number[]): void {
    checkName("a register", name, this.fail);
    if (this.units.has(name)) this.fail(`the register ${name} is defined twice`);
    this.units.set(name, units);
  }

  private addAlias(name: string, parts: readonly string[]): void {
    const units = this.unitsOfAll(`the alias ${name}`, parts);
    if (units.length === 0 || units.length > MOST_LANES)
      this.fail(`the alias ${name} must have 1 to ${MOST_LANES} registers`);
    if (units.some((unit, at) => unit !== units[0] + at || this.bankOf(unit) !== this.bankOf(units[0]))) {
      this.fail(`the alias ${name} must be made of registers that follow each other in one bank`);
    }
    this.addRegister(name, units);
  }

  private addClass(name: string, registers: readonly string[], width: number | undefined): void {
    const fail: Fail = this.fail;
    checkName("a class", name, fail);
    if (FIRST_KINDS.includes(name)) fail(`'${name}' is a kind of operand, so it cannot name a class`);
    if (this.unitsOfAll(`the class ${name}`, registers).length === 0) fail(`the class ${name} has no registers`);
    const [first] = registers;
    const [firstUnit, ...others] = this.unitsOfAll(name, [first]);
    const bank = this.bankOf(firstUnit) ?? fail(`the class ${name} has ${first}, which is in no bank`);
    const names = new Map<number, string>();
    for (const register of registers) {
      const units = this.unitsOfAll(name, [register]);
      if (this.bankOf(units[0]) !== bank)
        fail(`the class ${name} has ${first} and ${register}, which are not in one bank`);
      if (units.length !== others.length + 1)
        fail(`the class ${name} has ${first} and ${register}, which differ in size`);
      if (names.has(units[0]))
        fail(`the class ${name} has ${names.get(units[0])} and ${register}, which are one register`);
      names.set(units[0], register);
    }
    const firstUnits = [...names.keys()].sort((a, b) => a - b);
    const shape = { name, bank, lanes: others.length + 1, firstUnits, names };
    const regClass = { ...shape, bits: this.bitsOfClass(shape, width) };
    if (this.openUnits(regClass).length === 0) fail(`every register of the class ${name} is reserved`);
    this.classes.set(name, regClass);
  }
}
