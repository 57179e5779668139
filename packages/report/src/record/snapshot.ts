import { blockFrequencies, type FunctionContext, type Instruction, loopForest, printInstruction } from "@ssara/mir-ir";
import type { ListedBlock, Listing, SourceLine } from "../listing.js";
import type { DebugInfo } from "./debug-info.js";
import { lifetimesOf } from "./lifetimes.js";

/** A function as it was before allocation. */
export interface Snapshot {
  readonly listing: Omit<Listing, "occupied">;
  /** The row of each instruction that is not a debug one. */
  readonly rows: ReadonlyMap<Instruction, number>;
}

export function takeSnapshot(context: FunctionContext, debugInfo: DebugInfo): Snapshot {
  const forest = context.get(loopForest);
  const frequencies = context.get(blockFrequencies);
  const rows = new Map<Instruction, number>();
  const variables = new Map<number, string>();
  const sourceIndices = new Map<string, number>();
  const sources: SourceLine[] = [];
  const text: string[] = [];
  const lines: number[] = [];
  const sourceOf: number[] = [];
  const addRow = (content: string, line: number, source?: SourceLine): void => {
    if (source && !sourceIndices.has(source.location)) sourceIndices.set(source.location, sources.push(source) - 1);
    text.push(content);
    lines.push(line);
    sourceOf.push(sourceIndices.get(source?.location ?? "") ?? -1);
  };

  const blocks = context.fn.blocks.map((block): ListedBlock => {
    const start = text.length;
    addRow(`bb.${block.number}${block.label}:`, 0);
    for (let instr = block.first; instr; instr = instr.next) {
      if (!instr.isDebug) {
        rows.set(instr, text.length);
        addRow(briefly(instr), instr.line, debugInfo.sourceOf(instr));
        continue;
      }
      const variable = debugInfo.variableOf(instr);
      for (const operand of instr.operands) {
        if (variable && operand.kind === "virtual" && !variables.has(operand.register.id))
          variables.set(operand.register.id, variable);
      }
    }
    return {
      number: block.number,
      start,
      end: text.length,
      phis: block.phis().length,
      successors: block.successors.map(({ index }) => index),
      predecessors: block.predecessors.map(({ index }) => index),
      depth: forest.depthOf(block),
      weight: frequencies[block.index],
    };
  });
  return {
    listing: { text, lines, sourceOf, sources, blocks, ...lifetimesOf(context, blocks, rows, variables) },
    rows,
  };
}

/** An instruction without its memory operands and metadata. */
export function briefly(instr: Instruction): string {
  const bare = instr.clone();
  bare.memory = bare.annotations = "";
  return printInstruction(bare);
}
