import {
  type Block,
  blockFrequencies,
  type FunctionContext,
  FunctionError,
  type Instruction,
  isLandingPad,
  isRegister,
  type LaneTable,
  liveness,
  OperandFlag,
  type RegClass,
  type StackObject,
  type UseDef,
  unwindingCall,
  useDef,
  VirtualOperand,
} from "@ssara/mir-ir";

/**
 * Control reaches a landing pad from a call in the middle of a block, and would miss a move that any later pass put at
 * that block's end. So no value crosses such an edge in a register: the pad loads it from a slot, or computes it anew.
 *
 *     %0 = A                  %0 = A
 *     CALL                    SPILL %0, %stack.0
 *   pad:              =>      CALL
 *     USE %0                pad:
 *                             %0 = RELOAD %stack.0
 *                             USE %0
 */
export function passValuesToPads(context: FunctionContext): void {
  const pads = context.fn.blocks.filter(isLandingPad);
  if (pads.length === 0) return;
  const courier = new Courier(context);
  const readers = new Map<number, Block[]>();
  for (const pad of pads) {
    for (const value of context.get(liveness).liveIn(pad)) {
      if (!readers.has(value)) readers.set(value, []);
      readers.get(value)?.push(pad);
    }
  }
  for (const [value, own] of readers) courier.pass(value, own);
  for (const pad of pads) for (const phi of pad.phis()) courier.mergeInMemory(pad, phi);
  context.invalidate();
}

class Courier {
  private readonly lanes: LaneTable;
  private readonly mentions: UseDef;
  private readonly frequencies: Float64Array;
  private readonly tops = new Map<Block, Instruction | undefined>();

  constructor(private readonly context: FunctionContext) {
    this.lanes = context.get(liveness).lanes;
    this.mentions = context.get(useDef);
    this.frequencies = context.get(blockFrequencies);
  }

  /** Stores the value after its definitions or before the calls, whichever run less often. */
  pass(value: number, pads: readonly Block[]): void {
    const { context, lanes } = this;
    const { target } = context;
    const definitions = this.mentions.defsOf(lanes.registerOf(value)).map(({ instr }) => instr);
    if (definitions.length === 1 && this.isConstant(definitions[0], value)) {
      for (const pad of pads) pad.insert(definitions[0].clone(), this.topOf(pad));
      return;
    }
    const [regClass, slot] = this.slotFor(value);
    const callers = [...new Set(pads.flatMap((pad) => pad.predecessors))];
    const costOf = (blocks: readonly (Block | undefined)[]): number =>
      blocks.reduce((sum, block) => sum + this.frequencies[block?.index ?? 0], 0);
    const isPlain = (instr: Instruction): boolean =>
      !instr.isPhi &&
      !instr.next?.bundled &&
      !target.opcode(instr.opcode)?.isTerminator &&
      instr.opcode !== "INLINEASM_BR";
    const store = (): Instruction => target.spill(this.operandFor(value), regClass, slot);
    if (definitions.every(isPlain) && costOf(definitions.map(({ block }) => block)) <= costOf(callers)) {
      for (const instr of definitions) this.note("spill", instr.block?.insert(store(), instr.next), value);
    } else for (const block of callers) this.note("spill", block.insert(store(), this.callIn(block)), value);
    for (const pad of pads) this.reload(pad, value, regClass, slot);
  }

  mergeInMemory(pad: Block, phi: Instruction): void {
    const { lanes } = this;
    const [result] = phi.operands;
    for (let lane = 0; result.kind === "virtual" && lane < lanes.widthOf(result); lane++) {
      const value = lanes.firstOf(result) + lane;
      const [regClass, slot] = this.slotFor(value);
      phi.operands.forEach((source, at) => {
        const input = phi.operands[at - 1];
        if (source.kind !== "block" || input.kind !== "virtual" || !input.isRead) return;
        const store = this.context.target.spill(this.operandFor(lanes.firstOf(input) + lane), regClass, slot);
        this.note("spill", source.block.insert(store, this.callIn(source.block)), value);
      });
      this.reload(pad, value, regClass, slot);
    }
    phi.remove();
  }

  private reload(pad: Block, value: number, regClass: RegClass, slot: StackObject): void {
    const load = this.context.target.reload(this.operandFor(value, OperandFlag.Def), regClass, slot);
    this.note("reload", pad.insert(load, this.topOf(pad)), value);
  }

  private isConstant(instr: Instruction, value: number): boolean {
    const { target } = this.context;
    if (this.lanes.sizeOf(this.lanes.registerOf(value)) > 1 || !target.isRecomputable(instr)) return false;
    return instr.operands.every(
      (operand, index) =>
        index === 0 ||
        !isRegister(operand) ||
        (operand.kind === "physical" && target.registerUnits(operand.name)?.every((unit) => target.isConstant(unit))),
    );
  }

  private slotFor(value: number): [RegClass, StackObject] {
    const { fn, target } = this.context;
    const own = this.lanes.classOf(this.lanes.registerOf(value));
    const regClass = own.lanes === 1 ? own : target.plainClass(own.bank, 1);
    if (!regClass) throw new FunctionError(fn, `${this.lanes.nameOf(value)} cannot be stored for a landing pad`);
    return [regClass, target.createSlot(regClass)];
  }

  private operandFor(value: number, flags = 0): VirtualOperand {
    const register = this.lanes.registerOf(value);
    const regClass = this.lanes.classOf(register);
    const range = { first: value - this.lanes.baseOf(register), count: 1 };
    const subreg = regClass.lanes > 1 ? this.context.target.subregIndex(regClass, range) : undefined;
    return new VirtualOperand(register, flags, subreg);
  }

  private callIn(block: Block): Instruction {
    const call = unwindingCall(this.context.target, block);
    if (call) return call;
    throw new FunctionError(this.context.fn, `bb.${block.number} leads to a landing pad, but makes no call`);
  }

  /** After the label at which the unwinder enters, and before the pad's own code. */
  private topOf(pad: Block): Instruction | undefined {
    if (!this.tops.has(pad)) {
      let top = pad.firstNonPhi();
      while (top && (top.isDebug || top.opcode === "EH_LABEL")) top = top.next;
      this.tops.set(pad, top);
    }
    return this.tops.get(pad);
  }

  private note(kind: "spill" | "reload", instr: Instruction | undefined, value: number): void {
    const { context, lanes } = this;
    context.count(`${context.target.banks[lanes.banks[value]].name}-${kind}s`);
    if (instr) context.remark?.({ kind, instr, value: lanes.nameOf(value), reason: "a landing pad needs it" });
  }
}
