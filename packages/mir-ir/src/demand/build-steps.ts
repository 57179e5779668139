import type { LaneTable } from "../analysis/lanes.js";
import type { Block } from "../ir/block.js";
import { FunctionError } from "../ir/function-error.js";
import type { Instruction } from "../ir/instruction.js";
import { isRegister, OperandFlag } from "../ir/operand.js";
import type { VirtualRegister } from "../ir/register.js";
import type { FunctionContext } from "../pass/context.js";
import { firstTerminator } from "../target/queries.js";
import type { RegClass } from "../target/registers.js";
import type { OpcodeInfo } from "../target/semantics.js";
import { findHosts } from "./hosts.js";
import { NO_NUMBERS, type Step, type StepOperand } from "./step.js";

const NO_OPERANDS: readonly StepOperand[] = [];
const NEEDS_OWN_REGISTER = "a whole-wave value needs a register of its own; run whole-wave first";

/** At worst each operand needs units of its own, and a gap after them for alignment. */
function mostUnitsOf(operands: readonly StepOperand[]): number {
  let most = 0;
  for (let at = 0; at < operands.length; at++) {
    const { lanes } = operands[at].regClass;
    most += lanes > 2 ? 2 * lanes : lanes;
  }
  return most;
}

/** Cuts blocks into steps, and works out how each step's operands constrain one another. */
export class StepBuilder {
  private nextNumber = 0;
  /** Whether the last step ended inside a whole-wave region. */
  private inWholeWave = false;
  /** Each step gets copies of these: an array that grew by `push` has room for many more. */
  private readonly uses: StepOperand[] = [];
  private readonly defs: StepOperand[] = [];
  /** By value, the number of the step that defines it, once that is built. */
  private readonly definedIn: Int32Array;

  constructor(
    private readonly context: FunctionContext,
    private readonly lanes: LaneTable,
  ) {
    this.definedIn = new Int32Array(lanes.count);
  }

  build(block: Block): Step[] {
    const terminator = firstTerminator(this.context.target, block);
    const steps: Step[] = [];
    this.nextNumber++;
    let first = block.firstNonPhi();
    while (first && first !== terminator) {
      const isStep = first.next?.bundled || !(first.isDebug || this.lanes.isAlias(first));
      const step = isStep ? this.step(first, undefined, false) : undefined;
      if (step) steps.push(step);
      first = (step?.last ?? first).next;
    }
    steps.push(this.step(first, block.last, block.successors.length > 0));
    return steps;
  }

  /** Without `end`, the step runs to the end of its bundle or region. */
  private step(first: Instruction | undefined, end: Instruction | undefined, leavesBlock: boolean): Step {
    const { target } = this.context;
    const number = this.nextNumber++;
    const { uses, defs } = this;
    while (uses.length > 0) uses.pop();
    while (defs.length > 0) defs.pop();
    let changesMask = false;
    let wakes = false;
    let isWholeWave = this.inWholeWave;
    let regionEnd: Instruction | undefined;
    let last = first;
    let count = 0;
    for (let instr = first; instr; instr = instr.next) {
      last = instr;
      const effect = target.mask?.effectOf(instr);
      if (effect) {
        changesMask = true;
        wakes ||= effect === "restore" || effect === "replace";
        if (effect === "enter-whole-wave" || effect === "leave-whole-wave")
          this.inWholeWave = effect === "enter-whole-wave";
        isWholeWave ||= this.inWholeWave;
      }
      regionEnd ??= effect === "enter-whole-wave" ? this.endOfWholeWaveStep(instr) : target.endOfIndexing?.(instr);
      if (!instr.isDebug && !this.lanes.isAlias(instr)) {
        const known = defs.length;
        this.addOperands(instr, number, uses, defs);
        if (defs.length > known && (this.inWholeWave || target.mask?.writesIdleThreads(instr)))
          this.refuseMasked(defs.slice(known));
        // A jump after a branch reads nothing that the branch's results could overwrite.
        if (count === 0 || instr !== end || instr.operands.some(isRegister)) count++;
      }
      if (instr === regionEnd) regionEnd = undefined;
      if (end ? instr === end : !regionEnd && !instr.next?.bundled) break;
    }
    if (count > 1) for (const def of defs) def.isEarly = true;
    const isLoose = count === 1 && first?.opcode === "KILL" && defs.length === 0;
    if (uses.length > 1) findHosts(uses, this.lanes.values);
    return {
      number,
      first,
      last,
      uses: uses.length > 0 ? uses.slice() : NO_OPERANDS,
      defs: defs.length > 0 ? defs.slice() : NO_OPERANDS,
      isLoose,
      changesMask,
      wakes,
      isWholeWave,
      leavesBlock,
      mostAdded: mostUnitsOf(uses) + mostUnitsOf(defs),
      ends: NO_NUMBERS,
      fixedBefore: NO_NUMBERS,
      fixedAfter: NO_NUMBERS,
      fixedEarly: NO_NUMBERS,
      clobbered: NO_NUMBERS,
    };
  }

