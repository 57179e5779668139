import { OperandFlag } from "../ir/operand.js";
import type { StepOperand } from "./step.js";

/** Sorts a step's uses, widest first, and lets each that can lie within another. `values` is the lane table's. */
export function findHosts(uses: StepOperand[], values: Int32Array): void {
  if (!mayShare(uses, values)) return;
  // An insertion sort, for a handful. Among equals a tied use comes first, since it can only be a host.
  const rank = (use: StepOperand): number => 2 * use.regClass.lanes + (use.tied ? 1 : 0);
  for (let at = 1; at < uses.length; at++) {
    const use = uses[at];
    let to = at;
    for (; to > 0 && rank(uses[to - 1]) < rank(use); to--) uses[to] = uses[to - 1];
    uses[to] = use;
  }
  for (let at = 1; at < uses.length; at++) {
    const use = uses[at];
    for (let earlier = 0; earlier < at && !use.tied; earlier++) {
      const other = uses[earlier];
      if (other.regClass.bank !== use.regClass.bank) continue;
      if (isNamedPartOf(other, use)) {
        use.host = other.host ?? other;
        use.offset = other.offset + use.lane - other.lane;
        break;
      }
      const offset = other.host || use.host ? -1 : offsetIn(other, use, values);
      if (offset < 0) continue;
      use.host = other;
      use.offset = offset;
    }
  }
}

/** False for the usual step, whose uses are single lanes that all differ, none of them tied. */
function mayShare(uses: readonly StepOperand[], values: Int32Array): boolean {
  for (let at = 0, count = uses.length; at < count; at++) {
    const { regClass, lane, tied } = uses[at];
    if (regClass.lanes > 1 || tied) return true;
    for (let earlier = 0; earlier < at; earlier++) if (values[uses[earlier].lane] === values[lane]) return true;
  }
  return false;
}

/**
 * An indexed access names one part explicitly and reads the tuple implicitly. The part's place is what the
 * instruction counts from, so the two stay together whatever the part holds.
 */
function isNamedPartOf(tuple: StepOperand, part: StepOperand): boolean {
  return (
    tuple.operand.has(OperandFlag.Implicit) &&
    tuple.instr === part.instr &&
    tuple.lane <= part.lane &&
    part.lane + part.regClass.lanes <= tuple.lane + tuple.regClass.lanes &&
    (tuple.operand.isRead || !part.operand.isRead)
  );
}

/** Where the host holds the same values as the use, or -1. */
function offsetIn(host: StepOperand, use: StepOperand, values: Int32Array): number {
  if (!host.operand.isRead || !use.operand.isRead || host.tied?.isEarly) return -1;
  const width = use.regClass.lanes;
  for (let offset = 0; offset + width <= host.regClass.lanes; offset++) {
    let same = 0;
    while (same < width && values[host.lane + offset + same] === values[use.lane + same]) same++;
    if (same < width) continue;
    if (host.regClass === use.regClass) return offset;
    // Only the host's first few registers are tried: alignments repeat, and a class that fails them all is apart.
    const starts = host.regClass.firstUnits.slice(0, 4);
    if (starts.every((start) => use.regClass.firstUnits.includes(start + offset))) return offset;
  }
  return -1;
}
