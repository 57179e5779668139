import type { MoveOpcode, MoveTable } from "./move-table.js";
import type { RegisterTable } from "./register-table.js";

/** One of the machine's own copies. */
export interface LoweredCopy {
  readonly opcode: string;
  readonly to: string;
  readonly from: string;
}

/** A `COPY` between physical registers as one instruction if the machine has it, or else one for each lane. */
export function lowerCopy(
  registers: RegisterTable,
  moves: MoveTable,
  to: string,
  from: string,
): LoweredCopy[] | undefined {
  const [toUnits, fromUnits] = [to, from].map((name) => registers.units.get(name) ?? []);
  if (`${toUnits}` === `${fromUnits}`) return [];
  const isAcross = registers.bankOf(toUnits[0]) !== registers.bankOf(fromUnits[0]);
  const named = (move: MoveOpcode | undefined, written: string, read: string): LoweredCopy[] =>
    move
      ? [{ opcode: move.name, to: registers.nameIn(move.to, written), from: registers.nameIn(move.from, read) }]
      : [];
  const whole = named(isAcross ? moves.across(to, from) : moves.within("copy", to, from, from), to, from);
  if (whole.length > 0) return whole;
  if (toUnits.length !== fromUnits.length) return undefined;
  const parts = toUnits.flatMap((unit, lane) => {
    const [written, read] = [registers.unitNames[unit], registers.unitNames[fromUnits[lane]]];
    return named(
      isAcross ? moves.across(written, read) : moves.within("copy", written, read, undefined),
      written,
      read,
    );
  });
  // Where the two overlap, each lane must be read before it is written.
  if (toUnits[0] > fromUnits[0]) parts.reverse();
  return parts.length === toUnits.length ? parts : undefined;
}
