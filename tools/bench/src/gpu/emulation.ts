import { createHash } from "node:crypto";
import { outcomeOf } from "@ssara/program-generator";
import { EmulationError, PROCESSORS, Program } from "@ssara/wave-emulator";
import type { Case } from "../corpus/case.js";

/** What the waves of a small launch executed. */
export interface Execution {
  readonly instructions: number;
  readonly scratchAccesses: number;
  /** A hash of the buffers afterwards. */
  readonly written: string;
}

/** Null if the case has no launch, or the emulator lacks the processor or an instruction. Any other stop is an error. */
export function emulate(assembly: string, { cpu, subject }: Case): Execution | null {
  if (!subject || !PROCESSORS.some((each) => each === cpu)) return null;
  const outcome = outcomeOf(subject, Program.parse(assembly), 1);
  if (outcome instanceof EmulationError) {
    if (outcome.kind === "unsupported") return null;
    throw outcome;
  }
  const { instructions = 0, scratchLoads = 0, scratchStores = 0 } = outcome.counts ?? {};
  const written = createHash("sha256").update(Buffer.concat(outcome.written)).digest("hex");
  return { instructions, scratchAccesses: scratchLoads + scratchStores, written };
}
