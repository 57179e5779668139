/**
 * Decides what each value is to the source's author. The first of these that applies gives the answer:
 *
 * 1. Debug information names its variable.
 * 2. It serves only to compute addresses.
 * 3. It is the result of a statement that assigns a variable, and lives no earlier than that variable can.
 * 4. It is a copy or an earlier state of a value that has a variable.
 * 5. It is a constant or an argument.
 * 6. It is known by the line, or failing that the opcode, that computes it.
 */
import { type FunctionContext, Op } from "@ssara/mir-ir";
import type { ListedHolder } from "../listing.js";
import { withoutFolder } from "../phrases.js";
import { textOf } from "../source/outline.js";
import type { Addresses } from "./addresses.js";
import type { Flow } from "./flow.js";
import type { Life } from "./lifetimes.js";
import type { Guess, Statements } from "./statements.js";

const ADDRESSES: ListedHolder = { kind: "addresses", name: "addresses" };
const CONSTANTS: ListedHolder = { kind: "constants", name: "constants" };
const ARGUMENTS: ListedHolder = { kind: "arguments", name: "arguments" };

/** A holder, with the statement that its name was read from, if it was. */
type Named = ListedHolder & { readonly guess?: Guess };

export interface HolderClues {
  readonly flow: Flow;
  readonly addresses: Addresses;
  readonly statements: Statements;
  weightAt(row: number): number;
}

export function holdersOf({ target }: FunctionContext, clues: HolderClues): Map<Life, ListedHolder> {
  const { flow, addresses, statements, weightAt } = clues;
  const holders = new Map<Life, Named>();
  const name = (rule: (life: Life) => Named | undefined): void => {
    for (const life of flow.lives) {
      const holder = holders.has(life) ? undefined : rule(life);
      if (holder) holders.set(life, holder);
    }
  };
  const isConstant = (row: number): boolean => {
    const instr = flow.instructions[row];
    if (!instr || flow.isCopy(row) || flow.inputsAt(row).length > 0) return false;
    return instr.opcodeId === Op.ImplicitDef || target.isRecomputable(instr);
  };
  /** What its definitions say, of which the most frequent wins. Copies and constants bear the locations of other code. */
  const vote = (life: Life, opinionAt: (row: number) => Named | undefined): Named | undefined => {
    const weights = new Map<string, number>();
    let winner: Named | undefined;
    for (const row of life.defs) {
      const holder = flow.isCopy(row) || isConstant(row) ? undefined : opinionAt(row);
      if (!holder) continue;
      const weight = (weights.get(holder.name) ?? 0) + weightAt(row);
      weights.set(holder.name, weight);
      if (!winner || weight > (weights.get(winner.name) ?? 0)) winner = holder;
    }
    return winner;
  };
  const spread = (): void => {
    // A map's iterator also visits what is added meanwhile.
    for (const [life, holder] of holders)
      for (const relative of relativesOf(life, clues))
        if (!holders.has(relative) && (!holder.guess || statements.couldBe(relative, holder.guess)))
          holders.set(relative, holder);
  };

  name(({ variable }) => (variable === undefined ? undefined : { kind: "variable", name: variable }));
  name((life) => (addresses.all.has(life) && !addresses.fromData.has(life) ? ADDRESSES : undefined));
  name((life) => vote(life, (row) => guessed(statements.variableOf(life, row))));
  spread();
  name((life) => (addresses.all.has(life) ? ADDRESSES : undefined));
  const byOrigin = (life: Life, row: number): ListedHolder => {
    const line = statements.lineOf(life, row);
    if (!line) return { kind: "opcode", name: flow.instructions[row]?.opcode ?? "undefined" };
    return { kind: "line", name: `${withoutFolder(line.file.name)}:${line.number}`, text: textOf(line)?.trim() };
  };
  name((life) => vote(life, (row) => byOrigin(life, row)));
  spread();
  name(({ defs }) => (defs.length > 0 && defs.every(isConstant) ? CONSTANTS : undefined));
  const endOfEntryCopies = flow.instructions.findIndex((_, row) => row > 0 && !flow.isCopy(row));
  name(({ defs }) => (defs[0] < endOfEntryCopies ? ARGUMENTS : undefined));
  spread();
  name((life) => byOrigin(life, life.defs[0] ?? life.uses[0] ?? 0));
  return new Map([...holders].map(([life, { guess: _, ...holder }]) => [life, holder]));
}

function guessed(guess: Guess | undefined): Named | undefined {
  return guess && { kind: "variable", name: guess.name, guess };
}

/** The values that are the same thing at another time: copies, and the states of what is updated step by step. */
function relativesOf(life: Life, { flow, statements }: HolderClues): Life[] {
  const sharesLanes = (other: Life): boolean =>
    other.firstLane < life.firstLane + life.laneCount && life.firstLane < other.firstLane + other.laneCount;
  const relatives: Life[] = [];
  for (const row of life.defs) {
    for (const input of flow.inputsAt(row)) {
      const isStep = sharesLanes(input) || input.defs.some((def) => statements.isSameOperation(def, row));
      if (isStep || flow.isCopy(row)) relatives.push(input);
    }
  }
  for (const row of life.uses) if (flow.isCopy(row)) relatives.push(...flow.resultsAt(row));
  return relatives;
}
