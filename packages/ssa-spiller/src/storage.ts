import {
  type Instruction,
  OperandFlag,
  type RegClass,
  type StackObject,
  VirtualOperand,
  type VirtualRegister,
} from "@ssara/mir-ir";
import type { Job } from "./job.js";
import type { Run } from "./slots.js";

type Place = StackObject | VirtualRegister;

/** Where spilled runs are kept: in spare registers of the overflow bank, the busiest first, and else on the stack. */
export class Storage {
  /** The overflow registers, which now have many definitions. */
  readonly registers: VirtualRegister[] = [];
  private readonly places = new Map<string, Place>();

  /**
   * @param traffic How often each run is stored and loaded.
   * @param folded The runs whose slots are operands, and so must be on the stack.
   */
  constructor(
    private readonly job: Job,
    traffic: ReadonlyMap<Run, number>,
    folded: readonly Run[],
  ) {
    const { context, model, capacity } = job;
    const { target } = context;
    const slots = new Map<string, { regClass: RegClass; traffic: number }>();
    for (const [run, count] of traffic) {
      slots.set(keyOf(run), { regClass: run.regClass, traffic: (slots.get(keyOf(run))?.traffic ?? 0) + count });
    }
    const onStack = new Set(folded.map(keyOf));
    const overflow = target.banks.find(({ name }) => name === capacity.bank.overflow);
    const room = overflow && model.capacity(overflow, target.budget(overflow).units);
    let spare = room?.size ? room.size - model.peaks(room).reduce((a, b) => Math.max(a, b), 0) : 0;
    for (const [key, { regClass }] of [...slots].sort(([, a], [, b]) => b.traffic - a.traffic)) {
      const lanes = (regClass.lanes * regClass.bank.unitBits) / (overflow?.unitBits ?? 1);
      const spareClass =
        overflow && !onStack.has(key) && lanes <= spare && Number.isInteger(lanes)
          ? target.plainClass(overflow, lanes)
          : undefined;
      if (spareClass) {
        spare -= lanes;
        this.registers.push(context.fn.createRegister(spareClass.name));
      }
      this.places.set(key, spareClass ? this.registers[this.registers.length - 1] : target.createSlot(regClass));
    }
  }

  /** The run's stack slot, unless it is kept in a register. */
  slotOf(run: Run): StackObject | undefined {
    const place = this.placeOf(run);
    return "size" in place ? place : undefined;
  }

  store(source: VirtualOperand, run: Run): Instruction {
    const { target } = this.job.context;
    const place = this.placeOf(run);
    return "size" in place
      ? target.spill(source, run.regClass, place)
      : target.copy(new VirtualOperand(place, OperandFlag.Def), source);
  }

  load(destination: VirtualOperand, run: Run): Instruction {
    const { target } = this.job.context;
    const place = this.placeOf(run);
    return "size" in place
      ? target.reload(destination, run.regClass, place)
      : target.copy(destination, new VirtualOperand(place));
  }

  private placeOf(run: Run): Place {
    return this.places.get(keyOf(run)) as Place;
  }
}

function keyOf({ regClass, slot }: Run): string {
  return `${regClass.name} ${slot}`;
}
