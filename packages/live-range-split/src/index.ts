export { splitAroundBlocks, splitInsideBlock } from "./block-splits.js";
export { SplitEditor } from "./editor.js";
export { LiveInterval, type Segment, type ValueNumber } from "./interval.js";
export { LiveIntervals, liveIntervals } from "./intervals.js";
export { splitAroundLoop } from "./loop-splits.js";
export { type SplitOptions, splitPass } from "./split.js";
