export { recomputation } from "./recomputation.js";
