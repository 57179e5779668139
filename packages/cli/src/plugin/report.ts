import { explainAllocation, type MachineFunction, type PipelineOptions } from "@ssara/pipeline";
import { Operands } from "@ssara/pipeline/internal";
import { Failure } from "../failure.js";
import { saveReport } from "../report/folder.js";
import { readSource } from "../report/sources.js";
import type { Source } from "./protocol.js";
import { fileOf } from "./temps.js";

/** Writes the report of a function as it was sent. It allocates a copy, so that a report cannot change the code. */
export async function writeReport(
  folder: string,
  sent: MachineFunction,
  source: Source | undefined,
  settings: PipelineOptions,
): Promise<void> {
  if (!source) throw new Failure("the plugin sent no debug information");
  const fn = sent.clone();
  const instructions = fn.blocks.flatMap((block) => block.instructions());
  instructions.forEach((instr, position) => {
    const [location, variable] = [source.locations[position], source.variables[position]];
    if (location) instr.annotations = [instr.annotations, `debug-location !${location}`].filter(Boolean).join(", ");
    const at = variable ? instr.operands.findIndex((each) => each.kind === "text" && /^!\d+$/.test(each.text)) : -1;
    if (at >= 0) instr.setOperand(at, Operands.text(`!${variable}`));
  });
  // The metadata comes last, and so replaces any nodes of the same numbers.
  const [explained] = explainAllocation(fileOf(fn, source.metadata), {
    ...settings,
    beforePass: undefined,
    onPass: undefined,
    readSource,
    triesBudgets: true,
    unit: source.unit,
  });
  await saveReport(folder, explained);
}
