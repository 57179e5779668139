import { type Block, type FunctionContext, type Instruction, type Liveness, liveness } from "@ssara/mir-ir";
import type { ListedBlock, ListedValue } from "../listing.js";
import type { Variable } from "../source/debug-info.js";

/** A value with the lanes that it is made of, before it is known who holds it. */
export interface Life extends Omit<ListedValue, "holder"> {
  readonly firstLane: number;
  readonly laneCount: number;
}

/** The rows of one block at which one lane holds one value. Stretches that meet on an edge belong to the same life. */
interface Stretch {
  readonly lane: number;
  readonly end: number;
  start: number;
  isDefined: boolean;
  readonly uses: number[];
  variable: Variable | undefined;
  /** A step towards the stretch that stands for the whole life. */
  link: Stretch | undefined;
}

/**
 * Where each value is written, read and live. Outside SSA form a register may hold unrelated values one after the
 * other, and each is a life of its own.
 */
export function livesOf(
  context: FunctionContext,
  blocks: readonly ListedBlock[],
  rows: ReadonlyMap<Instruction, number>,
  variableOf: (debug: Instruction) => Variable | undefined,
): Life[] {
  const analysis = context.get(liveness);
  const { lanes } = analysis;
  const parts = new Map<Stretch, Stretch[]>();
  for (const stretch of trace(context, analysis, blocks, rows, variableOf)) {
    const root = rootOf(stretch);
    const known = parts.get(root);
    if (known) known.push(stretch);
    else parts.set(root, [stretch]);
  }

  const lives: Omit<Life, "name" | "bank" | "registers">[] = [];
  /** By its next lane and its rows, the life that a lane may continue. */
  const growing = new Map<string, number>();
  for (const stretches of [...parts.values()].sort(([a], [b]) => a.lane - b.lane || a.start - b.start)) {
    const { lane } = stretches[0];
    const life = join(stretches);
    const rowsKey = `${lanes.owners[lane]} ${life.live} ${life.defs} ${life.uses} ${life.variable}`;
    const index = growing.get(`${lane} ${rowsKey}`) ?? lives.length;
    const firstLane = lives[index]?.firstLane ?? lane;
    lives[index] = { ...life, firstLane, laneCount: lane + 1 - firstLane };
    growing.delete(`${lane} ${rowsKey}`);
    growing.set(`${lane + 1} ${rowsKey}`, index);
  }
  return lives.map((life) => {
    const bank = context.target.banks[lanes.banks[life.firstLane]];
    const name = lanes.nameOf(life.firstLane, life.laneCount);
    return { ...life, name, bank: bank.name, registers: life.laneCount / bank.unitsPerRegister };
  });
}

function join(stretches: Stretch[]): Pick<Life, "live" | "defs" | "uses" | "variable"> {
  const live: number[] = [];
  const defs: number[] = [];
  let variable: Variable | undefined;
  for (const stretch of stretches.sort((a, b) => a.start - b.start)) {
    if (stretch.isDefined) defs.push(stretch.start - 1);
    variable = outermost(variable, stretch.variable);
    if (stretch.start === stretch.end) continue;
    if (live.at(-1) === stretch.start) live.pop();
    else live.push(stretch.start);
    live.push(stretch.end);
  }
  const uses = [...new Set(stretches.flatMap((stretch) => stretch.uses))].sort((a, b) => a - b);
  return { live, defs, uses, variable: variable?.name };
}

/** A caller's name for a value says more than that of the parameter that it is passed to. */
function outermost(first: Variable | undefined, second: Variable | undefined): Variable | undefined {
  return first && second && second.depth < first.depth ? second : (first ?? second);
}

function rootOf(stretch: Stretch): Stretch {
  let root = stretch;
  for (; root.link; root = root.link) root.link = root.link.link ?? root.link;
  return root;
}

function trace(
  { fn }: FunctionContext,
  analysis: Liveness,
  blocks: readonly ListedBlock[],
  rows: ReadonlyMap<Instruction, number>,
  variableOf: (debug: Instruction) => Variable | undefined,
): Stretch[] {
  const { lanes } = analysis;
  const stretches: Stretch[] = [];
  const valuesOf = (operand: Instruction["operands"][number]): Int32Array | [] =>
    operand.kind === "virtual" && operand.isRead
      ? lanes.values.subarray(lanes.firstOf(operand), lanes.firstOf(operand) + lanes.widthOf(operand))
      : [];

  const walk = (block: Block): Record<"entering" | "leaving", ReadonlyMap<number, Stretch>> => {
    const { start, end } = blocks[block.index];
    const open = new Map<number, Stretch>();
    const begin = (lane: number, until: number): Stretch => {
      const stretch = { lane, start, end: until, isDefined: false, uses: [], variable: undefined, link: undefined };
      stretches.push(stretch);
      open.set(lane, stretch);
      return stretch;
    };
    for (const lane of analysis.liveOut(block)) begin(lane, end);
    const leaving = new Map(open);
    let row = 0;
    const write = (lane: number): void => {
      const stretch = open.get(lane);
      if (!stretch) return;
      stretch.start = row + 1;
      stretch.isDefined = true;
      open.delete(lane);
    };
    const read = (lane: number): unknown => (open.get(lane) ?? begin(lane, row + 1)).uses.push(row);
    for (let instr = block.last; instr; instr = instr.previous) {
      row = rows.get(instr) ?? start;
      const variable = instr.isDebug ? variableOf(instr) : undefined;
      for (const lane of variable ? instr.operands.flatMap((operand) => [...valuesOf(operand)]) : []) {
        const stretch = open.get(lane);
        if (stretch) stretch.variable = outermost(variable, stretch.variable);
      }
      if (instr.isDebug) continue;
      analysis.forEachWrite(instr, write);
      analysis.forEachRead(instr, read);
    }
    return { entering: open, leaving };
  };

  const borders = fn.blocks.map(walk);
  for (const block of fn.blocks) {
    for (const [lane, stretch] of borders[block.index].entering) {
      for (const { index } of block.predecessors) {
        const [root, other] = [rootOf(borders[index].leaving.get(lane) ?? stretch), rootOf(stretch)];
        if (root !== other) other.link = root;
      }
    }
    for (const phi of block.phis()) {
      phi.operands.forEach((input, at) => {
        const from = phi.operands[at + 1];
        if (from?.kind !== "block") return;
        for (const lane of valuesOf(input)) borders[from.block.index].leaving.get(lane)?.uses.push(rows.get(phi) ?? 0);
      });
    }
  }
  return stretches;
}
