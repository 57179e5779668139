/**
 * A texture sample takes derivatives from the registers of all four threads of a quad, on or off. A move, a reload or a
 * recomputation misses those that are off, so a value that was written before they went off must not leave its register.
 * Each such virtual register gets one physical register for its whole life. Where too few are left, it goes through the stack.
 */
import {
  type Bank,
  divergence,
  type FunctionContext,
  functionTable,
  Instruction,
  type LaneTable,
  liveness,
  Op,
  OperandFlag,
  PhysicalOperand,
  useDef,
  type VirtualRegister,
} from "@ssara/mir-ir/internal";
import { fixRegisters } from "../fix-registers.js";
import { type ExposedInput, findExposedInputs } from "./exposed.js";
import { Intervals } from "./intervals.js";
import { stageInputs } from "./stage.js";

const NAMING_OPCODES = [Op.RegSequence, Op.InsertSubreg, Op.SubregToReg];

/** Returns the whole-wave values that it adds, each with its reader, or nothing if the function has no such input. */
export function keepQuadInputs(context: FunctionContext): Map<VirtualRegister, Instruction> | undefined {
  const { mask } = context.target;
  if (!mask?.readsQuads || !context.get(functionTable).instrs.some((instr) => instr && mask.readsQuads?.(instr)))
    return undefined;
  const inputs = findExposedInputs(context, mask);
  if (inputs.length === 0) return undefined;
  const registers = new Set(inputs.map(({ operand }) => operand.register));
  keepThroughWaterfalls(context, registers);

  const { lanes } = context.get(liveness);
  const { bank } = lanes.classOf(inputs[0].operand.register);
  const room = context.target.budget(bank).units.length - widestInstruction(context, bank, inputs);
  let placement = place(context, registers, room);
  if (placement.starts.size < registers.size) placement = place(context, registers, room - stagingUnits(lanes, inputs));
  const { starts, intervals } = placement;
  declareLanes(context, starts, intervals);
  const staged = inputs.filter(({ operand }) => !starts.has(operand.register));
  const wholeWave = stageInputs(context, staged);
  fixRegisters(context.fn, context.target, starts);
  context.invalidate();
  return wholeWave;
}

/** LLVM ends a waterfall loop's inputs with their last use, yet the threads of later rounds read those that are done. */
function keepThroughWaterfalls(context: FunctionContext, registers: ReadonlySet<VirtualRegister>): void {
  const sleep = context.get(divergence);
  const mentions = context.get(useDef);
  for (const register of registers) {
    for (const { instr } of mentions.defsOf(register))
      if (instr.opcodeId === Op.ImplicitDef && instr.block && sleep.wakesAtEnd(instr.block)) instr.remove();
  }
  context.invalidate();
}

/** The most units that the other operands of one instruction need. */
function widestInstruction(context: FunctionContext, bank: Bank, inputs: readonly ExposedInput[]): number {
  const exposed = new Set(inputs.map(({ operand }) => operand));
  const { lanes } = context.get(liveness);
  let most = 0;
  for (const instr of context.get(functionTable).instrs) {
    if (!instr || instr.isDebug || instr.isPhi || instr.opcodeId === Op.Kill) continue;
    let units = 0;
    for (const operand of instr.operands) {
      if (operand.kind !== "virtual" || lanes.classOf(operand.register).bank !== bank) continue;
      if (!exposed.has(operand)) units += Math.max(lanes.widthOf(operand), bank.unitsPerRegister);
    }
    most = Math.max(most, units);
  }
  return most;
}

/** The most units that the reloads from the stack take. Those of one width share their registers. */
function stagingUnits(lanes: LaneTable, inputs: readonly ExposedInput[]): number {
  const mostByWidth = new Map<number, number>();
  for (const { instr, operand } of inputs) {
    const width = lanes.widthOf(operand);
    const alike = instr.operands.filter(
      (each) =>
        each.kind === "virtual" &&
        each.isRead &&
        lanes.classOf(each.register).bank.masked &&
        lanes.widthOf(each) === width,
    );
    mostByWidth.set(width, Math.max(mostByWidth.get(width) ?? 0, alike.length * width));
  }
  return [...mostByWidth.values()].reduce((sum, units) => sum + units, 0);
}

/** Where a copy from or to a physical register would vanish, or else first fit, among the first `room` units. */
function place(
  context: FunctionContext,
  registers: ReadonlySet<VirtualRegister>,
  room: number,
): { starts: Map<VirtualRegister, number>; intervals: Intervals } {
  const { target } = context;
  const { lanes } = context.get(liveness);
  const mentions = context.get(useDef);
  const intervals = new Intervals(context, registers);
  const starts = new Map<VirtualRegister, number>();
  for (const register of registers) {
    const all = [...mentions.defsOf(register), ...mentions.usesOf(register)];
    if (all.some(({ instr }) => instr.isPhi || NAMING_OPCODES.includes(instr.opcodeId))) continue;
    const { bank, lanes: width, firstUnits } = lanes.classOf(register);
    const open = new Set(target.budget(bank).units.slice(0, Math.max(0, room)));
    const offsets = Array.from({ length: width }, (_, at) => at);
    const hints = all.flatMap(({ instr, operand }) => {
      const other = instr.opcodeId === Op.Copy ? instr.operands[operand.isDef ? 1 : 0] : undefined;
      const unit = other?.kind === "physical" ? target.registerUnits(other.name)?.[0] : undefined;
      return unit === undefined ? [] : unit - lanes.rangeOf(operand).first;
    });
    const start = [...hints.filter((first) => firstUnits.includes(first)), ...firstUnits].find((first) =>
      offsets.every((at) => open.has(first + at) && intervals.fits(lanes.baseOf(register) + at, first + at)),
    );
    if (start === undefined) continue;
    for (const at of offsets) intervals.take(lanes.baseOf(register) + at, start + at);
    starts.set(register, start);
  }
  return { starts, intervals };
}

/** Physical registers must be listed where they enter a block, and be defined on every path to a read. */
function declareLanes(
  context: FunctionContext,
  starts: ReadonlyMap<VirtualRegister, number>,
  intervals: Intervals,
): void {
  const { fn, target } = context;
  const live = context.get(liveness);
  const { lanes } = live;
  const nameOf = (lane: number): string | undefined => {
    const register = lanes.registerOf(lane);
    const start = starts.get(register);
    const regClass = target.plainClass(lanes.classOf(register).bank, 1);
    return start === undefined || !regClass
      ? undefined
      : target.registerName(regClass, start + lane - lanes.baseOf(register));
  };
  for (const block of fn.blocks.slice(1))
    for (const name of live.liveIn(block).map(nameOf)) if (name) block.liveIns.push({ name });
  for (const { lane, block, position } of intervals.undefinedLanes) {
    const name = nameOf(lane);
    if (name) block.insert(new Instruction("IMPLICIT_DEF", [new PhysicalOperand(name, OperandFlag.Def)]), position);
  }
}
