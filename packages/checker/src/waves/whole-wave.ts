import type { Target } from "@ssara/mir-ir";
import { NOWHERE } from "../code/locations.js";
import type { Region, Segment } from "../code/segments.js";
import type { Side } from "../code/side.js";
import { Step } from "../code/step.js";

/** The signature of the computation that keeps a register's idle threads as a masked write changes the others. */
export const BLEND = -1;

/** The steps that may run on threads that the program has switched off. */
export function findWholeWaveSteps({ name }: Side, segments: readonly Segment[]): Set<Step> {
  const steps = new Set<Step>();
  const enteredInside = new Set<Segment>();
  const scan = (segment: Segment, startsInside: boolean): void => {
    let inside = startsInside;
    segment.steps[name].forEach((step) => {
      if (step.maskEffect === "enter-whole-wave") inside = true;
      else if (step.maskEffect === "leave-whole-wave") inside = false;
      else if (inside) steps.add(step);
    });
    if (inside) for (const { to } of segment.exits) enteredInside.add(to);
  };
  for (const segment of segments) scan(segment, false);
  for (const segment of enteredInside) scan(segment, true);
  return steps;
}

/**
 * Gives each masked location that whole-wave code touches a second, unmasked one for what the threads that are off
 * hold in it. Whole-wave steps read and write both.
 */
export class IdleThreads {
  private readonly twins = new Map<number, number>();
  private readonly overwriters = new Map<number, Map<Segment, Step>>();

  constructor(
    private readonly side: Side,
    segments: readonly Segment[],
    wholeWave: ReadonlySet<Step>,
    private readonly target: Target,
  ) {
    const { locations, name } = side;
    const widened = new Set<Step>();
    for (const segment of segments) {
      const steps = segment.steps[name];
      for (let at = 0; at < steps.length; at++) {
        const step = steps[at];
        if (
          !(wholeWave.size > 0 && wholeWave.has(step)) &&
          !step.movesAllThreads &&
          !target.mask?.writesIdleThreads(step.instr)
        )
          continue;
        // A scalar computation gives the same wherever it stands.
        if (step.kind === "compute" && !step.isMasked) continue;
        widened.add(step);
        for (const location of [...step.reads, ...step.writes]) {
          if (locations.isMasked(location) && !this.twins.has(location))
            this.twins.set(location, locations.create(false));
        }
        for (const location of step.writes) {
          this.overwriters.set(location, (this.overwriters.get(location) ?? new Map()).set(segment, step));
        }
      }
    }
    if (widened.size === 0) return;
    for (const { steps } of segments) {
      steps[name] = steps[name].flatMap((step) =>
        widened.has(step) ? this.widen(step, wholeWave.has(step)) : this.withBlends(step),
      );
    }
  }

  /** The location for the idle threads of a masked one. */
  twinOf(location: number): number {
    return this.twins.get(location) ?? location;
  }

  /** A step that writes the location in threads that sleep through the region. */
  overwriterOf(location: number, region: Region): Step | undefined {
    for (const [segment, step] of this.overwriters.get(location) ?? []) if (region.has(segment)) return step;
    return undefined;
  }

  private widen(step: Step, readsIdleThreads: boolean): Step {
    const withTwins = (list: readonly number[]): number[] => [...list, ...list.map((own) => this.twinOf(own))];
    const input = this.target.mask?.activeInputOf?.(step.instr);
    const activeOnly = input && step.inputs[0] === input ? this.side.locations.of(input, step.instr).length : 0;
    const { length } = step.reads;
    if (readsIdleThreads || step.kind === "move")
      step.reads = withTwins(step.reads).fill(NOWHERE, length, length + activeOnly);
    step.writes = withTwins(step.writes);
    step.forgets = withTwins(step.forgets);
    return step;
  }

  private withBlends(step: Step): Step[] {
    const steps = step.kind === "effect" && step.switchesThreads ? [] : [step];
    for (const location of step.writes) {
      const twin = this.twins.get(location);
      if (twin === undefined) continue;
      const blend = new Step("compute", step.instr);
      blend.signature = BLEND;
      blend.reads = [twin, ...this.side.locations.mask];
      blend.writes = [twin];
      steps.push(blend);
    }
    // A callee may use a register that it clobbers for whole-wave code of its own.
    const lost = step.forgets.map((location) => this.twins.get(location) ?? NOWHERE).filter((twin) => twin !== NOWHERE);
    if (step.kind === "effect") step.alsoForget(lost);
    return steps[0] === step ? steps : [...steps, step];
  }
}
