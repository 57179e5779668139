import {
  type Bank,
  type Block,
  type DemandModel,
  divergence,
  type FunctionContext,
  firstTerminator,
  Instruction,
  mayResume,
  OperandFlag,
  Operands,
  type RegClass,
  splitEdge,
  VirtualOperand,
  zeros,
} from "@ssara/mir-ir/internal";
import { tryPart } from "./parts.js";

/**
 * The values that PHIs connect. A web shares one slot, so that a PHI in memory costs no code. Its number is that of its
 * value in the widest register, so the webs of a tuple are neighbours, even where its lanes have a PHI each.
 */
export class Webs {
  /** Whether every value is alone. */
  isEmpty = true;
  private readonly roots: Int32Array;
  private readonly shared: Uint8Array;

  constructor({ fn }: FunctionContext, model: DemandModel, bank: Bank) {
    const { count, banks, sizes, owners } = model.lanes;
    const roots = zeros(count);
    this.roots = roots;
    this.shared = new Uint8Array(count);
    for (let value = 0; value < count; value++) roots[value] = value;
    const find = (value: number): number => {
      let root = value;
      for (; roots[root] !== root; root = roots[root]) roots[root] = roots[roots[root]];
      return root;
    };
    for (const block of fn.blocks) {
      for (const { value, inputs } of model.mergesOf(block)) {
        for (let edge = 0; banks[value] === bank.index && edge < inputs.length; edge++) {
          const first = find(value);
          const second = inputs[edge] < 0 ? first : find(inputs[edge]);
          if (first === second) continue;
          if ((sizes[owners[first]] - sizes[owners[second]] || second - first) > 0) roots[second] = first;
          else roots[first] = second;
          this.shared[value] = this.shared[inputs[edge]] = 1;
          this.isEmpty = false;
        }
      }
    }
    for (let value = 0; value < count; value++) if (this.shared[value]) roots[value] = find(value);
  }

  /** Whether the value's web holds others too. */
  isShared(value: number): boolean {
    return this.shared[value] === 1;
  }

  of(value: number): number {
    return this.roots[value];
  }
}

/**
 * Puts copies around the PHIs of each web in which two values are live at once, and so cannot share a slot. Code
 * that comes from rebuild-ssa has none, unless a `longjmp` may bring back a value that looks dead.
 *
 * @returns Whether anything changed.
 */
export function isolateTangledWebs(context: FunctionContext, model: DemandModel, bank: Bank): boolean {
  const webs = new Webs(context, model, bank);
  const tangled = findTangled(context, model, webs);
  const isolatesAll = !webs.isEmpty && mayResume(context.fn);
  if (tangled.size === 0 && !isolatesAll) return false;
  const phis = context.fn.blocks.flatMap((block) =>
    model
      .mergesOf(block)
      .filter(({ value }) => (isolatesAll ? webs.isShared(value) : tangled.has(webs.of(value))))
      .map(({ phi }) => phi),
  );
  const onEdges = [...new Set(phis)].flatMap((phi) => isolate(context, model, bank, phi));
  // A terminator's result can be copied only on its edge. New blocks outdate the model, so these come last.
  const middles = new Map<string, Block>();
  for (const { from, to, copy } of onEdges) {
    const middle = middles.get(`${from.id} ${to.id}`) ?? splitEdge(context.target, from, to);
    middles.set(`${from.id} ${to.id}`, middle);
    middle.insert(copy, middle.last);
  }
  return true;
}

