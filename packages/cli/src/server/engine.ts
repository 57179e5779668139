// How V8 is set up in the server and its workers. bin/load.js tunes it for runs that are over in a second.
import { availableParallelism } from "node:os";
import { getHeapSpaceStatistics, setFlagsFromString } from "node:v8";

/** The server only carries frames, which needs little room and no optimizer. */
export const SERVER_FLAGS = ["--max-semi-space-size=1", "--no-opt", "--single-threaded-gc", "--expose-gc"];

/** Large enough that most functions are allocated without a collection. */
const NURSERY_MEGABYTES = 16;
/** With more garbage than this in the nursery, it is emptied before the next function. */
const MOST_YOUNG_BYTES = 2 << 20;
/** The server makes too few objects for V8 to notice its dead buffers. */
const MOST_CARRIED_BYTES = 1 << 20;
/** One in so many of its collections is a full one, for the buffers that it kept for a while. */
const FULL_EVERY = 16;

/** Node's own number of threads for V8's optimizer and collector. */
const MOST_HELPERS = 4;

export const WORKER_FLAGS = [
  // While the optimizer is busy, one core must stay free for the worker and for the compiler that waits for it.
  `--v8-pool-size=${Math.min(MOST_HELPERS, Math.max(1, availableParallelism() - 1))}`,
  // A function's first runs then count towards what the optimizer knows of it.
  "--no-lazy-feedback-allocation",
  `--min-semi-space-size=${NURSERY_MEGABYTES}`,
  `--max-semi-space-size=${NURSERY_MEGABYTES}`,
  // Once a process is idle, V8 would shrink its heap and drop the optimized code with it.
  "--no-memory-reducer",
  "--no-flush-bytecode",
  // The heap would grow to four times what is alive before it is collected.
  "--heap-growing-percent=50",
  // The other cores are the compilers', and a collection would wait for helpers that have to queue for them.
  "--no-parallel-scavenge",
  "--expose-gc",
];

/** Only the server and its workers have it. */
const { gc } = globalThis as { gc?: (options?: { type: "minor" }) => void };

let carriedBytes = 0;
let collections = 0;

/** In a long life it pays to optimize sooner. */
export function tuneForLongLife(): void {
  if (gc && process.versions.node.startsWith("20.")) setFlagsFromString("--interrupt-budget=100000");
}

/**
 * Between two functions nearly nothing is alive, so emptying the nursery is cheap, and the compiler is not waiting for it.
 * A full collection here would find most classes without an instance, and drop all optimized code that expects their shapes.
 */
export function collectGarbage(): void {
  if (!gc) return;
  const nursery = getHeapSpaceStatistics().find(({ space_name }) => space_name === "new_space");
  if (nursery && nursery.space_used_size > MOST_YOUNG_BYTES) gc({ type: "minor" });
}

/** Tells the server's heap of frames that have passed through it. */
export function noteCarried(bytes: number): void {
  carriedBytes += bytes;
  if (carriedBytes < MOST_CARRIED_BYTES) return;
  carriedBytes = 0;
  setImmediate(() => (++collections % FULL_EVERY === 0 ? gc?.() : gc?.({ type: "minor" })));
}
