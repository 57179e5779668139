import {
  type Code,
  type DemandModel,
  demandModel,
  type FunctionContext,
  flights,
  type Instruction,
  OperandKind,
  REGISTER_NAMES,
  type RegClass,
  StepFlag,
  type Steps,
} from "@ssara/mir-ir/internal";
import type { Origins, UnitPool } from "./units.js";

/** In place of a unit, a value or an operand. */
export const NONE = -1;

/** What the plan and the scan both ask of the function. Steps and operands are numbers in the model's columns. */
export class Job {
  readonly model: DemandModel;
  readonly steps: Steps;
  readonly code: Code;
  /** By lane, its value. */
  readonly values: Int32Array;
  /** By lane, its bank's index. */
  readonly banks: Uint8Array;
  /** The values that should not move, because a load may still be writing them. */
  readonly inFlight: ReadonlySet<number>;
  /** By the number of a class. */
  private readonly starts: Origins[] = [];

  /** @param pools By bank index. */
  constructor(
    readonly context: FunctionContext,
    readonly pools: readonly UnitPool[],
  ) {
    this.model = context.get(demandModel);
    this.steps = this.model.steps;
    this.code = context.fn.code;
    this.values = this.model.lanes.values;
    this.banks = this.model.lanes.banks;
    this.inFlight = context.get(flights).values;
  }

  /** Where the operand's register may start. */
  startsOf(operand: number): Origins {
    const { starts, steps } = this;
    while (starts.length <= steps.classNumbers[operand]) {
      const regClass = steps.classes[starts.length];
      starts.push(this.pools[regClass.bank.index].startsOf(regClass));
    }
    return starts[steps.classNumbers[operand]];
  }

  /** The class of the virtual register that has the lane. */
  classOf(lane: number): RegClass {
    return this.model.lanes.classOf(this.model.lanes.registerOf(lane));
  }

  /** The instruction that code goes before if it is to run ahead of the step. */
  firstOf(step: number): Instruction | undefined {
    return this.steps.firsts[step] < 0 ? undefined : this.code.instrAt(this.steps.firsts[step]);
  }

  /** For a step that copies between its one virtual operand and a physical register, the latter's first unit. Else NONE. */
  copiedUnit(step: number): number {
    const { steps, code } = this;
    if (!(steps.flags[step] & StepFlag.Copy) || steps.uses[step + 1] !== steps.uses[step] + 1) return NONE;
    const other = code.firstOperands[steps.firsts[step]] + (steps.defs[step] === steps.uses[step] ? 1 : 0);
    if (code.kinds[other] !== OperandKind.Physical) return NONE;
    return this.context.target.registerUnits(REGISTER_NAMES.names[code.values[other]])?.[0] ?? NONE;
  }
}
