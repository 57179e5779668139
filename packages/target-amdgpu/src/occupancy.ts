import type { Bank, Launch, Occupancy, TargetOptions, WaveBound } from "@ssara/mir-ir";
import { isEntry, isKernel } from "./calling-convention.js";
import { alignUp, INIT_BUG_SGPRS } from "./hardware.js";
import { AGPR_OFFSET_GRANULE, type Limits } from "./limits.js";
import type { Machine } from "./machine.js";
import { AGPR, SGPR, VGPR } from "./register-files.js";

/**
 * The waves per EU that run. SGPRs are counted by number, as the highest in use plus one. VCC is taken to be in use,
 * and is added here with the other special registers.
 */
export class WaveCount implements Occupancy {
  private readonly staticLds: number;
  /** The most waves that llc believes the work-groups to allow. */
  private readonly compilerCeiling: number;
  /** By the waves that the registers allow, those that run. */
  private readonly launched: readonly number[];
  private readonly specialSgprs: number;
  private readonly inputSgprs: number;
  private readonly inputVgprs: number;
  private described: Launch | undefined = undefined;

  constructor(
    private readonly machine: Machine,
    private readonly limits: Limits,
    private readonly options: TargetOptions,
    needsFlatScratch: boolean,
  ) {
    const { fn, subtarget, info } = machine;
    const { features, mayUseXnack } = subtarget;
    const { hardware, groupSizes } = limits;
    this.staticLds = info.number("ldsSize");
    this.compilerCeiling = hardware.wavesWithGroups(groupSizes, this.staticLds);
    const lds = this.staticLds + limits.statedLds;
    this.launched = Array.from({ length: hardware.maxWaves + 1 }, (_, room) => limits.launched(room, lds));
    // The budget always leaves room for FLAT_SCRATCH, but it counts only where something uses it.
    const hasFlatStack = features.has("enable-flat-scratch") && fn.stack.length > 0;
    const countsFlatScratch = needsFlatScratch || hasFlatStack || features.has("architected-flat-scratch");
    this.specialSgprs = countsFlatScratch ? limits.specialSgprs : mayUseXnack ? 4 : 2;
    this.inputSgprs = isEntry(subtarget) ? info.number("numWaveDispatchSGPRs") : 0;
    this.inputVgprs = isEntry(subtarget) ? info.number("numWaveDispatchVGPRs") : 0;
  }

  waves(registers: readonly number[]): number {
    return this.launched[Math.min(this.scalarRoom(registers), this.vectorRoom(registers))];
  }

  registersFor({ index }: Bank, wanted: number, registers: readonly number[]): number {
    const { sgprs, vgprs, agprs } = this.limits;
    const trial = [...registers];
    return largest([sgprs, vgprs, agprs][index].count, (count) => {
      trial[index] = count;
      return this.waves(trial) >= wanted;
    });
  }

  get launch(): Launch {
    const { limits, staticLds } = this;
    this.described ??= {
      groupSize: limits.groupSize,
      staticLds,
      dynamicLds: limits.dynamicLds ?? 0,
      takesScratchForWaves: isKernel(this.machine.subtarget) && this.options.scratchForWaves !== false,
      tiers: this.tiers(),
      ldsFor: (waves) =>
        largest(this.machine.subtarget.ldsBytes, (bytes) => limits.launched(limits.hardware.maxWaves, bytes) >= waves),
      ceiling: this.boundAt([]),
      floor: this.floor(),
      boundAt: (registers) => this.boundAt(registers),
      compilerWaves: (registers) =>
        Math.min(this.compilerCeiling, this.scalarRoom(registers), this.vectorRoom(registers)),
    };
    return this.described;
  }

  private tiers(): number[] {
    const { hardware, groupSizes } = this.limits;
    const tiers = new Set<number>();
    for (let room = hardware.wavesForGroup(groupSizes[1]); room <= hardware.maxWaves; room++) {
      tiers.add(Math.min(this.launched[hardware.wavesWithVgprs(hardware.mostVgprs(room))], this.waves([])));
    }
    return [...tiers];
  }

  private boundAt(registers: readonly number[]): WaveBound {
    const { limits, launched } = this;
    const { maxWaves } = limits.hardware;
    const waves = this.waves(registers);
    if (waves < this.waves([])) {
      const index = launched[this.vectorRoom(registers)] > waves ? SGPR : VGPR;
      const count = index === SGPR ? registers[SGPR] : this.together(registers[VGPR] ?? 0, registers[AGPR] ?? 0);
      const reason = `${count} ${index === SGPR ? "SGPRs" : "vector registers"}`;
      return { waves, cause: "registers", bank: this.machine.files.banks[index], reason };
    }
    if (waves < launched[maxWaves] && limits.waves[1] < this.compilerCeiling)
      return { waves, cause: "attribute", reason: limits.wavesReason };
    const lds = this.staticLds + limits.statedLds;
    if (waves < limits.launched(maxWaves, 0))
      return { waves, cause: "lds", reason: `${lds} bytes of LDS for each work-group` };
    if (waves < maxWaves && waves === launched[maxWaves])
      return { waves, cause: "work-group", reason: `work-groups of ${limits.groupSizes[1]}` };
    return { waves, cause: "processor", reason: `the most that ${this.machine.subtarget.cpu} runs` };
  }

  private floor(): WaveBound {
    const { limits } = this;
    const requested = this.options.limits ?? {};
    const own = [0, limits.vgprs.count, limits.agprs.count];
    const lowered = this.machine.files.banks.map(({ name, index }) =>
      Math.min(own[index], requested[name] ?? Infinity),
    );
    const waves = this.waves(lowered);
    if (waves > this.waves(own)) return { waves, cause: "option", reason: "the requested limit" };
    return { waves, cause: limits.vectorCause, reason: limits.vectorRegisters.reason };
  }

  /** A function that wants few waves gets them by declaring more registers than it uses. */
  private scalarRoom(registers: readonly number[]): number {
    const { hardware, sgprs, waves } = this.limits;
    if (this.machine.subtarget.features.has("sgpr-init-bug")) return hardware.wavesWithSgprs(INIT_BUG_SGPRS);
    const used = Math.max(Math.min(registers[SGPR] ?? 0, sgprs.count), this.inputSgprs) + this.specialSgprs;
    return hardware.wavesWithSgprs(Math.max(used, hardware.leastSgprs(waves[1])));
  }

  private vectorRoom(registers: readonly number[]): number {
    const { hardware, waves } = this.limits;
    const agprs = registers[AGPR] ?? 0;
    const used = this.together(registers[VGPR] ?? 0, agprs);
    // For a shader with inputs in VGPRs, LLVM 22 adds the AGPRs a second time.
    const declared = this.inputVgprs > 0 ? this.together(Math.max(used, this.inputVgprs), agprs) : used;
    return hardware.wavesWithVgprs(Math.max(declared, hardware.leastVgprs(waves[1])));
  }

  private together(vgprs: number, agprs: number): number {
    const isShared = this.machine.subtarget.sharesVectorFile && agprs > 0;
    return isShared ? alignUp(vgprs, AGPR_OFFSET_GRANULE) + agprs : Math.max(vgprs, agprs);
  }
}

/** The highest number up to `most` that passes a test which all lower ones pass too. 0 if none does. */
function largest(most: number, passes: (count: number) => boolean): number {
  let allowed = 0;
  for (let tooMany = most + 1; tooMany - allowed > 1; ) {
    const middle = (allowed + tooMany) >>> 1;
    if (passes(middle)) allowed = middle;
    else tooMany = middle;
  }
  return allowed;
}
