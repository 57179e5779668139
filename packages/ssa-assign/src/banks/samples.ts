import { type Bank, type FunctionContext, liveness, SparseSet } from "@ssara/mir-ir";
import type { Web } from "./webs.js";

/** Pressure is looked at in this many places at most. The spiller deals with any peak between them. */
const MOST_SAMPLES = 1024;

/** The pressure of two banks at places spread evenly over a function. */
export interface Samples {
  /** By sample. */
  readonly usual: number[];
  readonly other: number[];
  /** By web, how many of its lanes are live at each sample that has any. */
  readonly lanesOf: ReadonlyMap<Web, ReadonlyMap<number, number>>;
}

export function samplePressure(context: FunctionContext, usual: Bank, other: Bank, webs: readonly Web[]): Samples {
  const analysis = context.get(liveness);
  const { owners, banks, count } = analysis.lanes;
  const lanesOf = new Map(webs.map((web) => [web, new Map<number, number>()]));
  const byRegister = new Map(webs.flatMap((web) => web.members.map(({ register }) => [register.id, lanesOf.get(web)])));
  const samples: Samples = { usual: [], other: [], lanesOf };
  const live = new SparseSet();
  const takeSample = (): void => {
    const sample = samples.usual.push(0) - 1;
    samples.other.push(0);
    for (let at = 0; at < live.size; at++) {
      const lane = live.at(at);
      if (banks[lane] === usual.index) samples.usual[sample]++;
      else if (banks[lane] === other.index) samples.other[sample]++;
      const counts = byRegister.get(owners[lane]);
      counts?.set(sample, (counts.get(sample) ?? 0) + 1);
    }
  };
  const size = context.fn.blocks.flatMap((block) => block.instructions()).filter(({ isDebug }) => !isDebug).length;
  const stride = Math.ceil(size / MOST_SAMPLES);
  let position = 0;
  for (const block of context.fn.blocks) {
    live.reset(count);
    for (const lane of analysis.liveOut(block)) live.add(lane);
    for (let instr = block.last; instr; instr = instr.previous) {
      if (instr.isDebug) continue;
      analysis.forEachWrite(instr, (lane) => live.delete(lane));
      analysis.forEachRead(instr, (lane) => live.add(lane));
      if (position++ % stride === 0) takeSample();
    }
  }
  return samples;
}
