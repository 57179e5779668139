import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseMir } from "@ssara/mir-ir";
import { largeProgram } from "@ssara/program-generator";
import { sizeOf } from "../corpus/case.js";
import { measureEach, type Outcome } from "../results.js";
import type { Settings } from "../settings.js";
import { type Cost, costOf, SSARA, withScratchFolder } from "../tools.js";

interface Size {
  readonly name: string;
  /** What is made large. */
  readonly shape: "instructions" | "blocks";
  readonly count: number;
}

export interface GrowthRow extends Size, Cost {
  /** The generator only comes near the size that it is asked for. These are counted. */
  readonly instructions: number;
  readonly blocks: number;
}

/** The processor that large programs are generated for. */
export const GROWTH_CPU = "gfx900";

const SIZES: readonly Size[] = [
  { name: "instructions-small", shape: "instructions", count: 35_000 },
  { name: "instructions-large", shape: "instructions", count: 350_000 },
  { name: "blocks-small", shape: "blocks", count: 5_000 },
  { name: "blocks-large", shape: "blocks", count: 50_000 },
];

export function measureGrowth({ only }: Settings): Promise<Outcome<GrowthRow>> {
  const sizes = SIZES.filter(({ name }) => only?.test(name) ?? true);
  const describe = ({ ms, mebibytes }: Cost): string => `${Math.round(ms)} ms, ${Math.round(mebibytes)} MiB`;
  return withScratchFolder((folder) => measureEach(sizes, 1, (size) => measureSize(size, folder), describe));
}

async function measureSize(size: Size, folder: string): Promise<GrowthRow> {
  const { text, options } = largeProgram(
    size.shape === "blocks" ? { blocks: size.count } : { instructions: size.count },
  );
  const input = join(folder, `${size.name}.mir`);
  writeFileSync(input, text);
  const module = parseMir(text);
  const counts = { instructions: sizeOf(module), blocks: module.functions[0].blocks.length };
  const limits = Object.entries(options.limits ?? {}).map(([bank, limit]) => `--limit=${bank}=${limit}`);
  return {
    ...size,
    ...counts,
    ...(await costOf(["env", "SSARA_SERVER=off", ...SSARA, "alloc", input, "-o", join(folder, "out.mir"), ...limits])),
  };
}
