import type { Target } from "@ssara/mir-ir";
import { type Assignment, assignmentAt } from "../source/assignments.js";
import { frameAt, type Line, type Location } from "../source/debug-info.js";
import type { Flow } from "./flow.js";
import type { Life } from "./lifetimes.js";

/** Relates values to the statements that compute them. A value is a statement's result if another statement reads it. */
export class Statements {
  private readonly assignments = new Map<Location, Assignment | undefined>();

  /**
   * @param own By row, the instruction's location.
   * @param nearest The same, with the nearest location for an instruction that has none.
   */
  constructor(
    private readonly target: Target,
    private readonly flow: Flow,
    private readonly own: readonly (Location | undefined)[],
    private readonly nearest: readonly (Location | undefined)[],
  ) {}

  /** The variable that takes the value that is defined at this row. */
  variableOf(life: Life, row: number): string | undefined {
    const location = this.own[row];
    if (!location) return undefined;
    const { depth, isResult, isUnsure } = this.reachOf(life, location);
    if (isResult) return this.assignmentAt(frameAt(location, depth))?.variable;
    for (let frame = isUnsure ? location : undefined; frame; frame = frame.caller) {
      const assignment = this.assignmentAt(frame);
      if (assignment) return assignment.variable;
    }
    return undefined;
  }

  /** The line that computes it, in the outermost function that sees it. */
  lineOf(life: Life, row: number): Line | undefined {
    const location = this.nearest[row];
    return location && frameAt(location, this.reachOf(life, location).depth).line;
  }

  /** Whether two rows are rounds of one unrolled operation, such as a sum. */
  isSameOperation(first: number, second: number): boolean {
    const { own, flow } = this;
    const isSamePlace = own[first] !== undefined && own[first] === own[second];
    return isSamePlace && flow.instructions[first]?.opcode === flow.instructions[second]?.opcode;
  }

  /** How far out of inlined code a value gets, whether it leaves its statement there, and whether a use has no place. */
  private reachOf({ uses }: Life, definition: Location): { depth: number; isResult: boolean; isUnsure: boolean } {
    const reach = { depth: definition.line.depth, isResult: false, isUnsure: false };
    for (const row of uses) {
      const use = this.flow.isCopy(row) ? undefined : this.own[row];
      reach.isUnsure ||= !use;
      if (!use) continue;
      let from = frameAt(definition, use.line.depth);
      let to = frameAt(use, from.line.depth);
      while (from.caller && to.caller && from.caller.line !== to.caller.line) [from, to] = [from.caller, to.caller];
      // What a statement stores is its result, even if it goes on from there, as a tile does through shared memory.
      const isStored = this.target.opcode(this.flow.instructions[row]?.opcode ?? "")?.mayStore === true;
      const isResult = isStored || !this.isSameStatement(from, to);
      const { depth } = from.line;
      if (depth < reach.depth) Object.assign(reach, { depth, isResult });
      else if (depth === reach.depth) reach.isResult ||= isResult;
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
