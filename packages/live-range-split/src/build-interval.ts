import type { Block, VirtualRegister } from "@ssara/mir-ir";
import { LiveInterval, type Segment, type ValueNumber } from "./interval.js";
import type { ReachingSearch } from "./reaching.js";
import { append, byBlock, isReal, type Site } from "./sites.js";

/** Finds where a register is live by searching back from its reads, and numbers its values. */
export function buildInterval(search: ReachingSearch, register: VirtualRegister, all: readonly Site[]): LiveInterval {
  const sites = byBlock(all);
  const values: ValueNumber[] = [];
  const addValue = (block: Block, definition: ValueNumber["definition"]): ValueNumber => {
    values.push({ id: values.length, block, definition });
    return values[values.length - 1];
  };
  const valueOfSite = new Map(all.filter(({ writes }) => writes).map((site) => [site, addValue(site.block, site.at)]));
  const lastWritten = new Map(values.map((value) => [value.block, value]));
  const readers = [...sites].filter(([, inBlock]) => inBlock.find(isReal)?.reads).map(([block]) => block);
  const reaching = search.run(readers, lastWritten.keys());
  const joined = new Map(reaching.joins.map((block) => [block, addValue(block, undefined)]));
  const valueIn = (block: Block): ValueNumber | undefined => {
    const origin = reaching.originAtTop(block);
    return origin && (origin.isJoin ? joined : lastWritten).get(origin.block);
  };

  const segments = new Map<Block, Segment[]>();
  for (const [block, inBlock] of sites) {
    let value = valueIn(block);
    let start: Segment["start"];
    let end: Segment["end"];
    /** Debug and `undef` uses have a value only if a later read keeps it alive. */
    let waiting: Site[] = [];
    const extend = (to: Segment["end"]): void => {
      end = to;
      if (value) for (const site of waiting) valueOfSite.set(site, value);
      waiting = [];
    };
    for (const site of inBlock) {
      if (!site.writes) waiting.push(site);
      if (site.reads) extend(site.at);
      if (!site.writes) continue;
      if (value) append(segments, block, { block, value, start, end });
      value = valueOfSite.get(site);
      start = end = site.at;
      waiting = [];
    }
    if (block.successors.some(valueIn)) extend(undefined);
    if (value) append(segments, block, { block, value, start, end });
  }
  return new LiveInterval(register, values, { reaching, valueIn, segments, valueOfSite });
}
