import type { Instruction, Operand, Target } from "@ssara/mir-ir";

/** No register has more lanes than this. */
const LANES_PER_SLOT = 128;
const NO_PLACES: readonly number[] = [];

/** What an instruction does to the places where values can be. */
export interface Effect {
  /** Those that lose their values. */
  readonly written: readonly number[];
  /** Of those, each that gets the value of another. */
  readonly copied: readonly (readonly [to: number, from: number])[];
}

/** Numbers the places where one lane of a value can be: the target's units, and then the lanes of spill slots. */
export class Places {
  constructor(private readonly target: Target) {}

  ofRegister(operand: Operand | undefined): readonly number[] {
    return (operand?.kind === "physical" && this.target.registerUnits(operand.name)) || NO_PLACES;
  }

  ofSlot(slot: number, lane: number): number {
    return this.target.unitCount + slot * LANES_PER_SLOT + lane;
  }

  isInSlot(place: number): boolean {
    return place >= this.target.unitCount;
  }

  /** The slot whose first lane is the place, if there is one. */
  slotStartingAt(place: number): number | undefined {
    const slot = (place - this.target.unitCount) / LANES_PER_SLOT;
    return slot >= 0 && Number.isInteger(slot) ? slot : undefined;
  }

  effectOf(instr: Instruction): Effect {
    const { target } = this;
    const written = [...target.clobberedUnits(instr)];
    for (const operand of instr.operands)
      if (operand.kind === "physical" && operand.isDef) written.push(...this.ofRegister(operand));
    const access = target.slotAccessOf(instr);
    if (access) {
      const units = this.ofRegister(access.register);
      const lanes = units.map((_, lane) => this.ofSlot(access.slot, access.firstLane + lane));
      return access.kind === "spill"
        ? { written: [...written, ...lanes], copied: pairs(lanes, units) }
        : { written, copied: pairs(units, lanes) };
    }
    const copied = (target.movesOf(instr) ?? []).flatMap(({ destination, source }) => {
      const [to, from] = [this.ofRegister(destination), this.ofRegister(source)];
      // A copy into a masked bank reaches only some threads, and so is not the same value.
      return source.isRead && to.length === from.length && this.isMasked(to[0]) === this.isMasked(from[0])
        ? pairs(to, from)
        : [];
    });
    return { written, copied };
  }

  bankOf(unit: number): Target["banks"][number] | undefined {
    return this.target.banks.find(({ firstUnit, unitCount }) => unit >= firstUnit && unit < firstUnit + unitCount);
  }

  private isMasked(unit: number): boolean | undefined {
    return this.bankOf(unit)?.masked;
  }
}

function pairs(to: readonly number[], from: readonly number[]): [number, number][] {
  return to.map((place, lane) => [place, from[lane]]);
}
