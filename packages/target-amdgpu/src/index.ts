export { makeLoadable } from "./implicit-vcc.js";
export { amdgpuTarget } from "./target.js";
