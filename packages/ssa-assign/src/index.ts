export { assignPass } from "./assign.js";
