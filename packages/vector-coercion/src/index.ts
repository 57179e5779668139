export { coerceVectorsPass } from "./coerce-vectors.js";
