import fc from "fast-check";
import { OperandFlag } from "../index.js";
import { contextOf } from "./machine.js";

/** Any flow graph, as each block's successors: irreducible, unreachable and endless ones too. */
export const graphs = fc
  .integer({ min: 1, max: 10 })
  .chain((count) =>
    fc.array(fc.uniqueArray(fc.nat(count - 1), { maxLength: 3 }), { minLength: count, maxLength: count }),
  );

export function contextOfGraph(graph, bodies = []) {
  const blocks = graph.map((successors, at) => [
    `bb.${at}:`,
    ...(bodies[at] ?? []),
    ...successors.map((to) => `BR %bb.${to}`),
    "RET",
  ]);
  return contextOf(blocks.flat().join(";"));
}

const word = fc.oneof(
  fc.nat(2).map((number) => `%${number}:word`),
  fc.nat(1).map((lane) => `%3.sub${lane}:pair`),
  fc.nat(3).map((lane) => `%4.sub${lane}:quad`),
);
const pair = fc.constantFrom("%3:pair", "%4.sub0_sub1:quad", "%4.sub2_sub3:quad");
const rarelyUndef = (operand) => fc.tuple(fc.nat(5), operand).map(([roll, text]) => (roll ? text : `undef ${text}`));
const instruction = fc.oneof(
  rarelyUndef(word).map((result) => `${result} = LI 1`),
  fc.tuple(word, rarelyUndef(word), word).map(([result, a, b]) => `${result} = ADD ${a}, ${b}`),
  fc.tuple(rarelyUndef(pair), word).map(([result, a]) => `${result} = WIDEN ${a}`),
  pair.map((input) => `PUT2 ${input}`),
  word.map((input) => `DBG_VALUE ${input}, $noreg`),
  fc.constantFrom("%4:quad = GET4", "PUT4 %4:quad"),
);

/** Functions out of SSA form, with partial definitions, and with reads of what may be undefined. */
export const functions = fc
  .tuple(graphs, fc.array(fc.array(instruction, { maxLength: 4 }), { minLength: 10, maxLength: 10 }))
  .map(([graph, bodies]) => ({ graph, bodies: bodies.with(0, ["%3.sub0:pair = LI 0", ...bodies[0]]) }));

/** The blocks that can be reached from `starts` through blocks that `allows`. */
export function reachable(starts, allows = (_block) => true) {
  const reached = new Set(starts.filter(allows));
  for (const block of reached) for (const next of block.successors) if (allows(next)) reached.add(next);
  return reached;
}

/** What an instruction does to one lane, from its operands alone: "read", "write" or nothing. */
export function effectOn(instr, register, lane) {
  const mentions = instr.isDebug ? [] : instr.operands.filter((operand) => operand.register === register);
  const covers = ({ subreg }) => !subreg || subreg.split("_").includes(`sub${lane}`);
  if (mentions.some((operand) => operand.isRead && covers(operand))) return "read";
  return mentions.some((operand) => operand.isDef && (covers(operand) || operand.has(OperandFlag.Undef)))
    ? "write"
    : undefined;
}
