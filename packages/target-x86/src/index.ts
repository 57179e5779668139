export { x86LossIn } from "./hand-off.js";
export { x86Target } from "./target.js";
