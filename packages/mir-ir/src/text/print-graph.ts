import { liveness } from "../analysis/liveness.js";
import { physicalLiveness } from "../analysis/physical-liveness.js";
import type { Block } from "../ir/block.js";
import type { FunctionContext } from "../pass/context.js";

/** Settings for {@link printGraph}. */
export interface GraphOptions {
  /** Whether blocks show their instructions, as they do by default, or only how many they have. */
  readonly showsCode?: boolean;
}

/** The most characters in one line of a block. */
const WIDTH = 120;
const LINE = new RegExp(`.{1,${WIDTH}}(?: |$)|.{${WIDTH}}`, "gsu");

/**
 * The flow graphs of some functions in Graphviz's DOT language. Each block lists the values that are live at its top
 * and at its end, and each weighted edge its probability.
 */
export function printGraph(contexts: FunctionContext | readonly FunctionContext[], options: GraphOptions = {}): string {
  const clusters = [contexts].flat().map((context, number) => printCluster(context, number, options));
  return `digraph {\n  node [shape=box, fontname="monospace"];\n${clusters.join("")}}\n`;
}

function printCluster(context: FunctionContext, number: number, { showsCode = true }: GraphOptions): string {
  const { fn } = context;
  const idOf = (block: Block): string => `f${number}_bb${block.number}`;
  const lines = [`label=${quote(fn.name)};`];
  for (const block of fn.blocks) {
    const code = block.instructions();
    const text = [
      `bb.${block.number}${block.label}:`,
      `live in: ${liveValues(context, block, "liveIn")}`,
      ...(showsCode ? code.map((instr) => `  ${instr}`) : [`  instructions: ${code.length}`]),
      `live out: ${liveValues(context, block, "liveOut")}`,
    ];
    // Graphviz limits the length of one string, but not that of a sum of strings.
    const label = text.flatMap((line) => line.match(LINE) ?? []).map((line) => quote(line, "\\l"));
    lines.push(`${idOf(block)} [label=${label.join("\n      + ")}];`);
    const weights = block.successorWeights;
    const total = weights.reduce((sum: number, weight) => sum + (weight ?? Number.NaN), 0);
    for (const [at, successor] of block.successors.entries()) {
      const share =
        weights.length > 1 && total > 0 ? ` [label="${Math.round((100 * (weights[at] ?? 0)) / total)}%"]` : "";
      lines.push(`${idOf(block)} -> ${idOf(successor)}${share};`);
    }
  }
  return `  subgraph cluster_${number} {\n${lines.map((line) => `    ${line}\n`).join("")}  }\n`;
}

function liveValues(context: FunctionContext, block: Block, side: "liveIn" | "liveOut"): string {
  const analysis = context.get(liveness);
  const { lanes } = analysis;
  const values = analysis[side](block);
  const names: string[] = [];
  for (let at = 0; at < values.length; ) {
    const size = lanes.sizeOf(lanes.registerOf(values[at]));
    const count = lanes.owners[values[at + size - 1]] === lanes.owners[values[at]] ? size : 1;
    names.push(lanes.nameOf(values[at], count));
    at += count;
  }
  const physical = new Set(
    context
      .get(physicalLiveness)
      [side](block)
      .map((unit) => nameOfUnit(context, unit)),
  );
  return [...names, ...physical].join(" ") || "nothing";
}

/** A unit that no plain class has, such as a flag, is known only by what the blocks call it. */
function nameOfUnit({ fn, target }: FunctionContext, unit: number): string {
  const bank = target.banks.find(({ firstUnit, unitCount }) => unit >= firstUnit && unit < firstUnit + unitCount);
  const regClass = bank && target.plainClass(bank, 1);
  if (regClass?.firstUnits.includes(unit)) return `$${target.registerName(regClass, unit)}`;
  for (const { liveIns } of fn.blocks)
    for (const { name } of liveIns) if (target.registerUnits(name)?.includes(unit)) return `$${name}`;
  return `unit${unit}`;
}

/** Graphviz reads both backslashes and HTML entities in a label. */
function quote(text: string, ending = ""): string {
  return `"${text
    .replace(/["\\]/g, "\\$&")
    .replaceAll("&", "&amp;")
    .replace(/\p{Cc}/gu, " ")}${ending}"`;
}
