import { FunctionError, type MachineFunction, type TargetOptions, type WaveBound } from "@ssara/mir-ir";
import { initializesFlatScratch, isKernel, isShaderStage } from "./calling-convention.js";
import { dynamicLdsOf } from "./dynamic-lds.js";
import { alignUp, Hardware, INIT_BUG_SGPRS, type Range } from "./hardware.js";
import { AGPR_COUNT } from "./register-files.js";
import type { Subtarget } from "./subtarget.js";

const LARGEST_GROUP = 1024;
/** The largest work-group that clang allows an OpenCL kernel which states none. */
const OPENCL_GROUP = 256;
export const WAVES_PER_EU = "amdgpu-waves-per-eu";
/** In a shared file, the AGPRs start at a multiple of this. */
export const AGPR_OFFSET_GRANULE = 4;

/** A number of registers, and why it is that number. */
export interface Limit {
  readonly count: number;
  /** What an attribute asked for, if LLVM raises that. */
  readonly wished?: number;
  readonly reason: string;
}

function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** The bounds that LLVM derives from a function's attributes. */
export class Limits {
  readonly hardware: Hardware;
  readonly groupSizes: Range;
  /** The waves per EU that registers must allow, and the most that are wanted. */
  readonly waves: Range;
  readonly wavesReason: string;
  /** The bytes of LDS that the launch asks for. Undefined if nothing hints at any. */
  readonly dynamicLds: number | "unknown" | undefined;
  /** The same, or 0 where they are not stated. */
  readonly statedLds: number;
  /** The threads that a work-group is taken to have: the most that the function allows, unless that is only a default. */
  readonly groupSize: number | undefined;
  /** The attributes that LLVM must be given, for it to reserve no register that these limits leave. */
  readonly amendedAttributes: Map<string, string> = new Map();
  /** How many SGPRs past the numbered ones go to VCC, XNACK_MASK and FLAT_SCRATCH. */
  readonly specialSgprs: number;
  /** The numbered SGPRs. */
  readonly sgprs: Limit;
  readonly vgprs: Limit;
  readonly agprs: Limit;
  /** VGPRs and AGPRs together where they share a file, else each. */
  readonly vectorRegisters: Limit;

  constructor(
    private readonly fn: MachineFunction,
    private readonly subtarget: Subtarget,
    preloadedSgprs: number,
    options: TargetOptions,
  ) {
    this.hardware = new Hardware(subtarget, this.integers("amdgpu-dynamic-vgpr-block-size")[0] ?? 0);
    const usualSizes: Range = [1, isShaderStage(subtarget) ? subtarget.waveSize : LARGEST_GROUP];
    const [least = 0, most = 0] = this.integers("amdgpu-flat-work-group-size");
    this.groupSizes = least >= 1 && least <= most && most <= LARGEST_GROUP ? [least, most] : usualSizes;
    [this.waves, this.wavesReason] = this.findWaves(this.groupSizes === usualSizes);
    this.dynamicLds = dynamicLdsOf(fn, subtarget, options);
    this.statedLds = typeof this.dynamicLds === "number" ? this.dynamicLds : 0;
    const [smallest, largest] = this.groupSizes;
    const isDefault = largest === LARGEST_GROUP || (largest === OPENCL_GROUP && typeof this.dynamicLds !== "number");
    this.groupSize = isKernel(subtarget) && (smallest > 1 || !isDefault) ? largest : undefined;
    this.specialSgprs = this.countSpecialSgprs();
    // LLVM has already taken its special SGPRs from the top of the hinted budget.
    this.sgprs = this.findSgprs(preloadedSgprs);
    this.vectorRegisters = this.findVectorRegisters(...this.reachableHint());
    [this.vgprs, this.agprs] = this.splitVectorRegisters(this.vectorRegisters);
  }

  /** What sets {@link Limits.vectorRegisters}. */
  get vectorCause(): WaveBound["cause"] {
    const { hardware, vectorRegisters, groupSizes } = this;
    if (vectorRegisters.count === hardware.mostVgprs(1)) return "processor";
    return vectorRegisters.count < hardware.mostVgprs(hardware.wavesForGroup(groupSizes[1]))
      ? "attribute"
      : "work-group";
  }

