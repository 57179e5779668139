import {
  type Bank,
  type Block,
  type DemandModel,
  type FunctionContext,
  type FunctionTable,
  functionTable,
  Op,
  OperandFlag,
  Trait,
  type VirtualOperand,
  type VirtualRegister,
} from "@ssara/mir-ir/internal";
import { removeDeadCode } from "./dead-code.js";
import { idBeforeAliases, instrOrEnd } from "./job.js";
import { tupleOf } from "./parts.js";

/** The uses of an alias that one step has. */
interface Reading {
  readonly register: VirtualRegister;
  readonly block: Block;
  readonly step: number;
  /** Their rows in the function's table. */
  readonly rows: number[];
}

/**
 * Makes every REG_SEQUENCE of some banks stand right before the one step that reads it, and name only the values read
 * there. A reload can then go ahead of it, and next-use distances see the real use. No value changes, so the model stays true.
 *
 * @returns Whether the model is outdated after all, since an alias in a bundle may have been removed.
 */
export function localizeAliases(context: FunctionContext, model: DemandModel, banks: readonly Bank[]): boolean {
  const { code, registers } = context.fn;
  const { lanes, steps } = model;
  const table = context.get(functionTable);
  const { traits, rows, firstRows, endRows } = table;
  const distant: (() => void)[] = [];
  let isBundled = false;
  for (let id = 0; id < code.instructionCount; id++) {
    if (code.homes[id] < 0 || !(traits[id] & Trait.Alias)) continue;
    const register = registers[rows.registers[firstRows[id]]];
    isBundled ||= steps.byInstruction[id] !== 0;
    if (!banks.includes(lanes.classOf(register).bank)) continue;
    let isFlat = code.opcodes[id] === Op.RegSequence;
    for (let row = firstRows[id] + 1; row < endRows[id]; row++) isFlat &&= !lanes.aliases[rows.registers[row]];
    for (const reading of readingsOf(context, table, model, register)) {
      const { block, step } = reading;
      const start = idBeforeAliases(traits, block, steps.firsts[step]);
      const isNear = start >= 0 && code.homes[id] === block.id && !code.comesBefore(id, start);
      const values = valuesRead(table, reading);
      if (isNear && isFlat && values.every((value, at) => value === lanes.values[lanes.baseOf(register) + at]))
        continue;
      const operands = reading.rows.map((row) => code.instrAt(rows.owners[row]).operands[rows.indices[row]]);
      distant.push(() => rebuild(context, model, reading, values, operands as VirtualOperand[]));
    }
  }
  for (const rebuildOne of distant) rebuildOne();
  removeDeadCode(context, []);
  return isBundled;
}

/** A PHI's input goes with the last step of the predecessor. A use of what its own step defines goes with none. */
function readingsOf(
  { fn }: FunctionContext,
  { rows, traits }: FunctionTable,
  model: DemandModel,
  register: VirtualRegister,
): Iterable<Reading> {
  const { steps } = model;
  const readings = new Map<number, Reading>();
  for (let row = rows.heads[register.id]; row >= 0; row = rows.next[row]) {
    const [id, block] = [rows.owners[row], fn.blocks[rows.places[row]]];
    if (rows.flags[row] & OperandFlag.Def) continue;
    let isOperand = (traits[id] & Trait.Phi) !== 0;
    const step = isOperand ? model.lastStepOf(block) : steps.byInstruction[id];
    for (let use = steps.uses[step]; !isOperand && use < steps.defs[step]; use++)
      isOperand = steps.owners[use] === id && steps.indices[use] === rows.indices[row];
    if (isOperand && !readings.get(step)?.rows.push(row)) readings.set(step, { register, block, step, rows: [row] });
  }
  return readings.values();
}

/** By lane of the alias, its value if one of the uses reads it, and else -1. */
function valuesRead({ rows, lanes }: FunctionTable, reading: Reading): number[] {
  const base = lanes.baseOf(reading.register);
  const values = new Array<number>(lanes.sizeOf(reading.register)).fill(-1);
  for (const row of reading.rows)
    for (let lane = rows.lanes[row]; rows.flags[row] === 0 && lane < rows.lanes[row] + rows.widths[row]; lane++)
      values[lane - base] = lanes.values[lane];
  return values;
}

function rebuild(
  context: FunctionContext,
  { lanes, steps }: DemandModel,
  { register, block, step }: Reading,
  values: readonly number[],
  operands: readonly VirtualOperand[],
): void {
  const tuple = context.fn.createRegister(register.className);
  const isDefined = values.some((value) => value >= 0);
  // A register of one lane can only have been built from a narrower one, under the index that it had.
  const index = lanes.definitionOf(register)?.operands.at(-1);
  if (isDefined) block.insert(tupleOf(context, lanes, tuple, values, index), instrOrEnd(context, steps.firsts[step]));
  for (const operand of operands) {
    operand.register = tuple;
    if (!isDefined) operand.set(OperandFlag.Undef, true);
  }
}
