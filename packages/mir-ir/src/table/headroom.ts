import { type FunctionContext, functionTable } from "../pass/context.js";
import type { Bank } from "../target/registers.js";

/** In registers. Scalar tuples are aligned to four, and scalar spills are the cheaper, as they go to vector lanes. */
const VECTOR_HEADROOM = 1;
const SCALAR_HEADROOM = 3;

/**
 * How many of a bank's units a pass that lowers pressure should leave free. With every unit taken, an aligned tuple
 * finds a place only by moving other values. So it is 0 if the function has no such tuple in the bank.
 */
export function headroomOf(context: FunctionContext, bank: Bank): number {
  const { classes, definitions } = context.get(functionTable).lanes;
  const { unitsPerRegister } = bank;
  // Where halves are allocated apart, every whole register is an aligned pair.
  let isAligned = unitsPerRegister > 1;
  for (let id = 0; id < classes.length && !isAligned; id++) {
    const regClass = classes[id];
    if (regClass?.bank === bank && regClass.lanes > 1 && definitions[id])
      isAligned = regClass.firstUnits[1] - regClass.firstUnits[0] > 1;
  }
  return isAligned ? (bank.masked ? VECTOR_HEADROOM : SCALAR_HEADROOM) * unitsPerRegister : 0;
}
