export { type AmdgpuHandOff, amdgpuHandOff } from "./hand-off.js";
export { makeLoadable } from "./implicit-vcc.js";
export { amdgpuTarget } from "./target.js";
