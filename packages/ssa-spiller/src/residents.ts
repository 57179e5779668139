import { SparseSet, zeros } from "@ssara/mir-ir/internal";
import type { Webs } from "./webs.js";

/** The version of a value that is still in the register that its definition wrote. */
export const ORIGINAL = 0;

/**
 * The values that are in registers, each with its version. A value gets a new version at each reload, and where two
 * versions meet, since SSA form will then need a new register for it.
 */
export class Residents extends SparseSet {
  /** The latest version given out. */
  latestVersion = ORIGINAL;
  private readonly versions: Int32Array;
  /** By web, the value that last came into a register. */
  private readonly holders: Int32Array;

  constructor(
    private readonly valueCount: number,
    private readonly webs: Webs,
  ) {
    super();
    this.versions = zeros(valueCount);
    this.holders = zeros(valueCount);
  }

  clear(): void {
    this.reset(this.valueCount);
  }

  set(value: number, version: number): void {
    this.add(value);
    this.versions[value] = version;
    this.holders[this.webs.of(value)] = value;
  }

  /** A value that has no register yet will be the original when it gets one by its definition. */
  versionOf(value: number): number {
    return this.has(value) ? this.versions[value] : ORIGINAL;
  }

  /** The value of a web that is in a register, or -1. */
  ofWeb(web: number): number {
    const value = this.holders[web];
    return this.has(value) && this.webs.of(value) === web ? value : -1;
  }

  list(): Int32Array {
    const members = zeros(this.size);
    for (let at = 0; at < members.length; at++) members[at] = this.at(at);
    return members;
  }
}
