export { assignPass } from "./assign.js";
export { chooseBanksPass } from "./choose-banks.js";
export { wholeWavePass } from "./whole-wave.js";
