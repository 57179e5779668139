/**
 * How an instruction can issue together with an independent one. The compiler forms such pairs after allocation, if
 * the two registers at each port differ in their numbers modulo that port's {@link DualIssue.periods}.
 */
export interface DualIssue {
  /** Whether it may be the first of a pair. Each pair needs one that may. */
  readonly mayLead: boolean;
  /** By port, the index of the operand that takes it, or -1. */
  readonly operands: readonly number[];
  /** By port, how many registers lie between two that clash. A power of two. */
  readonly periods: readonly number[];
}