  /** The waves per EU that run if the registers leave room for so many, and each work-group takes this much LDS. */
  launched(room: number, ldsBytes: number): number {
    const { hardware, groupSize, groupSizes } = this;
    if (groupSize !== undefined) return hardware.wavesLaunched(groupSize, ldsBytes, room);
    return Math.min(room, hardware.wavesWithGroups(groupSizes, hardware.ldsTaken(ldsBytes)));
  }

  /**
   * The fewest waves, lowered to what the launch reaches, with the reason. A hint is the author's word, so it gives way
   * only where the launch is certain: the size of the work-group is exact, or the dynamic LDS is stated.
   */
  private reachableHint(): [number, string] {
    const { hardware, groupSizes, waves, wavesReason } = this;
    const isCertain = groupSizes[0] === groupSizes[1] || typeof this.dynamicLds === "number";
    const [least, most = hardware.maxWaves] = this.integers(WAVES_PER_EU);
    if (!isKernel(this.subtarget) || !isCertain || least !== waves[0]) return [waves[0], wavesReason];
    const ldsBytes = (this.integers("amdgpu-lds-size")[0] ?? 0) + this.statedLds;
    const reached = Math.max(this.launched(least, ldsBytes), hardware.wavesForGroup(groupSizes[1]));
    if (reached >= least) return [least, wavesReason];
    this.amendedAttributes.set(WAVES_PER_EU, `${reached},${most}`);
    const cause = this.launched(least, 0) > reached ? `${ldsBytes} bytes of LDS` : `work-groups of ${groupSizes[1]}`;
    return [reached, `${wavesReason} is lowered to the ${plural(reached, "wave")} per EU that ${cause} allow`];
  }

  /** The one or two integers of an attribute. Empty if the function does not have it. */
  private integers(attribute: string): number[] {
    const text = this.subtarget.attributes.get(attribute);
    if (text === undefined) return [];
    const parts = text.replace(/,\s*$/, "").split(",");
    if (parts.length > 2 || !parts.every((part) => /^\s*(\d+|0x[\da-f]+)\s*$/i.test(part))) {
      throw new FunctionError(this.fn, `cannot read ${this.quote(attribute)} as one or two integers`);
    }
    return parts.map(Number);
  }

  private quote(attribute: string): string {
    return `"${attribute}"="${this.subtarget.attributes.get(attribute)}"`;
  }

  private findWaves(hasUsualSizes: boolean): [Range, string] {
    const { hardware, groupSizes } = this;
    const ldsBytes = this.integers("amdgpu-lds-size")[0] ?? 0;
    const most = hardware.wavesWithGroups(groupSizes, ldsBytes);
    const least = Math.min(hardware.wavesForGroup(groupSizes[1]), most);
    const size = hasUsualSizes ? "the default" : this.quote("amdgpu-flat-work-group-size");
    const group = `a work-group of ${groupSizes[1]} (${size})`;
    const usual =
      least > 1 ? `${group} needs ${least} waves per EU` : `all that a wave can have on ${this.subtarget.cpu}`;

    const [wantedLeast, wantedMost = hardware.maxWaves] = this.integers(WAVES_PER_EU);
    if (wantedLeast === undefined) return [[least, most], usual];
    const attribute = this.quote(WAVES_PER_EU);
    const ignored = (why: string): [Range, string] => [[least, most], `${usual}; ${attribute} is ignored, as ${why}`];
    if (wantedLeast > hardware.maxWaves || wantedMost > hardware.maxWaves) {
      return ignored(`${this.subtarget.cpu} runs at most ${hardware.maxWaves}`);
    }
    if (wantedLeast > wantedMost) return ignored("its minimum is above its maximum");
    if (wantedLeast < least) return ignored(`its minimum is below ${least}`);
    if (wantedLeast > most) {
      return ignored(`${ldsBytes ? `${ldsBytes} bytes of LDS allow` : "the work-group size allows"} only ${most}`);
    }
    return [[wantedLeast, Math.min(wantedMost, most)], attribute];
  }

