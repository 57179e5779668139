import { type Block, type Instruction, physicalLiveness, type RegClass } from "@ssara/mir-ir";
import { type Job, NONE } from "../job.js";
import type { UnitPool } from "../units.js";
import { ParallelCopier } from "./parallel-copy.js";
import type { Placement, RegisterFile } from "./register-file.js";

/** Moves values within one pool, and keeps the register file true. */
export class Mover {
  private readonly copier: ParallelCopier;

  constructor(
    private readonly job: Job,
    pool: UnitPool,
    private readonly file: RegisterFile,
  ) {
    this.copier = new ParallelCopier(job.context, pool);
  }

  /** Before the step, makes all `copies` at once. The values in `relocations` then have those units as their places. */
  moveBefore(
    block: Block,
    step: number,
    copies: readonly Placement[],
    relocations: readonly Placement[],
    reason: string,
  ): void {
    const { file, job } = this;
    const first = job.firstOf(step);
    const isLive = (unit: number): boolean => job.context.get(physicalLiveness).isLiveBefore(unit, block, first);
    const code = this.codeFor(copies, job.steps.fixed[step].before, isLive, reason, (unit) => {
      file.contents[unit] = NONE;
    });
    for (const instr of code) block.insert(instr, first);
    for (const [, value] of relocations) file.release(value);
    for (const [unit, value] of copies) {
      // Only a value that the step reads for the last time can be overwritten without a new place.
      if (file.holders[unit] !== value) file.holders[unit] = NONE;
      file.contents[unit] = value;
    }
    for (const [unit, value] of relocations) file.put(unit, value);
  }

  /** The code that makes all `copies` at once, from where the values are now. The register file is left as it is. */
  codeFor(
    copies: readonly Placement[],
    fixed: readonly number[],
    isLive: (unit: number) => boolean,
    reason: string,
    onClobber?: (unit: number) => void,
  ): Instruction[] {
    const { file, job } = this;
    const { context } = job;
    const sources = new Map<number, number>();
    for (const [unit, value] of copies) if (file.contents[unit] !== value) sources.set(unit, file.locations[value]);
    if (sources.size === 0) return [];
    const wanted = new Map(copies);
    const isBusy = (unit: number): boolean => file.holders[unit] !== NONE || wanted.has(unit) || fixed.includes(unit);
    const classFor = (unit: number): RegClass => job.classOf(wanted.get(unit) ?? NONE);
    const moves = this.copier.emit(sources, { isBusy, isLive, classFor }, onClobber);
    context.count("moves", moves.length);
    for (const { instr, unit } of context.remark ? moves : []) {
      const value = wanted.get(unit);
      context.remark?.({
        kind: "move",
        instr,
        value: value === undefined ? "" : job.model.lanes.nameOf(value),
        reason,
      });
    }
    return moves.map(({ instr }) => instr);
  }
}
