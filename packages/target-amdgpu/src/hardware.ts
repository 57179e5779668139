import type { Subtarget } from "./subtarget.js";

/** The SGPRs that the hardware takes from each wave for a trap handler. */
const TRAP_HANDLER_SGPRS = 16;
/** With the SGPR initialization bug, every wave must declare exactly this many. */
export const INIT_BUG_SGPRS = 96;
/** A wave with dynamic VGPRs holds at most this many blocks. */
const DYNAMIC_VGPR_BLOCKS = 8;
/** The most SGPRs that allow 10 waves, 9 waves and so on. From gfx10 on, SGPRs never limit the waves. */
const SGPR_TIERS_BEFORE_GFX8 = [48, 56, 64, 72, 80];
const SGPR_TIERS_FROM_GFX8 = [80, 88, 100];
/** How many work-groups of several waves a compute unit holds. */
const BARRIERS = 16;
/** By the size of the LDS, the bytes in which it is given out. */
const LDS_GRANULES: Readonly<Record<number, number>> = { 32768: 256, 65536: 512, 163840: 1280, 327680: 2048 };

/** A range of integers, ends included. */
export type Range = readonly [least: number, most: number];

export function alignDown(value: number, step: number): number {
  return Math.floor(value / step) * step;
}

export function alignUp(value: number, step: number): number {
  return Math.ceil(value / step) * step;
}

/** How a processor shares out its registers and its LDS among waves. "EU" is LLVM's word for a SIMD. */
export class Hardware {
  readonly maxWaves: number;
  private readonly eusPerCu: number;
  private readonly sgprFile: number;
  private readonly sgprGranule: number;
  private readonly addressableSgprs: number;
  private readonly vgprFile: number;
  private readonly vgprGranule: number;
  private readonly addressableVgprs: number;
  /** Whether the waves of a work-group spread over the two CUs of a work-group processor. */
  private readonly pairsCus: boolean;

  constructor(
    private readonly subtarget: Subtarget,
    dynamicVgprBlock: number,
  ) {
    const { generation, features, sharesVectorFile, waveSize, vgprCount } = subtarget;
    const hasRdna2Limits = features.has("gfx10-3-insts");
    this.maxWaves = sharesVectorFile ? 8 : generation < 10 ? 10 : hasRdna2Limits ? 16 : 20;
    this.pairsCus = generation >= 10 && !features.has("cumode");
    this.eusPerCu = generation < 10 || this.pairsCus || features.has("gfx1250-insts") ? 4 : 2;

    this.sgprFile = generation >= 8 ? 800 : 512;
    this.sgprGranule = generation >= 8 ? 16 : 8;
    const sgprs = generation >= 10 ? 106 : generation >= 8 ? 102 : 104;
    this.addressableSgprs = features.has("sgpr-init-bug") ? INIT_BUG_SGPRS : sgprs;

    // A wave of half the size gets twice the registers out of the same file.
    const scale = (64 / waveSize) * (features.has("allocate1_5xvgprs") ? 1.5 : 1);
    this.vgprFile = sharesVectorFile ? 512 : generation < 10 ? 256 : 512 * scale;
    this.vgprGranule = sharesVectorFile ? 8 : dynamicVgprBlock || (hasRdna2Limits ? 8 : 4) * scale;
    this.addressableVgprs = sharesVectorFile ? 512 : DYNAMIC_VGPR_BLOCKS * dynamicVgprBlock || vgprCount;
  }

  /** The most SGPRs, special ones included, that each of `waves` waves can have. */
  mostSgprs(waves: number): number {
    const { generation } = this.subtarget;
    return generation >= 10 ? 108 : Math.min(this.sgprShare(waves), generation >= 8 ? 112 : this.addressableSgprs);
  }

  /** The most numbered SGPRs that each of `waves` waves can name. */
  mostNumberedSgprs(waves: number): number {
    return Math.min(this.addressableSgprs, this.subtarget.generation >= 10 ? Infinity : this.sgprShare(waves));
  }

  /** The fewest SGPRs that keep more than `waves` waves out. */
  leastSgprs(waves: number): number {
    if (this.subtarget.generation >= 10 || waves >= this.maxWaves) return 0;
    return Math.min(this.sgprShare(waves + 1) + 1, this.addressableSgprs);
  }

