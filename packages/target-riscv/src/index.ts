export { riscvLossIn } from "./hand-off.js";
export { riscvTarget } from "./target.js";
