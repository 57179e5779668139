import { weightAt } from "../numbers.js";

/** What a kernel's final assembly costs. Counts are weighted by loop depth. */
export interface Figures {
  /** Vector registers, with the AGPRs where they share one file. */
  readonly vgprs: number;
  /** The occupancy, as llc gives it. */
  readonly waves: number;
  readonly instrs: number;
  /** Dwords stored to and loaded from scratch memory, for any purpose. */
  readonly scratch: number;
  /** Those of them that llc marks as spills and reloads. */
  readonly spills: number;
}

/** Four SIMDs share this much LDS: those of a compute unit, or from gfx10 on of a pair of them. */
const LDS_BYTES = { gfx9: 64 << 10, gfx950: 160 << 10, rdna: 128 << 10 };
const SIMDS = 4;

export const BLOCK_START = /^(?:\.LBB|; %bb\.|\w+:)/;
/** A header also lists its parent and child loops, with depths that are not its own. */
const OWN_LOOP = /(?:Loop Header:|in Loop: Header=\w+) Depth=(\d+)/;
export const INSTRUCTION = /^\t([a-z]\w*)/;
const SCRATCH_ACCESS = /^(?:scratch|buffer)_(?:store|load)_(\w+)/;
const SPILL_COMMENT = /Folded (?:Spill|Reload)/;

/** Reads the figures from llc's AMDGPU assembly and the comments in it. */
export function measureAssembly(assembly: string): Figures {
  const figures = { vgprs: 0, waves: 0, instrs: 0, scratch: 0, spills: 0 };
  let depth = 0;
  for (const line of assembly.split("\n")) {
    depth = ownLoopDepth(line) ?? (BLOCK_START.test(line) ? 0 : depth);
    const mnemonic = INSTRUCTION.exec(line)?.[1];
    if (mnemonic) {
      const traffic = weightAt(depth) * scratchDwords(mnemonic);
      figures.instrs += weightAt(depth);
      figures.scratch += traffic;
      if (SPILL_COMMENT.test(line)) figures.spills += traffic;
    } else {
      figures.vgprs = Math.max(figures.vgprs, Number(/\.vgpr_count: +(\d+)/.exec(line)?.[1] ?? 0));
      figures.waves = Math.max(figures.waves, Number(/^; Occupancy: (\d+)/.exec(line)?.[1] ?? 0));
    }
  }
  return { ...figures, waves: figures.waves || wavesByFormula(assembly, figures.vgprs) };
}

/** Where the counts depend on a callee, llc prints the arguments of its formula in place of the occupancy. */
function wavesByFormula(assembly: string, vgprs: number): number {
  const formula = /^; Occupancy: occupancy\((\d+), (\d+), (\d+), \d+, (\d+)/m.exec(assembly);
  if (!formula) throw new Error("the assembly states no occupancy");
  const [most, granule, file, byLds] = formula.slice(1).map(Number);
  return Math.min(most, byLds, Math.floor(file / (granule * Math.ceil(vgprs / granule))));
}

/** The waves of a SIMD once whole work-groups of the largest size share a compute unit, each with so much more LDS. */
export function launchedWaves(assembly: string, cpu: string, dynamicLds: number): number {
  const stated = (key: string): number => Number(new RegExp(`\\.${key}: +(\\d+)`).exec(assembly)?.[1]);
  const groupWaves = Math.ceil(stated("max_flat_workgroup_size") / stated("wavefront_size"));
  const lds = cpu === "gfx950" ? LDS_BYTES.gfx950 : cpu.startsWith("gfx9") ? LDS_BYTES.gfx9 : LDS_BYTES.rdna;
  const groups = Math.min(
    Math.floor(lds / (stated("group_segment_fixed_size") + dynamicLds)),
    Math.floor((measureAssembly(assembly).waves * SIMDS) / groupWaves),
  );
  return Math.max(1, Math.floor((groups * groupWaves) / SIMDS));
}

/** The depth of its own block, if the line is the comment in which llc gives it. */
export function ownLoopDepth(line: string): number | undefined {
  const match = OWN_LOOP.exec(line);
  return match ? Number(match[1]) : undefined;
}

/** An access to less than a dword counts as one. */
function scratchDwords(mnemonic: string): number {
  const size = SCRATCH_ACCESS.exec(mnemonic)?.[1];
  if (!size) return 0;
  const bits = /^b(\d+)/.exec(size)?.[1];
  return bits ? Math.ceil(Number(bits) / 32) : Number(/^dwordx(\d)/.exec(size)?.[1] ?? 1);
}

/** Scratch traffic beyond what the kernel has of its own counts as spilling, whether or not llc marks it so. */
export function withUnmarkedSpills(ours: Figures, greedy: Figures): Figures {
  const ownTraffic = greedy.scratch - greedy.spills;
  return { ...ours, spills: Math.max(ours.spills, ours.scratch - ownTraffic) };
}
