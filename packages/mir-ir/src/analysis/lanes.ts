import { type Analysis, functionTable } from "../pass/context.js";
import type { LaneTable } from "../table/lane-table.js";

/** The numbering of lanes. It throws a {@link FunctionError} if a register has no class that the target can allocate. */
export const laneTable: Analysis<LaneTable> = {
  name: "lanes",
  compute(context) {
    const table = context.get(functionTable);
    table.checkClasses();
    return table.numbering.snapshot();
  },
};
