import type { SectionName, Settings } from "../settings.js";
import type { Case } from "./case.js";
import { loadHipCases } from "./hip.js";
import { loadOpenClCases } from "./opencl.js";
import { loadTritonCases } from "./triton.js";

export interface Corpus {
  readonly section: SectionName;
  readonly title: string;
  /** The processors that it is measured for, unless the user names others. */
  readonly cpus: readonly string[];
  load(settings: Settings, cpu: string): Promise<Case[]>;
}

export const CORPORA: readonly Corpus[] = [
  { section: "triton", title: "Triton", cpus: ["gfx942", "gfx950", "gfx1100"], load: loadTritonCases },
  { section: "hip", title: "HIP", cpus: ["gfx942", "gfx1100"], load: loadHipCases },
  { section: "opencl", title: "OpenCL", cpus: ["gfx942"], load: loadOpenClCases },
];
