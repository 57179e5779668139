import {
  type FunctionContext,
  FunctionError,
  Instruction,
  type LaneTable,
  type Operand,
  OperandFlag,
  Operands,
  type RegClass,
  VirtualOperand,
  type VirtualRegister,
} from "@ssara/mir-ir/internal";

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

/** A REG_SEQUENCE that builds a register from values, by lane. A lane without one stays undefined. */
export function tupleOf(
  context: FunctionContext,
  lanes: LaneTable,
  tuple: VirtualRegister,
  values: readonly number[],
  onlyIndex?: Operand,
): Instruction {
  const { target } = context;
  const regClass = target.regClass(tuple.className) as RegClass;
  const operands: Operand[] = [new VirtualOperand(tuple, OperandFlag.Def)];
  for (let first = 0; first < values.length; first++) {
    if (values[first] < 0) continue;
    const index = target.subregIndex(regClass, { first, count: 1 });
    operands.push(part(context, lanes, values[first], 1), (!index && onlyIndex) || Operands.text(`%subreg.${index}`));
  }
  return new Instruction("REG_SEQUENCE", operands);
}
