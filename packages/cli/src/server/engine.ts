// How V8 is set up in the server and its workers. bin/load.js tunes it for runs that are over in a second.
import { getHeapSpaceStatistics, setFlagsFromString } from "node:v8";

/** The server only carries frames. A small nursery frees their buffers soon. */
export const SERVER_FLAGS = ["--max-semi-space-size=1"];

/** Large enough that most functions are allocated without a collection. */
const NURSERY_MEGABYTES = 16;
/** With more garbage than this in the nursery, it is emptied before the next function. */
const MOST_GARBAGE_BYTES = 6 << 20;

export const WORKER_FLAGS = [
  `--min-semi-space-size=${NURSERY_MEGABYTES}`,
  `--max-semi-space-size=${NURSERY_MEGABYTES}`,
  // Once a process is idle, V8 would shrink its heap and drop the optimized code with it.
  "--no-memory-reducer",
  "--no-flush-bytecode",
  "--expose-gc",
];

/** Only a process with {@link WORKER_FLAGS} has it. */
const { gc } = globalThis as { gc?: (options: { type: "minor" }) => void };

/** In a long life it pays to optimize sooner. */
export function tuneForLongLife(): void {
  if (gc && process.versions.node.startsWith("20.")) setFlagsFromString("--interrupt-budget=100000");
}

/** Between two functions nearly nothing is alive, so a collection is cheap, and the compiler is not waiting for it. */
export function collectGarbage(): void {
  if (!gc) return;
  const nursery = getHeapSpaceStatistics().find(({ space_name }) => space_name === "new_space");
  if (nursery && nursery.space_used_size > MOST_GARBAGE_BYTES) gc({ type: "minor" });
}
