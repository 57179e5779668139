import { type MirModule, Operands, parseMir } from "@ssara/pipeline";
import type { Request } from "./protocol.js";

/** Reads a file of a request, and writes its register masks out in full. */
export function readReceived(mir: string, masks: Request["masks"]): MirModule {
  const module = parseMir(mir);
  const inFull = new Map(Object.entries(masks).map(([name, text]) => [name, Operands.text(text)]));
  if (inFull.size === 0) return module;
  for (const instr of module.functions[0].blocks.flatMap((block) => block.instructions())) {
    instr.operands = instr.operands.map((operand) => (operand.kind === "text" && inFull.get(operand.text)) || operand);
  }
  return module;
}
