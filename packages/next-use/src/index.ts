export { LOOP_EXIT_WEIGHT } from "./block-distances.js";
export { type MaskedRegister, NextUse, nextUse, type RegisterLanes, type SubregisterUse } from "./next-use.js";
export { printNextUse } from "./print.js";
