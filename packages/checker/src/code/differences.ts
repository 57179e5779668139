import type { Block } from "@ssara/mir-ir";
import { type ErrorList, quote } from "../check-error.js";
import type { Both } from "./side.js";
import type { Step } from "./step.js";

/** An effect that only one function has at its place. */
interface Stray {
  readonly step: Step;
  readonly signature: number;
  /** The effect that follows it in its block. */
  readonly next: Step | undefined;
  isMoved: boolean;
}

/** Effects between two pairs, and where a missing one would stand in the allocated function. */
interface Gap extends Both<readonly Stray[]> {
  readonly place: Step | undefined;
  readonly block: Block;
}

function placeOf({ step, next }: Stray): string {
  const block = `bb.${step.instr.block?.number}`;
  return next ? `in ${block}, before ${quote(next.instr)}` : `after all other effects of ${block}`;
}

/** Collects the effects that found no partner, and tells those that moved from those that were added, lost or changed. */
export class Differences {
  private readonly gaps: Gap[] = [];
  private readonly removed: Stray[] = [];

  /** The original's effect may be left out, but not put elsewhere. */
  noteRemoved(step: Step, next: Step | undefined): void {
    this.removed.push({ step, signature: step.signature, next, isMoved: false });
  }

  noteGap(steps: Both<readonly Step[]>, next: Both<Step | undefined>, block: Block): void {
    const strays = (side: keyof Both<unknown>): Stray[] =>
      steps[side]
        .filter(({ restores }) => !restores)
        .map((step, at, all) => ({ step, signature: step.signature, next: all[at + 1] ?? next[side], isMoved: false }));
    this.gaps.push({ before: strays("before"), after: strays("after"), place: next.after, block });
  }

  report(errors: ErrorList): void {
    const absent = new Map<number, Stray[]>();
    for (const stray of [...this.gaps.flatMap(({ before }) => before), ...this.removed].reverse()) {
      if (!absent.get(stray.signature)?.push(stray)) absent.set(stray.signature, [stray]);
    }
    for (const own of this.gaps.flatMap(({ after }) => after)) {
      const original = absent.get(own.signature)?.pop();
      if (!original) continue;
      own.isMoved = original.isMoved = true;
      const details = { expected: `it ${placeOf(original)} of the original`, found: `it ${placeOf(own)}` };
      const reason = "this instruction has moved, but only copies, spills, reloads and pure computations may";
      errors.add("structure", own.step.instr, reason, details);
    }
    for (const gap of this.gaps) {
      const [missing, added] = [gap.before, gap.after].map((strays) => strays.filter(({ isMoved }) => !isMoved));
      added.forEach(({ step: { instr } }, at) => {
        if (at < missing.length) {
          const details = { expected: quote(missing[at].step.instr), found: quote(instr) };
          errors.add(
            "structure",
            instr,
            "this instruction differs from the original's in more than registers",
            details,
          );
        } else {
          const reason = "this instruction is not in the original, and is no copy, spill, reload or recomputation";
          errors.add("structure", instr, reason);
        }
      });
      for (const { step } of missing.slice(added.length)) {
        const found = gap.place ? quote(gap.place.instr) : "the end of the block";
        const details = { expected: quote(step.instr), found };
        errors.add("structure", gap.place?.instr ?? gap.block, "an instruction of the original is missing", details);
      }
    }
  }
}
