import { Role, StepFlag, type Steps, zeros } from "@ssara/mir-ir/internal";
import * as Cost from "../costs.js";
import { type Job, NONE } from "../job.js";
import { readTime } from "../plan/lifetimes.js";
import type { UnitPool } from "../units.js";
import type { Placement, RegisterFile } from "./register-file.js";

/** The copies that get a step's values and the displaced ones into place. */
export interface Solution {
  /** Every unit that must hold a given value when the step runs. */
  readonly copies: Placement[];
  /** The survivors that have a new place. */
  readonly relocations: Placement[];
}

/** What is on a unit while the uses are read, besides a value. */
const EMPTY = -1;
const CLOSED = -2;
/** An undefined lane of an input. Any value may be there, but no early clobber. */
const VOID = -3;

/** What the step does to a unit: writes it after it has read its uses or before, destroys it, or must leave it alone. */
enum Mark {
  Late = 1,
  Early = 2,
  Clobbered = 4,
  Pinned = 8,
}

/** The search first minimizes moves, then the room that operands take, and last packs them from the bottom. */
enum Aim {
  FewestMoves,
  LeastRoom,
  Packed,
}
/** How many placements each aim may try before the next takes over. */
const ATTEMPTS = [200, 1000, 50_000];

/** Room counts for more than any number of moves. */
const ROOM_WEIGHT = 2 ** 20;

/** An operand's place in the search: the candidate that it has got to, which later ones must be worse than. */
interface Frame {
  readonly operand: number;
  score: number;
  position: number;
}

/**
 * Places the operands of one step in one bank when they are not already where they can stay. Values that the step
 * does not name can go anywhere, so a choice is feasible if it leaves enough units for them.
 */
export class Solver {
  private readonly steps: Steps;
  /** By unit, the value that an operand reads there. */
  private readonly reads: Int32Array;
  /** By unit, its {@link Mark} bits. */
  private readonly marks: Int32Array;
  /** What the placed operands' units had in those two before. */
  private readonly undo: number[] = [];
  private step = 0;
  private aim = Aim.FewestMoves;

  /** @param starts By operand, its first unit. The solver fills in those that it places. */
  constructor(
    private readonly job: Job,
    private readonly pool: UnitPool,
    private readonly file: RegisterFile,
    private readonly starts: Int32Array,
  ) {
    this.steps = job.steps;
    this.reads = zeros(pool.highest + 1);
    this.marks = zeros(pool.highest + 1);
  }

  /** @param pinned Units that must keep their values through the step. */
  solve(step: number, pinned: readonly Placement[]): Solution | undefined {
    const { file, pool } = this;
    const { uses, defs, banks, hosts, ties, roles, widths, flags } = this.steps;
    this.step = step;
    const operands: number[] = [];
    const named = new Set<number>();
    for (let at = flags[step] & StepFlag.Loose ? defs[step] : uses[step]; at < uses[step + 1]; at++) {
      const isPlaced = at < defs[step] ? hosts[at] < 0 && (ties[at] >= 0 || roles[at] === Role.Read) : ties[at] < 0;
      if (banks[at] !== pool.bank.index || !isPlaced) continue;
      operands.push(at);
      for (let lane = 0; lane < widths[at]; lane++)
        if (file.survives(this.valueOf(at, lane))) named.add(this.valueOf(at, lane));
    }
    for (const [, value] of pinned) if (file.survives(value)) named.add(value);
    const survivors = file.valuesIn(pool).filter((value) => !file.ends(value));
    for (this.aim = Aim.FewestMoves; this.aim <= Aim.Packed; this.aim++) {
      this.reset(pinned);
      if (this.search(operands, survivors.length, survivors.length - named.size)) return this.seat(survivors);
      operands.sort((a, b) => Number(this.resultOf(b) >= 0) - Number(this.resultOf(a) >= 0) || widths[b] - widths[a]);
    }
    return undefined;
  }

  private reset(pinned: readonly Placement[]): void {
    const { reads, marks } = this;
    const { ranks, lowest } = this.pool;
    const { before, after, clobbered } = this.steps.fixed[this.step];
    this.undo.length = 0;
    reads.fill(EMPTY, lowest);
    marks.fill(0, lowest);
    for (const unit of before) if (ranks[unit] >= 0) reads[unit] = CLOSED;
    for (const unit of after) if (ranks[unit] >= 0) marks[unit] |= Mark.Late;
    for (const unit of clobbered) if (ranks[unit] >= 0) marks[unit] |= Mark.Clobbered;
    for (const [unit, value] of pinned) {
      reads[unit] = value;
      marks[unit] |= Mark.Pinned;
    }
  }

  private valueOf(operand: number, lane: number): number {
    return this.steps.roles[operand] === Role.Read ? this.job.values[this.steps.lanes[operand] + lane] : NONE;
  }

  /** The definition that is written where the operand is, or NONE. */
  private resultOf(operand: number): number {
    return this.steps.roles[operand] & Role.Def ? operand : this.steps.ties[operand];
  }