  /**
   * A whole-wave region is one step, since a masked move in it would reach threads that are off. But a call needs
   * room for scalar moves and spills, so there the step ends with the last masked operand. The rest of the region
   * then needs no masked code, because no masked value has its home in what the region writes.
   */
  private endOfWholeWaveStep(enter: Instruction): Instruction {
    const { fn, target } = this.context;
    let lastMasked = enter;
    let hasCall = false;
    for (let instr = enter.next; instr; instr = instr.next) {
      if (target.mask?.effectOf(instr) === "leave-whole-wave") return hasCall ? lastMasked : instr;
      if (instr.isDebug || this.lanes.isAlias(instr)) continue;
      hasCall ||= target.clobberedUnits(instr).length > 0;
      if (!instr.operands.some((each) => each.kind === "virtual" && this.lanes.classOf(each.register).bank.masked))
        continue;
      if (hasCall) throw new FunctionError(fn, NEEDS_OWN_REGISTER, instr);
      lastMasked = instr;
    }
    throw new FunctionError(fn, "a whole-wave region must end in its own block", enter);
  }

  /** A value that is written in idle threads too cannot share its register by liveness, nor be moved or spilled. */
  private refuseMasked(defs: readonly StepOperand[]): void {
    const def = defs.find(({ regClass }) => regClass.bank.masked);
    if (def) throw new FunctionError(this.context.fn, NEEDS_OWN_REGISTER, def.instr);
  }

  private addOperands(instr: Instruction, number: number, uses: StepOperand[], defs: StepOperand[]): void {
    const { fn, target } = this.context;
    const info = target.opcode(instr.opcode);
    if (!info || instr.opcode.startsWith("G_")) {
      const cause = info
        ? "is a generic opcode; instructions must be selected first"
        : `is not an opcode of ${target.name}`;
      throw new FunctionError(fn, `${instr.opcode} ${cause}`, instr);
    }
    const { lanes } = this;
    const firstDef = defs.length;
    const firstUse = uses.length;
    const { operands } = instr;
    for (let index = 0; index < operands.length; index++) {
      const operand = operands[index];
      if (operand.kind !== "virtual") continue;
      const { isDef, flags, register, subreg } = operand;
      const regClass = subreg ? this.classOfPart(instr, register, subreg) : lanes.classOf(register);
      const lane = subreg ? lanes.firstOf(operand) : lanes.firstLanes[register.id];
      const isEarly = isDef && ((flags & OperandFlag.EarlyClobber) !== 0 || info.earlyClobbers.includes(index));
      const entry: StepOperand = {
        instr,
        index,
        operand,
        regClass,
        lane,
        tied: undefined,
        isEarly,
        host: undefined,
        offset: 0,
      };
      if (isDef) defs.push(entry);
      else if (firstDef === 0 || !this.isInternal(entry, number)) uses.push(entry);
    }
    for (let at = firstUse; at < uses.length; at++)
      if (info.ties.length > 0 || uses[at].operand.tiedTo >= 0) this.tie(uses[at], info, defs, firstDef);
    for (let at = firstDef; at < defs.length; at++) {
      for (let lane = defs[at].lane, end = lane + defs[at].regClass.lanes; lane < end; lane++)
        this.definedIn[lane] = number;
    }
  }

  private classOfPart(instr: Instruction, register: VirtualRegister, subreg: string): RegClass {
    const whole = this.lanes.classOf(register);
    const regClass = this.context.target.subregClass(whole, subreg);
    if (regClass) return regClass;
    throw new FunctionError(this.context.fn, `no register class holds ${subreg} of ${whole.name}`, instr);
  }

  private isInternal(use: StepOperand, number: number): boolean {
    const values = this.lanes.values.subarray(use.lane, use.lane + use.regClass.lanes);
    if (!use.operand.isRead || !values.some((value) => value >= 0 && this.definedIn[value] === number)) return false;
    if (values.every((value) => value < 0 || this.definedIn[value] === number)) return true;
    throw new FunctionError(this.context.fn, "an operand mixes values from inside and outside its bundle", use.instr);
  }

  private tie(use: StepOperand, info: OpcodeInfo, defs: readonly StepOperand[], firstDef: number): void {
    let index = use.operand.tiedTo;
    for (let at = 0; at < info.ties.length; at++) if (info.ties[at][1] === use.index) index = info.ties[at][0];
    if (index < 0) return;
    const def = defs.find((candidate, at) => at >= firstDef && candidate.index === index);
    if (def?.regClass.bank !== use.regClass.bank || def.regClass.lanes !== use.regClass.lanes) {
      throw new FunctionError(
        this.context.fn,
        `the tied operands ${index} and ${use.index} cannot be one register`,
        use.instr,
      );
    }
    def.tied = use;
    use.tied = def;
  }
}