function findTangled(context: FunctionContext, model: DemandModel, webs: Webs): Set<number> {
  const tangled = new Set<number>();
  if (webs.isEmpty) return tangled;
  const { steps } = model;
  const liveIn = zeros(model.lanes.count).fill(-1);
  const liveValue = zeros(model.lanes.count);
  for (const block of context.fn.blocks) {
    const start = (value: number): void => {
      const web = webs.of(value);
      if (liveIn[web] === block.index) tangled.add(web);
      liveIn[web] = block.index;
      liveValue[web] = value;
    };
    const entering = model.liveness.liveIn(block);
    for (let at = 0; at < entering.length; at++) if (webs.isShared(entering[at])) start(entering[at]);
    for (const { value } of model.mergesOf(block)) start(value);
    for (let step = model.firstStepOf(block), last = model.lastStepOf(block); step <= last; step++) {
      for (let at = steps.ends[step]; at < steps.ends[step + 1]; at++) {
        const value = steps.ended[at];
        if (liveValue[webs.of(value)] === value) liveIn[webs.of(value)] = -1;
      }
      for (let def = steps.defs[step]; def < steps.uses[step + 1]; def++)
        for (let value = steps.lanes[def]; value < steps.lanes[def] + steps.widths[def]; value++)
          if (webs.isShared(value) && !steps.endsAt(step, value)) start(value);
    }
  }
  return tangled;
}

/**
 * Copies a PHI's input before the terminators. Without a mask a tuple goes lane by lane, since it may not fit whole
 * beside the fixed registers that they read.
 */
function copyAtEnd(
  context: FunctionContext,
  { lanes }: DemandModel,
  block: Block,
  copy: VirtualOperand,
  input: VirtualOperand,
): void {
  const { fn, target } = context;
  const position = firstTerminator(target, block);
  const regClass = target.regClass(copy.register.className) as RegClass;
  const pieces = Array.from({ length: target.mask ? 0 : regClass.lanes }, (_, first) => {
    const index = target.subregIndex(regClass, { first, count: 1 }) ?? "";
    const source = tryPart(context, lanes, lanes.firstOf(input) + first, 1);
    const own = index ? target.subregClass(regClass, index) : undefined;
    return source && own ? [{ index, source, own }] : [];
  }).flat();
  if (regClass.lanes === 1 || pieces.length < regClass.lanes) {
    block.insert(target.copy(copy, input), position);
    return;
  }
  const operands = pieces.flatMap(({ index, source, own }) => {
    const lane = fn.createRegister(own.name);
    block.insert(target.copy(new VirtualOperand(lane, OperandFlag.Def), source), position);
    return [new VirtualOperand(lane), Operands.text(`%subreg.${index}`)];
  });
  block.insert(new Instruction("REG_SEQUENCE", [copy, ...operands]), position);
}

/** A copy that needs a block of its own. */
interface EdgeCopy {
  readonly from: Block;
  readonly to: Block;
  readonly copy: Instruction;
}

function isolate(context: FunctionContext, model: DemandModel, bank: Bank, phi: Instruction): EdgeCopy[] {
  const { fn, target } = context;
  const sleep = context.get(divergence);
  const { operands, block } = phi;
  const [result] = operands;
  const onEdges: EdgeCopy[] = [];
  if (result.kind !== "virtual" || !block) return onEdges;
  const { register } = result;
  const fresh = (): VirtualOperand => new VirtualOperand(fn.createRegister(register.className), OperandFlag.Def);
  const reachesAll = (place: Block): boolean => !bank.masked || !sleep.isSealed(place);
  operands.forEach((source, at) => {
    const input = operands[at - 1];
    if (source.kind !== "block" || input.kind !== "virtual" || !input.isRead) return;
    const first = model.lanes.firstOf(input);
    const values = model.lanes.values.subarray(first, first + model.lanes.widthOf(input));
    const isResult = values.some((value) => model.steps.defines(model.lastStepOf(source.block), value));
    if (!isResult && !reachesAll(source.block)) return;
    const copy = fresh();
    if (isResult) onEdges.push({ from: source.block, to: block, copy: target.copy(copy, input) });
    else copyAtEnd(context, model, source.block, copy, input);
    phi.setOperand(at - 1, new VirtualOperand(copy.register));
  });
  if (!reachesAll(block)) return onEdges;
  const merged = fresh();
  phi.setOperand(0, merged);
  const position = bank.masked ? sleep.firstAwake(block) : block.firstNonPhi();
  for (let instr = block.firstNonPhi(); instr && instr !== position; instr = instr.next) {
    for (const operand of instr.operands)
      if (operand.kind === "virtual" && operand.register === register) operand.register = merged.register;
  }
  const copy = target.copy(result, new VirtualOperand(merged.register));
  block.insert(copy, position);
  return onEdges;
}
