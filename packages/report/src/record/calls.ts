import type { Bank, FunctionContext } from "@ssara/mir-ir";
import type { CrowdedCall } from "../model.js";
import { blockAt, holdersAmong, isLiveAt, placeOf } from "../queries.js";
import type { Flow } from "./flow.js";
import type { Snapshot } from "./snapshot.js";

export interface Call {
  readonly row: number;
  readonly callee: string | undefined;
  readonly clobbered: readonly number[];
  /** By bank name, the registers of the values that live across it. */
  readonly across: Readonly<Record<string, number>>;
}

/** A call that fewer registers survive than the values across it need. */
export interface Shortage extends Pick<Call, "row" | "callee"> {
  readonly live: number;
  readonly surviving: number;
}

/** The calls that return. */
export function callsIn({ target }: FunctionContext, flow: Flow, pressure: Snapshot["listing"]["pressure"]): Call[] {
  return flow.instructions.flatMap((instr, row) => {
    const info = instr && target.opcode(instr.opcode);
    if (!instr || !info?.isCall || info.isReturn) return [];
    const symbols = instr.operands.map((operand) => (operand.kind === "text" ? operand.text : ""));
    const callee = /(?:^|[ )])[@&]"?([^"\s]+)/m.exec(symbols.join("\n"))?.[1];
    // What is live before the call, less what it reads for the last time.
    const across = Object.fromEntries(target.banks.map(({ name }) => [name, pressure[name][row]]));
    for (const life of flow.inputsAt(row)) if (!isLiveAt(life, row + 1)) across[life.bank] -= life.registers;
    // The call itself may write a register that the callee preserves, such as the return address.
    const written = instr.operands.flatMap((operand) =>
      operand.kind === "physical" && operand.isDef ? (target.registerUnits(operand.name) ?? []) : [],
    );
    return [{ row, callee, clobbered: [...new Set([...target.clobberedUnits(instr), ...written])], across }];
  });
}

/** In the order of the code. */
export function shortagesOf({ target }: FunctionContext, calls: readonly Call[], bank: Bank): Shortage[] {
  const available = new Set(target.budget(bank).units);
  return calls.flatMap(({ row, callee, clobbered, across }) => {
    const lost = clobbered.filter((unit) => available.has(unit)).length;
    const surviving = Math.floor((available.size - lost) / bank.unitsPerRegister);
    const live = Math.ceil(across[bank.name]);
    return lost > 0 && live > surviving ? [{ row, callee, live, surviving }] : [];
  });
}

/** The call with the greatest shortage, and of those the most frequent. */
export function worstCall({ listing }: Snapshot, shortages: readonly Shortage[], bank: Bank): CrowdedCall | undefined {
  const excess = ({ live, surviving }: Shortage): number => live - surviving;
  const weight = ({ row }: Shortage): number => blockAt(listing, row).weight;
  const [worst] = shortages.toSorted((a, b) => excess(b) - excess(a) || weight(b) - weight(a));
  if (!worst) return undefined;
  const { row, ...figures } = worst;
  const across = listing.values.filter(
    (value) => value.bank === bank.name && isLiveAt(value, row) && isLiveAt(value, row + 1),
  );
  return { at: placeOf(listing, row), ...figures, holders: holdersAmong(listing, across) };
}
