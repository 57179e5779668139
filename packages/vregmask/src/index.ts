export { VRegMaskPair } from "./pair.js";
export { type LaneCoverage, VRegMaskSet } from "./set.js";
