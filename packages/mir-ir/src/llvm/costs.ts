import { byOpcode } from "../ir/opcode.js";
import { memoized, weaklyMemoized } from "../support/memoized.js";
import type { CostModel, Timing } from "../target/costs.js";
import type { Bank } from "../target/registers.js";
import type { OpcodeInfo } from "../target/semantics.js";
import { type PackedTable, packedFields, packedList, packedValue } from "./packed.js";

const NO_TIME: Timing = { issue: 0, pipe: 0, busy: 0, latency: 0 };
/** By table of opcodes. Decoding a timing takes longer than allocating an instruction, so functions share them. */
const knownModels = weaklyMemoized((_: object) => new Map<string, CostModel>());

/**
 * The costs on a processor that runs one thread, by the generated tables of LLVM's scheduling models.
 *
 * @param processors The first of these that has a model counts.
 * @param movesIn The opcodes that copy, store and load a register of a bank. Those of no bank stand in for any opcode
 * that the model says nothing of.
 */
export function llvmCosts(
  tables: Readonly<Record<"MODEL_NUMBERS" | "MODELS" | "OPCODE_CLASSES" | "CLASS_TIMINGS" | "TIMINGS", PackedTable>>,
  processors: readonly string[],
  opcode: (name: string) => OpcodeInfo | undefined,
  movesIn: (bank?: Bank) => readonly [copy: string, store: string, load: string],
): CostModel {
  const known = knownModels(opcode).get(processors.join());
  if (known) return known;
  const model = processors.map((name) => packedValue(tables.MODEL_NUMBERS, name)).find(Boolean) ?? "0";
  const [width, window, resources] = packedFields(tables.MODELS, model);
  const issue = 1 / Number(width);
  // An out-of-order processor goes on for this long before a late result holds it up.
  const hidden = Number(window) * issue;
  const keyOf = (name: string): string | undefined =>
    packedFields(tables.CLASS_TIMINGS, packedValue(tables.OPCODE_CLASSES, name) ?? "")[Number(model)];
  const timingOf = memoized((name: string): Timing => {
    const info = opcode(name);
    if (info?.isMeta) return NO_TIME;
    const [copy, , load] = movesIn();
    const key = keyOf(name) || keyOf(info?.mayLoad ? load : copy);
    const [pipe = 0, busy = issue, latency = 1] = packedFields(tables.TIMINGS, key ?? "").map(Number);
    return { issue, pipe, busy, latency: Math.max(0, latency - hidden) };
  });
  const timingByOpcode = byOpcode(timingOf);
  const costs: CostModel = {
    pipes: packedList(resources).map((name) => ({ name: name.toLowerCase(), backlog: hidden })),
    timingOf: timingByOpcode,
    copy: (to) => timingOf(movesIn(to)[0]),
    spill: (bank) => timingOf(movesIn(bank)[1]),
    reload: (bank) => timingOf(movesIn(bank)[2]),
  };
  knownModels(opcode).set(processors.join(), costs);
  return costs;
}