  private countSpecialSgprs(): number {
    const { generation, features, mayUseXnack } = this.subtarget;
    if (generation >= 10) return 2;
    if (generation >= 7 && (initializesFlatScratch(this.subtarget) || features.has("architected-flat-scratch"))) {
      return generation >= 8 ? 6 : 4;
    }
    return mayUseXnack ? 4 : 2;
  }

  private findSgprs(preloaded: number): Limit {
    const { hardware, waves, specialSgprs } = this;
    const most = hardware.mostSgprs(waves[0]);
    const isWholeFile = most === hardware.mostSgprs(1);
    let total = most;
    let reason = isWholeFile ? `all that a wave can have on ${this.subtarget.cpu}` : this.wavesReason;
    const [wanted] = this.integers("amdgpu-num-sgpr");
    if (wanted) {
      const attribute = this.quote("amdgpu-num-sgpr");
      const raised = wanted === most ? most : Math.max(wanted, preloaded);
      if (wanted <= specialSgprs) reason += `; ${attribute} is ignored, as special registers take ${specialSgprs}`;
      else if (raised > most) reason += `; ${attribute} is ignored, as it asks for more`;
      else if (raised < hardware.leastSgprs(waves[1])) {
        reason += `; ${attribute} is ignored, as it would allow more than ${plural(waves[1], "wave")} per EU`;
      } else {
        total = raised;
        reason = raised > wanted ? `${attribute}, raised to the ${preloaded} that hold inputs` : attribute;
      }
    }
    if (this.subtarget.features.has("sgpr-init-bug")) {
      total = INIT_BUG_SGPRS;
      reason = `fixed on ${this.subtarget.cpu} by its SGPR initialization bug`;
    }
    return { count: Math.min(total - specialSgprs, hardware.mostNumberedSgprs(waves[0])), reason };
  }

  private findVectorRegisters(fewestWaves: number, wavesReason: string): Limit {
    const { hardware, waves } = this;
    const most = hardware.mostVgprs(fewestWaves);
    const least = hardware.leastVgprs(waves[1]);
    const isWholeFile = fewestWaves > 1 && most === hardware.mostVgprs(1);
    const usual = isWholeFile ? `all that a wave can have on ${this.subtarget.cpu}` : wavesReason;
    const [wanted] = this.integers("amdgpu-num-vgpr");
    if (wanted === undefined || wanted === most) return { count: most, reason: usual };
    const isDoubled = this.subtarget.sharesVectorFile;
    const count = isDoubled ? 2 * wanted : wanted;
    const attribute = this.quote("amdgpu-num-vgpr") + (isDoubled ? ", doubled for the file shared with AGPRs," : "");
    if (count > most) return { count: most, reason: `${usual}; ${attribute} is ignored, as it asks for more` };
    if (count >= least) return { count, reason: attribute.replace(/,$/, "") };
    const why = `fewer would allow more than ${plural(waves[1], "wave")} per EU`;
    return { count: least, wished: wanted, reason: `${attribute} is raised to ${least}, as ${why}` };
  }

  private splitVectorRegisters(all: Limit): [vgprs: Limit, agprs: Limit] {
    const { sharesVectorFile, hasAgprs, vgprCount, cpu } = this.subtarget;
    if (!sharesVectorFile) return [all, hasAgprs ? all : { count: 0, reason: `${cpu} has no AGPRs` }];
    const half = Math.floor(all.count / 2);
    const [wantedLeast, wantedMost = Infinity] = this.integers("amdgpu-agpr-alloc");
    const least = wantedLeast === undefined ? half : Math.min(alignUp(wantedLeast, AGPR_OFFSET_GRANULE), AGPR_COUNT);
    const most = wantedLeast === undefined ? half : Math.max(least, wantedMost);
    const vgprs = Math.min(all.count - Math.min(least, all.count), vgprCount);
    const agprs = Math.min(all.count - vgprs, most);
    const cause = wantedLeast === undefined ? `no "amdgpu-agpr-alloc" is given` : this.quote("amdgpu-agpr-alloc");
    const reason = `${all.reason}; ${all.count} are split into ${vgprs} VGPRs and ${agprs} AGPRs, as ${cause}`;
    return [
      { count: vgprs, wished: all.wished, reason: vgprs === all.count ? all.reason : reason },
      { count: agprs, reason },
    ];
  }
}
