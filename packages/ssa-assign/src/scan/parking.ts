import {
  type Block,
  type DemandModel,
  type FunctionContext,
  FunctionError,
  type Instruction,
  OperandFlag,
  PhysicalOperand,
  type RegClass,
  type StackObject,
  type Step,
} from "@ssara/mir-ir";
import { readTime } from "../plan/lifetimes.js";
import type { UnitPool } from "../units.js";
import type { Mover } from "./mover.js";
import { NONE, type RegisterFile } from "./register-file.js";
import type { Solution } from "./solver.js";

const REASON = "the classes of an instruction's operands leave it no register";

interface Place {
  readonly regClass: RegClass;
  readonly slot: StackObject;
}

/**
 * Keeps values on the stack for the length of one step. The demand model counts registers, so it can miss that small
 * classes leave operands no register to share. This makes up for it: whatever fits alone can be allocated.
 */
export class Parking {
  /** The values that the current step has put away. */
  readonly parked = new Map<number, Place>();
  /** The same for the units of physical registers. */
  private readonly borrowed = new Map<number, Place>();
  private readonly slots = new Map<RegClass, StackObject[]>();

  constructor(
    private readonly context: FunctionContext,
    private readonly model: DemandModel,
    private readonly pool: UnitPool,
    private readonly file: RegisterFile,
    private readonly mover: Mover,
  ) {}

  /** Stores as few values as let `solve` succeed without them, those that the step does not read first. */
  makeRoom(
    block: Block,
    step: Step,
    solve: (absent: ReadonlySet<number>) => Solution | undefined,
  ): Solution | undefined {
    const { pool, file } = this;
    // A reload would run under another mask than its store.
    if (pool.bank.masked && (step.changesMask || step.leavesBlock || step.isWholeWave)) return undefined;
    const { values } = this.model.lanes;
    const read = new Set(step.uses.flatMap(({ lane, regClass }) => [...values.subarray(lane, lane + regClass.lanes)]));
    const survivors = file
      .valuesIn(pool)
      .filter((value) => !step.ends.includes(value) && !file.inFlight.has(value))
      .sort((a, b) => Number(read.has(a)) - Number(read.has(b)));
    const leanest = solve(new Set(survivors));
    if (!leanest || survivors.length === 0) return leanest;
    const absent = new Set<number>();
    for (const value of survivors) {
      this.store(value, block, step.first);
      const solution = solve(absent.add(value));
      if (solution) return solution;
    }
    return undefined;
  }

  /**
   * Stores the physical registers that are only live across the step, and returns the step as it is with their units
   * free for its operands. Nothing if there are none.
   */
  borrowFixed(block: Block, step: Step): Step | undefined {
    const { target } = this.context;
    const { bank, ranks } = this.pool;
    const regClass = target.plainClass(bank, 1);
    if (!regClass || bank.masked || step.leavesBlock || step.first !== step.last) return undefined;
    const named = step.first?.operands.flatMap((each) =>
      each.kind === "physical" ? (target.registerUnits(each.name) ?? []) : [],
    );
    const units = step.fixedBefore.filter(
      (unit) => ranks[unit] >= 0 && step.fixedAfter.includes(unit) && !named?.includes(unit),
    );
    for (const unit of units) {
      const place = this.newPlace(regClass);
      const store = target.spill(new PhysicalOperand(target.registerName(regClass, unit)), regClass, place.slot);
      // Nothing says how wide the register's value is.
      if (target.carriers?.keeps(store) === false) return undefined;
      block.insert(store, step.first);
      this.borrowed.set(unit, place);
    }
    if (units.length === 0) return undefined;
    const without = (fixed: readonly number[]): number[] => fixed.filter((unit) => !units.includes(unit));
    const clobbered = [...step.clobbered, ...units];
    return { ...step, fixedBefore: without(step.fixedBefore), fixedAfter: without(step.fixedAfter), clobbered };
  }

  /** After a step that stays in its block, undoes all this before `position`. */
  fetchAll(block: Block, step: Step, position: Instruction | undefined): void {
    const { context, pool, file } = this;
    const isFree = (unit: number): boolean => file.holders[unit] === NONE && !step.fixedAfter.includes(unit);
    const settle = (value: number, codeFor: (unit: number) => Instruction[]): void => {
      const unit = file.bestUnit(pool, value, readTime(step) + 1, isFree);
      if (unit === NONE) throw new FunctionError(context.fn, `no ${pool.bank.name} is free after it`, step.last);
      for (const instr of codeFor(unit)) block.insert(instr, position);
      file.release(value);
      file.put(unit, value);
    };
    for (const [fixed, { regClass, slot }] of this.borrowed) {
      const result = file.holders[fixed];
      // A single move is no cycle, and so takes no other register.
      const move = (unit: number): Instruction[] =>
        this.mover.codeFor(
          [[unit, result]],
          [],
          () => true,
          REASON,
          () => {},
        );
      if (result !== NONE) settle(result, move);
      const destination = new PhysicalOperand(context.target.registerName(regClass, fixed), OperandFlag.Def);
      block.insert(context.target.reload(destination, regClass, slot), position);
      file.contents[fixed] = NONE;
    }
    for (const value of this.parked.keys()) settle(value, (unit) => [this.reload(unit, value)]);
    this.borrowed.clear();
    this.parked.clear();
  }

  reload(unit: number, value: number): Instruction {
    const { target } = this.context;
    const { regClass, slot } = this.parked.get(value) as Place;
    const destination = new PhysicalOperand(target.registerName(regClass, unit), OperandFlag.Renamable);
    destination.set(OperandFlag.Def, true);
    return this.report("reload", target.reload(destination, regClass, slot), value);
  }

  private store(value: number, block: Block, position: Instruction | undefined): void {
    const { fn, target } = this.context;
    const { lanes } = this.model;
    const regClass =
      target.carriers?.slotClassFor([lanes.classOf(lanes.registerOf(value))]) ?? target.plainClass(this.pool.bank, 1);
    if (!regClass) throw new FunctionError(fn, `${lanes.nameOf(value)} cannot be spilled`, position);
    const place = this.newPlace(regClass);
    this.parked.set(value, place);
    const name = target.registerName(regClass, this.file.locations[value]);
    const store = target.spill(new PhysicalOperand(name, OperandFlag.Renamable), regClass, place.slot);
    block.insert(this.report("spill", store, value), position);
  }

  /** All steps share their slots. */
  private newPlace(regClass: RegClass): Place {
    const slots = this.slots.get(regClass) ?? [];
    this.slots.set(regClass, slots);
    const taken = [...this.parked.values(), ...this.borrowed.values()].filter((other) => other.regClass === regClass);
    slots[taken.length] ??= this.context.target.createSlot(regClass);
    return { regClass, slot: slots[taken.length] };
  }

  private report(kind: "spill" | "reload", instr: Instruction, value: number): Instruction {
    const { context, model, pool } = this;
    context.count(`${pool.bank.name}-${kind}s`);
    context.remark?.({ kind, instr, value: model.lanes.nameOf(value), reason: REASON });
    return instr;
  }
}
