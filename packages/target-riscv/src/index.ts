export { riscvTarget } from "./target.js";
