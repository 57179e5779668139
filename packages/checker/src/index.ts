export { type CheckOptions, checkAllocation } from "./check-allocation.js";
export type { CheckError, CheckErrorKind } from "./check-error.js";
