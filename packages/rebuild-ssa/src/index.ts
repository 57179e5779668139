export { type RebuildSsaOptions, rebuildSsaPass } from "./rebuild-ssa.js";