  /** Depth-first, with a stack of its own: an instruction can have any number of operands. */
  private search(operands: readonly number[], survivors: number, bystanders: number): boolean {
    const frames: Frame[] = [];
    let open = this.openUnits();
    for (let attempts = ATTEMPTS[this.aim] + operands.length; attempts > 0; attempts--) {
      const isFeasible = frames.length === 0 || open >= bystanders;
      const isComplete = frames.length === operands.length;
      if (isFeasible && isComplete && open >= survivors - this.seats().size) return true;
      if (isFeasible && !isComplete) frames.push({ operand: operands[frames.length], score: -1, position: NONE });
      else if (frames.length === 0) return false;
      else this.giveBack(frames[frames.length - 1].operand);
      while (!this.takeNext(frames[frames.length - 1])) {
        frames.pop();
        if (frames.length === 0) return false;
        this.giveBack(frames[frames.length - 1].operand);
      }
      open = this.openUnits();
    }
    return false;
  }

  /** Puts the operand at the best start that it has not tried, if there is one. */
  private takeNext(frame: Frame): boolean {
    const { operand, score: last, position: lastPosition } = frame;
    const candidates = this.job.startsOf(operand).units;
    let bound = lastPosition === NONE ? this.likelyScore(operand) : Infinity;
    frame.position = NONE;
    for (let at = 0; at < candidates.length; at++) {
      const score = this.scoreOf(operand, candidates[at], bound);
      const isTried = score < last || (score === last && at <= lastPosition);
      if (isTried || score === Infinity || score > bound || (score === bound && frame.position !== NONE)) continue;
      frame.score = bound = score;
      frame.position = at;
      if (score === 0) break;
    }
    if (frame.position !== NONE) this.take(operand, candidates[frame.position]);
    return frame.position !== NONE;
  }

  /** The best score of the starts at which a lane is in place, which spares working out most of the others. */
  private likelyScore(operand: number): number {
    const { file, steps } = this;
    let least = Infinity;
    for (let lane = 0, tried = NONE; lane < steps.widths[operand]; lane++) {
      const value = this.valueOf(operand, lane);
      const start = (value < 0 ? file.plan.units[steps.lanes[operand] + lane] : file.locations[value]) - lane;
      if (start !== tried && this.job.startsOf(operand).has(start))
        least = Math.min(least, this.scoreOf(operand, start, least));
      tried = start;
    }
    return least;
  }

  private take(operand: number, start: number): void {
    const { reads, marks } = this;
    const { widths, roles } = this.steps;
    const def = this.resultOf(operand);
    this.starts[operand] = start;
    if (def >= 0) this.starts[def] = start;
    for (let unit = start; unit < start + widths[operand]; unit++) {
      const value = this.valueOf(operand, unit - start);
      this.undo.push(reads[unit], marks[unit]);
      if (def >= 0) marks[unit] |= roles[def] & Role.Early ? Mark.Early : Mark.Late;
      if (value >= 0) reads[unit] = value;
      else if (roles[operand] === Role.Read && reads[unit] === EMPTY) reads[unit] = VOID;
    }
  }

  private giveBack(operand: number): void {
    const start = this.starts[operand];
    for (let unit = start + this.steps.widths[operand] - 1; unit >= start; unit--) {
      this.marks[unit] = this.undo.pop() as number;
      this.reads[unit] = this.undo.pop() as number;
    }
  }

  /** Infinity if the operand cannot stand there beside those placed so far. Any score above `bound` will do for another. */
  private scoreOf(operand: number, start: number, bound: number): number {
    if (!this.fits(operand, start)) return Infinity;
    const room = this.aim === Aim.FewestMoves ? 0 : ROOM_WEIGHT * this.roomTakenBy(operand, start);
    if (this.aim === Aim.Packed) return room;
    const score = room + this.movesNow(operand, start);
    return score > bound ? score : score + this.movesLater(operand, start);
  }

  private fits(operand: number, start: number): boolean {
    const { reads, marks, job, step } = this;
    const { widths, roles, hosts, offsets, defs, fixed } = this.steps;
    const def = this.resultOf(operand);
    for (let unit = start; unit < start + widths[operand]; unit++) {
      const value = this.valueOf(operand, unit - start);
      if (def >= 0 && (marks[unit] & ~Mark.Clobbered || (roles[def] & Role.Early && reads[unit] !== EMPTY)))
        return false;
      if (roles[operand] === Role.Read && (marks[unit] & Mark.Early || fixed[step].early.includes(unit))) return false;
      if (value >= 0 && !this.isUnread(unit) && reads[unit] !== value) return false;
    }
    for (let guest = operand + 1; guest < defs[step]; guest++)
      if (hosts[guest] === operand && !job.startsOf(guest).has(start + offsets[guest])) return false;
    return def < 0 || def === operand || job.startsOf(def).has(start);
  }

