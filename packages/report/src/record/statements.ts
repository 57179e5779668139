import type { Target } from "@ssara/mir-ir";
import { isLiveAt } from "../queries.js";
import { type Assignment, assignmentAt, firstMention } from "../source/assignments.js";
import { frameAt, type Line, type Location } from "../source/debug-info.js";
import type { Flow } from "./flow.js";
import type { Life } from "./lifetimes.js";

/** Where the rows of a function are in the source. */
export interface Places {
  /** By row, the instruction's location. */
  readonly own: readonly (Location | undefined)[];
  /** The same, with the nearest location for an instruction that has none. */
  readonly nearest: readonly (Location | undefined)[];
  /** For each loop, the row that stands for its statement, and its first row. */
  readonly loops: readonly { readonly row: number; readonly top: number }[];
}

/** A variable whose name was read from a statement's text. */
export interface Guess {
  readonly name: string;
  /** The statement's line. */
  readonly line: Line;
}

interface Reach {
  /** How far out of inlined code a value gets. */
  depth: number;
  /** Whether it leaves its statement there. */
  isResult: boolean;
  /** Whether that statement goes on computing with it. */
  isOperand: boolean;
  /** Whether a use has no place. */
  isUnsure: boolean;
}

/** Relates values to the statements that compute them. A value is a statement's result if another statement reads it. */
export class Statements {
  private readonly assignments = new Map<Location, Assignment | undefined>();
  private readonly mentions = new Map<Line["routine"], Map<string, number>>();

  constructor(
    private readonly target: Target,
    private readonly flow: Flow,
    private readonly places: Places,
  ) {}

  /** The variable that takes the value that is defined at this row. */
  variableOf(life: Life, row: number): Guess | undefined {
    const location = this.places.own[row];
    if (!location) return undefined;
    const { depth, isResult, isOperand, isUnsure } = this.reachOf(life, location);
    let frame = isResult ? frameAt(location, depth) : isUnsure ? location : undefined;
    while (!isResult && frame && !this.assignmentAt(frame)) frame = frame.caller;
    const assignment = frame && this.assignmentAt(frame);
    // A part of an expression that another statement shares is not the variable.
    if (!frame || !assignment || assignment.isIndex || (isOperand && !assignment.isUpdate)) return undefined;
    const guess = { name: assignment.variable, line: frame.line };
    return this.couldBe(life, guess) ? guess : undefined;
  }

  /** A variable is not read before its function first names it, nor live through a loop that begins before that. */
  couldBe(life: Life, { name, line }: Guess): boolean {
    const { routine, file, caller, depth } = line;
    const known = this.mentions.get(routine) ?? new Map<string, number>();
    const first = known.get(name) ?? firstMention(file.lines, name, routine.line);
    this.mentions.set(routine, known.set(name, first));
    const isEarlier = (row: number): boolean => {
      const location = this.flow.isCopy(row) ? undefined : this.places.own[row];
      const other = location && frameAt(location, depth).line;
      return other?.routine === routine && other.caller === caller && other.file === file && other.number < first;
    };
    return (
      !life.uses.some(isEarlier) && !this.places.loops.some(({ row, top }) => isLiveAt(life, top) && isEarlier(row))
    );
  }

  /**
   * The line that computes it, in the outermost function that sees it. What LLVM hoists loses its location, and is part
   * of the line that reads it.
   */
  lineOf(life: Life, row: number): Line | undefined {
    const { own, nearest } = this.places;
    const reader = life.uses.find((use) => own[use] && !this.flow.isCopy(use));
    const location = own[row] ?? own[reader ?? row] ?? nearest[row];
    if (!location) return undefined;
    // What the inlined copies of one line share is that line's, and not its first caller's.
    const { file, number } = location.line;
    const isShared = life.uses.every((use) => own[use]?.line.file === file && own[use].line.number === number);
    return isShared ? location.line : frameAt(location, this.reachOf(life, location).depth).line;
  }

  /** Whether two rows are rounds of one unrolled operation, such as a sum. */
  isSameOperation(first: number, second: number): boolean {
    const { flow } = this;
    const { own } = this.places;
    const isSamePlace = own[first] !== undefined && own[first] === own[second];
    return isSamePlace && flow.instructions[first]?.opcode === flow.instructions[second]?.opcode;
  }

  private reachOf({ uses }: Life, definition: Location): Reach {
    const reach = { depth: definition.line.depth, isResult: false, isOperand: false, isUnsure: false };
    for (const row of uses) {
      const use = this.flow.isCopy(row) ? undefined : this.places.own[row];
      reach.isUnsure ||= !use;
      if (!use) continue;
      let from = frameAt(definition, use.line.depth);
      let to = frameAt(use, from.line.depth);
      while (from.caller && to.caller && from.caller.line !== to.caller.line) [from, to] = [from.caller, to.caller];
      // What a statement stores is its result, even if it goes on from there, as a tile does through shared memory.
      const isStored = this.target.opcode(this.flow.instructions[row]?.opcode ?? "")?.mayStore === true;
      const isResult = isStored || !this.isSameStatement(from, to);
      const { depth } = from.line;
      if (depth < reach.depth) Object.assign(reach, { depth, isResult: false, isOperand: false });
      if (depth === reach.depth) reach[isResult ? "isResult" : "isOperand"] = true;
    }
    return reach;
  }

  private isSameStatement(first: Location, second: Location): boolean {
    if (first.line === second.line) return true;
    const start = this.assignmentAt(first)?.line;
    return start !== undefined && first.line.file === second.line.file && start === this.assignmentAt(second)?.line;
  }

  private assignmentAt(location: Location): Assignment | undefined {
    const { line, column } = location;
    if (!this.assignments.has(location))
      this.assignments.set(location, line.number > 0 ? assignmentAt(line.file.lines, line.number, column) : undefined);
    return this.assignments.get(location);
  }
}
