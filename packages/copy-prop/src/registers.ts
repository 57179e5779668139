import {
  type Bank,
  type FunctionContext,
  FunctionError,
  type Instruction,
  indexInSorted,
  type PhysicalOperand,
  REGISTER_NAMES,
} from "@ssara/mir-ir/internal";

/** What the pass needs to know of a physical register. */
export interface Register {
  /** Above zero, and different for each name. */
  readonly id: number;
  readonly name: string;
  readonly nameId: number;
  readonly units: readonly number[];
  readonly bank: Bank | undefined;
  readonly isMasked: boolean;
  /** Something other than the instructions may read or write it. */
  readonly isReserved: boolean;
  readonly isConstant: boolean;
  /** It is, or is part of, the execution mask. */
  readonly isMask: boolean;
  /** It has all the bits of its units, unlike the 32-bit name of a 64-bit register. */
  readonly isWhole: boolean;
}

export function overlap(a: Register, b: Register): boolean {
  if (a === b) return true;
  for (let lane = 0; lane < a.units.length; lane++) if (b.units.includes(a.units[lane])) return true;
  return false;
}

/** The registers that a function names, each looked up once. */
export class Registers {
  private readonly known = REGISTER_NAMES.facts((name, id) => this.describe(name, id));

  constructor(private readonly context: FunctionContext) {}

  /** @throws FunctionError if the target has no such register. */
  of({ nameId }: PhysicalOperand, instr?: Instruction): Register {
    return this.known(nameId) ?? this.refuse(nameId, instr);
  }

  get(name: string): Register {
    const nameId = REGISTER_NAMES.idOf(name);
    return this.known(nameId) ?? this.refuse(nameId, undefined);
  }

  /** The whole register that is made of these units, if there is one. */
  withUnits(units: readonly number[]): Register | undefined {
    const name = this.plainName(units);
    return name === undefined ? undefined : this.get(name);
  }

  private refuse(nameId: number, instr: Instruction | undefined): never {
    const { fn, target } = this.context;
    throw new FunctionError(fn, `${target.name} has no register $${REGISTER_NAMES.names[nameId]}`, instr);
  }

  private describe(name: string, nameId: number): Register | undefined {
    const { target } = this.context;
    const units = name === "noreg" ? [] : target.registerUnits(name);
    if (!units) return undefined;
    const bank = this.bankOf(units[0]);
    return {
      id: nameId + 1,
      name,
      nameId,
      units,
      bank,
      isMasked: bank?.masked ?? false,
      isReserved: units.length === 0 || units.some((unit) => target.isReserved(unit)),
      isConstant: units.length > 0 && units.every((unit) => target.isConstant(unit)),
      isMask: units.some((unit) => target.mask?.units.includes(unit)),
      isWhole: (this.plainName(units) ?? name) === name,
    };
  }

  private bankOf(unit: number): Bank | undefined {
    return this.context.target.banks.find(
      ({ firstUnit, unitCount }) => unit >= firstUnit && unit < firstUnit + unitCount,
    );
  }

  private plainName(units: readonly number[]): string | undefined {
    const { target } = this.context;
    const [first] = units;
    const bank = units.every((unit, lane) => unit === first + lane) ? this.bankOf(first) : undefined;
    const regClass = bank && target.plainClass(bank, units.length);
    return regClass && indexInSorted(regClass.firstUnits, first) >= 0
      ? target.registerName(regClass, first)
      : undefined;
  }
}
