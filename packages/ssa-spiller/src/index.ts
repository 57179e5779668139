export { type EvictionCandidate, type EvictionPolicy, furthestForCost } from "./eviction.js";
export { type SpillOptions, spillPass } from "./spill.js";
