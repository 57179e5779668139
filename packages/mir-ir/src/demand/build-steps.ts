import type { LaneTable } from "../analysis/lanes.js";
import type { Block } from "../ir/block.js";
import { FunctionError } from "../ir/function-error.js";
import type { Instruction } from "../ir/instruction.js";
import { OperandFlag } from "../ir/operand.js";
import type { VirtualRegister } from "../ir/register.js";
import type { FunctionContext } from "../pass/context.js";
import { firstTerminator } from "../target/queries.js";
import type { RegClass } from "../target/registers.js";
import type { OpcodeInfo } from "../target/semantics.js";
import { NO_NUMBERS, type Step, type StepOperand } from "./step.js";

const NO_OPERANDS: readonly StepOperand[] = [];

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

  /** Without `end`, the step runs to the end of its bundle or whole-wave region. */
  private step(first: Instruction | undefined, end: Instruction | undefined, leavesBlock: boolean): Step {
    const { fn, target } = this.context;
    const number = this.nextNumber++;
    const { uses, defs } = this;
    while (uses.length > 0) uses.pop();
    while (defs.length > 0) defs.pop();
    let changesMask = false;
    let wakes = false;
    let inWholeWave = false;
    let last = first;
    let count = 0;
    for (let instr = first; instr; instr = instr.next) {
      last = instr;
      const effect = target.mask?.effectOf(instr);
      if (effect) {
        changesMask = true;
        wakes ||= effect === "restore" || effect === "replace";
        if (effect === "enter-whole-wave" || effect === "leave-whole-wave") inWholeWave = effect === "enter-whole-wave";
      }
      if (!instr.isDebug && !this.lanes.isAlias(instr)) {
        const known = defs.length;
        this.addOperands(instr, number, uses, defs);
        if (defs.length > known && (inWholeWave || target.mask?.writesIdleThreads(instr)))
          this.refuseMasked(defs.slice(known));
        count++;
      }
      if (end ? instr === end : !inWholeWave && !instr.next?.bundled) break;
    }
    if (inWholeWave) throw new FunctionError(fn, "a whole-wave region must end in its own block", first);
    if (count > 1) for (const def of defs) def.isEarly = true;
    const isLoose = count === 1 && first?.opcode === "KILL" && defs.length === 0;
    if (uses.length > 1 && this.mayShare(uses)) this.findHosts(uses);
    return {
      number,
      first,
      last,
      uses: uses.length > 0 ? uses.slice() : NO_OPERANDS,
      defs: defs.length > 0 ? defs.slice() : NO_OPERANDS,
      isLoose,
      changesMask,
      wakes,
      leavesBlock,
      mostAdded: mostUnitsOf(uses) + mostUnitsOf(defs),
      ends: NO_NUMBERS,
      fixedBefore: NO_NUMBERS,
      fixedAfter: NO_NUMBERS,
      clobbered: NO_NUMBERS,
    };
  }

  /** A value that is written in idle threads too cannot share its register by liveness, nor be moved or spilled. */
  private refuseMasked(defs: readonly StepOperand[]): void {
    const def = defs.find(({ regClass }) => regClass.bank.masked);
    if (def)
      throw new FunctionError(
        this.context.fn,
        "a whole-wave value needs a register of its own; run whole-wave first",
        def.instr,
      );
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

  /** False for the usual step, whose uses are single lanes that all differ, none of them tied. */
  private mayShare(uses: readonly StepOperand[]): boolean {
    const { values } = this.lanes;
    for (let at = 0, count = uses.length; at < count; at++) {
      const { regClass, lane, tied } = uses[at];
      if (regClass.lanes > 1 || tied) return true;
      for (let earlier = 0; earlier < at; earlier++) if (values[uses[earlier].lane] === values[lane]) return true;
    }
    return false;
  }

  private findHosts(uses: StepOperand[]): void {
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
        const host = uses[earlier];
        if (host.host || host.regClass.bank !== use.regClass.bank) continue;
        // An indexed access names one part explicitly and reads the whole implicitly: the two must stay together.
        const isPart =
          host.operand.register === use.operand.register &&
          host.instr === use.instr &&
          host.operand.has(OperandFlag.Implicit) &&
          !host.operand.subreg;
        const offset = isPart ? use.lane - host.lane : use.host ? -1 : this.offsetIn(host, use);
        if (offset < 0) continue;
        use.host = host;
        use.offset = offset;
      }
    }
  }

  private offsetIn(host: StepOperand, use: StepOperand): number {
    const { values } = this.lanes;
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
}
