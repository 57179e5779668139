import { hash } from "../random.js";
import type { Operation, RegisterBank } from "./hardware.js";

/** A run ends after this many effects, since most generated functions can loop for ever. */
const MOST_EFFECTS = 150;
/** Of four, so that loops are left and most blocks are reached. */
const TAKEN_BRANCHES = 2;

/** What instructions compute, and what the outside sees of them. Both interpreters run in one of these. */
export class World {
  /** One line for each effect, with all that it read. */
  readonly trace: string[] = [];
  flags = 0;
  private latest = 0;
  private noise = 0;

  constructor(private readonly seed: number) {}

  get isOver(): boolean {
    return this.trace.length >= MOST_EFFECTS;
  }

  /** Whether the latest operation, a branch, is taken. */
  get isTaken(): boolean {
    return this.latest % 4 < TAKEN_BRANCHES;
  }

  /** What a chunk of a register holds when the function is entered. */
  initial(register: number, chunk: number): number {
    return hash(hash(this.seed, register), chunk);
  }

  /** What is left where a value was destroyed. */
  garbage(): number {
    return hash(~this.seed, ++this.noise);
  }

  /** Runs an operation on the chunks of each of its inputs. */
  execute(operation: Operation, inputs: readonly (readonly number[])[], constant: unknown): void {
    const hashOf = (numbers: readonly number[]): number => numbers.reduce((digest, each) => hash(digest, each), 0);
    const written = Array.from(`${typeof constant} ${Object.is(constant, -0) ? "-0" : constant}`, (each) =>
      each.charCodeAt(0),
    );
    const digests = inputs.map(hashOf);
    const [first, second] = operation.commutes ?? [0, 0];
    if (digests[first] > digests[second]) [digests[first], digests[second]] = [digests[second], digests[first]];
    let digest = hashOf([operation.number, hashOf(written), operation.readsFlags ? this.flags : 0, ...digests]);
    if (operation.kind !== "pure") {
      this.trace.push(`${operation.name} read ${digest}`);
      digest = hash(hash(digest, this.seed), this.trace.length);
    }
    this.latest = digest;
    if (operation.flags !== "kept") this.flags = operation.flags === "written" ? hash(digest, -1) : this.garbage();
  }

  /** A chunk of one of the latest operation's results, counting the fixed ones last. */
  result(index: number, lane: number, chunk: number): number {
    return hash(hash(hash(this.latest, index), lane), chunk);
  }
}

/** What a copy makes of a chunk. Between banks of different sizes it is a conversion, which no other undoes. */
export function converted(chunk: number, to: RegisterBank, from: RegisterBank): number {
  return to.bits === from.bits ? chunk : hash(chunk, to.bits);
}