  private roomTakenBy(operand: number, start: number): number {
    const isWritten = this.resultOf(operand) >= 0;
    let room = 0;
    for (let unit = start; unit < start + this.steps.widths[operand]; unit++) {
      const value = this.valueOf(operand, unit - start);
      const seats = !isWritten && this.file.survives(value);
      if (this.isOpen(unit) ? !seats && (value >= 0 || isWritten) : seats && this.reads[unit] !== value) room++;
    }
    return room;
  }

  private movesNow(operand: number, start: number): number {
    const { file } = this;
    const { inFlight } = this.job;
    const isWritten = this.resultOf(operand) >= 0;
    let moves = 0;
    for (let unit = start; unit < start + this.steps.widths[operand]; unit++) {
      const value = this.valueOf(operand, unit - start);
      const holder = file.holders[unit];
      if (value >= 0 && file.contents[unit] !== value && this.reads[unit] !== value)
        moves += 1 + (file.intendedFor(value) === unit ? 0 : Cost.UNPLANNED_COPY);
      const isCovered = value >= 0 && holder !== value && holder !== NONE;
      const displaces = (isWritten || isCovered) && file.survives(holder);
      if (inFlight.size > 0 && holder !== value && (inFlight.has(value) || (displaces && inFlight.has(holder))))
        moves += Cost.MOVING_IN_FLIGHT;
      if (displaces) moves += file.intendedFor(holder) === unit ? Cost.DISPLACING_PLANNED : Cost.DISPLACING_UNPLANNED;
      else if (isCovered && !isWritten) moves += Cost.COVERING_INPUT;
    }
    return moves;
  }

  private movesLater(operand: number, start: number): number {
    const { pool, file } = this;
    const def = this.resultOf(operand);
    const time = readTime(this.step);
    let moves = 0;
    for (let lane = 0; lane < this.steps.widths[operand]; lane++) {
      const value = def < 0 ? this.valueOf(operand, lane) : this.steps.lanes[def] + lane;
      if (def >= 0)
        moves +=
          file.costOf(pool, start + lane, value, time + 1) *
          (file.plan.units[value] === NONE ? 1 : Cost.PLANNED_RESULT_FACTOR);
      else if (value >= 0 && file.holders[start + lane] !== value)
        moves += Cost.PASSING_COPY_FACTOR * file.costOf(pool, start + lane, value, time);
    }
    return moves;
  }

  private isSafe(unit: number): boolean {
    return (this.marks[unit] & ~Mark.Pinned) === 0;
  }

  /** Whether a survivor could be put there. */
  private isOpen(unit: number): boolean {
    return this.isUnread(unit) && this.isSafe(unit);
  }

  private isUnread(unit: number): boolean {
    return this.reads[unit] === EMPTY || this.reads[unit] === VOID;
  }

  private openUnits(): number {
    let count = 0;
    for (const unit of this.pool.units) if (this.isOpen(unit)) count++;
    return count;
  }

  /** By survivor, a unit where the step reads it and leaves it alone. */
  private seats(): Map<number, number> {
    const seats = new Map<number, number>();
    for (const unit of this.pool.units) {
      const value = this.reads[unit];
      if (!this.file.survives(value) || !this.isSafe(unit)) continue;
      if (!seats.has(value) || this.file.locations[value] === unit) seats.set(value, unit);
    }
    return seats;
  }

  private seat(survivors: readonly number[]): Solution {
    const { pool, file, reads } = this;
    const seats = this.seats();
    const relocations: Placement[] = [];
    const homeless = new Set<number>();
    let slack = this.openUnits() - (survivors.length - seats.size);
    for (const value of survivors) {
      const own = file.locations[value];
      const seat = seats.get(value);
      if (seat === own) continue;
      if (this.isOpen(own) && (seat === undefined || (own === file.intendedFor(value) && slack-- > 0)))
        reads[own] = CLOSED;
      else if (seat === undefined) homeless.add(value);
      else relocations.push([seat, value]);
    }
    const settle = (value: number, width: number): void => {
      const isFree = (low: number): boolean =>
        (low - pool.bank.firstUnit) % width === 0 && this.isOpen(low) && this.isOpen(low + width - 1);
      const unit = file.bestUnit(pool, value, readTime(this.step), isFree);
      for (let lane = 0; lane < width && unit !== NONE; lane++) {
        reads[unit + lane] = value + lane;
        relocations.push([unit + lane, value + lane]);
        homeless.delete(value + lane);
      }
    };
    // The halves of a register stay together, since each use would have to join them again.
    for (const value of pool.bank.unitsPerRegister === 2 ? homeless : []) {
      const own = file.locations[value];
      if ((own - pool.bank.firstUnit) % 2 === 0 && file.holders[own + 1] === value + 1 && homeless.has(value + 1))
        settle(value, 2);
    }
    for (const value of homeless) settle(value, 1);
    const copies = pool.units.filter((unit) => reads[unit] >= 0).map((unit): Placement => [unit, reads[unit]]);
    return { copies, relocations };
  }
}