  /** The most vector registers that each of `waves` waves can have. */
  mostVgprs(waves: number): number {
    return Math.min(this.vgprShare(waves), this.addressableVgprs);
  }

  /** The fewest vector registers that keep more than `waves` waves out. */
  leastVgprs(waves: number): number {
    if (waves >= this.maxWaves || this.vgprShare(waves) === this.vgprShare(this.maxWaves)) return 0;
    const fewestWaves = this.wavesWithVgprs(this.addressableVgprs);
    if (waves < fewestWaves) return this.leastVgprs(fewestWaves);
    const least = 1 + Math.min(this.vgprShare(waves) - this.vgprGranule, this.vgprShare(waves + 1));
    return Math.min(least, this.addressableVgprs);
  }

  wavesWithSgprs(count: number): number {
    if (this.subtarget.generation >= 10) return this.maxWaves;
    const tiers = this.subtarget.generation >= 8 ? SGPR_TIERS_FROM_GFX8 : SGPR_TIERS_BEFORE_GFX8;
    return 10 - tiers.filter((most) => count > most).length;
  }

  wavesWithVgprs(count: number): number {
    const waves = Math.floor(this.vgprFile / alignUp(Math.max(count, 1), this.vgprGranule));
    return Math.min(Math.max(waves, 1), this.maxWaves);
  }

  /** The waves that each EU must hold for one work-group of this size to run at all. */
  wavesForGroup(size: number): number {
    return Math.ceil(this.groupWaves(size) / this.eusPerCu);
  }

  /** The most waves on an EU for work-groups within `sizes` that each take `ldsBytes`. */
  wavesWithGroups(sizes: Range, ldsBytes: number): number {
    const slots = this.maxWaves * this.eusPerCu;
    const groups = (waves: number): number => this.mostGroups(waves, ldsBytes);
    const [small, large] = sizes.map((size) => this.groupWaves(size));
    let perCu = large * groups(large);
    if (small * groups(small) > perCu) {
      // As many groups as of the smallest size may still fit when each is a few waves larger.
      perCu = groups(small) * Math.min(Math.floor(slots / groups(small)), large);
    }
    return Math.min(Math.max(Math.ceil(perCu / this.eusPerCu), 1), this.maxWaves);
  }

  /**
   * The most waves on an EU when whole work-groups of this size run, and the registers leave room for `room`. Unlike
   * LLVM, it counts the LDS in the blocks in which the hardware gives it out.
   */
  wavesLaunched(size: number, ldsBytes: number, room: number): number {
    const waves = this.groupWaves(size);
    const groups = Math.min(
      this.mostGroups(waves, this.ldsTaken(ldsBytes)),
      Math.floor((room * this.eusPerCu) / waves),
    );
    return Math.max(Math.ceil((groups * waves) / this.eusPerCu), 1);
  }

  ldsTaken(bytes: number): number {
    return alignUp(bytes, LDS_GRANULES[this.subtarget.ldsBytes] ?? 1);
  }

  /** The most work-groups of so many waves on a compute unit. One of a single wave needs no barrier. */
  private mostGroups(waves: number, ldsBytes: number): number {
    const scale = this.pairsCus ? 2 : 1;
    const inSlots = Math.floor((this.maxWaves * this.eusPerCu) / waves);
    const inLds = Math.floor((this.subtarget.ldsBytes * scale) / Math.max(ldsBytes, 1));
    return Math.min(inSlots, waves === 1 ? inSlots : BARRIERS * scale, inLds);
  }

  private groupWaves(size: number): number {
    return Math.ceil(size / this.subtarget.waveSize);
  }

  private sgprShare(waves: number): number {
    const forTraps = this.subtarget.features.has("trap-handler") ? TRAP_HANDLER_SGPRS : 0;
    return alignDown(Math.max(Math.floor(this.sgprFile / waves) - forTraps, 0), this.sgprGranule);
  }

  private vgprShare(waves: number): number {
    return alignDown(this.vgprFile / waves, this.vgprGranule);
  }
}
