import type { Code } from "../ir/code.js";
import { OperandFlag } from "../ir/operand.js";
import { indexInSorted } from "../support/arrays.js";
import { Role, type Steps } from "./steps.js";

/** Only a host's first few registers are tried: alignments repeat, and a class that fails one of them is apart. */
const TRIED_STARTS = 4;

/** Sorts a step's uses, the widest first. Among equals a tied use comes first, since it can only be a host. */
export function sortUses(steps: Steps, step: number): void {
  const first = steps.uses[step];
  for (let use = first + 1; use < steps.defs[step]; use++) {
    for (let at = use; at > first && rankOf(steps, at - 1) < rankOf(steps, at); at--) {
      swapWithPrevious(steps.owners, at);
      swapWithPrevious(steps.indices, at);
      swapWithPrevious(steps.lanes, at);
      swapWithPrevious(steps.widths, at);
      swapWithPrevious(steps.banks, at);
      swapWithPrevious(steps.roles, at);
      swapWithPrevious(steps.classNumbers, at);
      swapWithPrevious(steps.ties, at);
    }
  }
}

function rankOf({ widths, ties }: Steps, use: number): number {
  return 2 * widths[use] + (ties[use] < 0 ? 0 : 1);
}

function swapWithPrevious(column: Int32Array, at: number): void {
  const entry = column[at];
  column[at] = column[at - 1];
  column[at - 1] = entry;
}

/** Lets each use of a step that can lie within an earlier one. `values` is the lane table's. */
export function findHosts(steps: Steps, step: number, values: Int32Array, code: Code): void {
  const { hosts, offsets, lanes, banks, ties } = steps;
  const first = steps.uses[step];
  for (let use = first + 1; use < steps.defs[step]; use++) {
    for (let other = first; other < use && ties[use] < 0; other++) {
      if (banks[other] !== banks[use]) continue;
      if (isNamedPartOf(steps, other, use, code)) {
        hosts[use] = hosts[other] < 0 ? other : hosts[other];
        offsets[use] = offsets[other] + lanes[use] - lanes[other];
        break;
      }
      const offset = hosts[other] >= 0 || hosts[use] >= 0 ? -1 : offsetIn(steps, other, use, values);
      if (offset < 0) continue;
      hosts[use] = other;
      offsets[use] = offset;
    }
  }
}

/**
 * An indexed access names one part explicitly and reads the tuple implicitly. The part's place is what the
 * instruction counts from, so the two stay together whatever the part holds.
 */
function isNamedPartOf(steps: Steps, tuple: number, part: number, code: Code): boolean {
  const { lanes, widths, owners, roles } = steps;
  return (
    lanes[tuple] <= lanes[part] &&
    lanes[part] + widths[part] <= lanes[tuple] + widths[tuple] &&
    owners[tuple] === owners[part] &&
    (code.flags[steps.rowOf(tuple)] & OperandFlag.Implicit) !== 0 &&
    (roles[tuple] === Role.Read || roles[part] !== Role.Read)
  );
}

/** Where the host holds the same values as the use, or -1. */
function offsetIn(steps: Steps, host: number, use: number, values: Int32Array): number {
  const { lanes, widths, roles, ties } = steps;
  if (!(roles[host] & roles[use] & Role.Read) || (ties[host] >= 0 && roles[ties[host]] & Role.Early)) return -1;
  for (let offset = 0; offset + widths[use] <= widths[host]; offset++) {
    let same = 0;
    while (same < widths[use] && values[lanes[host] + offset + same] === values[lanes[use] + same]) same++;
    if (same < widths[use]) continue;
    const starts = steps.classOf(host).firstUnits;
    const tried = Math.min(TRIED_STARTS, starts.length);
    let fitting = 0;
    while (fitting < tried && indexInSorted(steps.classOf(use).firstUnits, starts[fitting] + offset) >= 0) fitting++;
    if (fitting === tried) return offset;
  }
  return -1;
}
