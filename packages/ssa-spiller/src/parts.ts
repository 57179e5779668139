import { type FunctionContext, FunctionError, type LaneTable, VirtualOperand } from "@ssara/mir-ir";

/** An operand for `count` lanes from `lane` on, if their register has an index for them. */
export function tryPart(
  { target }: FunctionContext,
  lanes: LaneTable,
  lane: number,
  count: number,
  flags = 0,
): VirtualOperand | undefined {
  const register = lanes.registerOf(lane);
  const regClass = lanes.classOf(register);
  if (count === regClass.lanes) return new VirtualOperand(register, flags);
  const subreg = target.subregIndex(regClass, { first: lane - lanes.baseOf(register), count });
  return subreg === undefined ? undefined : new VirtualOperand(register, flags, subreg);
}

export function part(
  context: FunctionContext,
  lanes: LaneTable,
  lane: number,
  count: number,
  flags = 0,
): VirtualOperand {
  const operand = tryPart(context, lanes, lane, count, flags);
  if (operand) return operand;
  throw new FunctionError(context.fn, `${lanes.nameOf(lane, count)} has no subregister index`);
}
