export { repairSsa } from "./repair.js";
