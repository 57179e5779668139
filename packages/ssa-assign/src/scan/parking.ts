import {
  type Block,
  FunctionError,
  type Instruction,
  NO_NUMBERS,
  OperandFlag,
  PhysicalOperand,
  type RegClass,
  type StackObject,
  StepFlag,
} from "@ssara/mir-ir/internal";
import { type Job, NONE } from "../job.js";
import { readTime } from "../plan/lifetimes.js";
import type { UnitPool } from "../units.js";
import type { Mover } from "./mover.js";
import type { RegisterFile } from "./register-file.js";
import type { Solution } from "./solver.js";

const REASON = "the classes of an instruction's operands leave it no register";

interface Place {
  readonly regClass: RegClass;
  readonly slot: StackObject;
}

/**
 * Keeps values on the stack for the length of one step. The demand model counts registers, so it can miss that small
 * classes leave operands no register to share, and the spiller leaves physical registers alone. This makes up for
 * both: whatever fits alone can be allocated.
 */
export class Parking {
  /** The values that the step has put away. */
  readonly parked = new Map<number, Place>();
  /** The same for the units of physical registers. */
  private readonly borrowed = new Map<number, Place>();

  /** @param slots All steps share them. */
  constructor(
    private readonly job: Job,
    private readonly pool: UnitPool,
    private readonly file: RegisterFile,
    private readonly slots: Map<RegClass, StackObject[]>,
    private readonly block: Block,
    private readonly step: number,
  ) {}

  /** Stores what lets `solve` succeed: values, and else the physical registers that are only live across the step. */
  makeRoom(solve: () => Solution | undefined): Solution | undefined {
    const { job, pool, step } = this;
    const { steps } = job;
    const { target } = job.context;
    const solution = this.storeValues(solve);
    const regClass = target.plainClass(pool.bank, 1);
    const isAlone = steps.firsts[step] === steps.lasts[step] && !(steps.flags[step] & StepFlag.LeavesBlock);
    if (solution || !regClass || pool.bank.masked || !isAlone) return solution;
    const fixed = steps.fixed[step];
    const named = job
      .firstOf(step)
      ?.operands.flatMap((each) => (each.kind === "physical" && target.registerUnits(each.name)) || []);
    const units = fixed.before.filter(
      (unit) => pool.ranks[unit] >= 0 && fixed.after.includes(unit) && !named?.includes(unit),
    );
    const stores = units.map((unit) => this.store(this.borrowed, unit, unit, regClass, 0));
    // Nothing says how wide such a register's value is.
    if (stores.some((store) => target.carriers?.keeps(store) === false)) return undefined;
    const [before, after] = [fixed.before, fixed.after].map((all) => all.filter((unit) => !units.includes(unit)));
    steps.fixed[step] = { before, after, early: fixed.early, clobbered: [...fixed.clobbered, ...units] };
    const freed = solve() ?? this.storeValues(solve);
    steps.fixed[step] = fixed;
    return freed;
  }

  /** After the step, undoes all this before `position`. After a block's terminators, the edges reload what they need. */
  fetchAll(mover: Mover, position: Instruction | undefined): void {
    const { pool, file, block, step } = this;
    const { context, steps } = this.job;
    for (const value of this.parked.keys()) file.release(value);
    if (steps.flags[step] & StepFlag.LeavesBlock) return;
    const isFree = (unit: number): boolean => file.holders[unit] === NONE && !steps.fixed[step].after.includes(unit);
    const settle = (value: number, codeFor: (unit: number) => Instruction[]): void => {
      const unit = file.bestUnit(pool, value, readTime(step) + 1, isFree);
      if (unit === NONE)
        throw new FunctionError(context.fn, `no ${pool.bank.name} is free after it`, position?.previous);
      for (const instr of codeFor(unit)) block.insert(instr, position);
      file.release(value);
      file.put(unit, value);
    };
    for (const [fixed, place] of this.borrowed) {
      const result = file.holders[fixed];
      // A single move is no cycle, and so takes no other register.
      if (result !== NONE) settle(result, (unit) => mover.codeFor([[unit, result]], NO_NUMBERS, () => true, REASON));
      block.insert(this.load(fixed, place, 0), position);
      file.contents[fixed] = NONE;
    }
    for (const value of this.parked.keys()) settle(value, (unit) => [this.reload(unit, value)]);
  }

  reload(unit: number, value: number): Instruction {
    return this.report("reload", this.load(unit, this.parked.get(value) as Place, OperandFlag.Renamable), value);
  }

  /** Stores as few as it takes, those that the step does not read first. */
  private storeValues(solve: () => Solution | undefined): Solution | undefined {
    const { pool, file, step, job } = this;
    const { steps, values } = job;
    const { fn, target } = job.context;
    // A reload would run under another mask than its store.
    if (pool.bank.masked && steps.flags[step] & (StepFlag.ChangesMask | StepFlag.LeavesBlock | StepFlag.WholeWave))
      return undefined;
    const read: number[] = [];
    for (let use = steps.uses[step]; use < steps.defs[step]; use++)
      read.push(...values.subarray(steps.lanes[use], steps.lanes[use] + steps.widths[use]));
    const survivors = file
      .valuesIn(pool)
      .filter((value) => !file.ends(value) && !job.inFlight.has(value))
      .sort((a, b) => Number(read.includes(a)) - Number(read.includes(b)));
    if (!file.asIfEnding(survivors, solve)) return undefined;
    for (const value of survivors) {
      const regClass = target.carriers?.slotClassFor([job.classOf(value)]) ?? target.plainClass(pool.bank, 1);
      if (!regClass)
        throw new FunctionError(fn, `${job.model.lanes.nameOf(value)} cannot be spilled`, job.firstOf(step));
      this.report(
        "spill",
        this.store(this.parked, value, file.locations[value], regClass, OperandFlag.Renamable),
        value,
      );
      const solution = file.asIfEnding([...this.parked.keys()], solve);
      if (solution) return solution;
    }
    return undefined;
  }

  private store(places: Map<number, Place>, key: number, unit: number, regClass: RegClass, flags: number): Instruction {
    const { target } = this.job.context;
    const slots = this.slots.get(regClass) ?? [];
    const { length } = [...this.parked.values(), ...this.borrowed.values()].filter(
      (other) => other.regClass === regClass,
    );
    slots[length] ??= target.createSlot(regClass);
    this.slots.set(regClass, slots);
    places.set(key, { regClass, slot: slots[length] });
    const source = new PhysicalOperand(target.registerName(regClass, unit), flags);
    return this.block.insert(target.spill(source, regClass, slots[length]), this.job.firstOf(this.step));
  }

  private load(unit: number, { regClass, slot }: Place, flags: number): Instruction {
    const { target } = this.job.context;
    return target.reload(
      new PhysicalOperand(target.registerName(regClass, unit), flags | OperandFlag.Def),
      regClass,
      slot,
    );
  }

  private report(kind: "spill" | "reload", instr: Instruction, value: number): Instruction {
    const { context, model } = this.job;
    context.count(`${this.pool.bank.name}-${kind}s`);
    context.remark?.({ kind, instr, value: model.lanes.nameOf(value), reason: REASON });
    return instr;
  }
}
