import type { Bank, Occupancy } from "@ssara/mir-ir";
import { initializesFlatScratch } from "./calling-convention.js";
import { alignUp, INIT_BUG_SGPRS } from "./hardware.js";
import { AGPR_OFFSET_GRANULE, type Limits } from "./limits.js";
import { AGPR, SGPR, VGPR } from "./register-files.js";
import type { Subtarget } from "./subtarget.js";

/**
 * The waves per EU, as llc reports them. SGPRs are counted by number, as the highest in use plus one. VCC is taken to
 * be in use, and is added here with the other special registers.
 */
export function occupancyOf(subtarget: Subtarget, limits: Limits, ldsBytes: number): Occupancy {
  const { hardware } = limits;
  const { generation, features, mayUseXnack, sharesVectorFile } = subtarget;
  const usesFlatScratch = initializesFlatScratch(subtarget) || features.has("architected-flat-scratch");
  const specialSgprs = usesFlatScratch ? (generation >= 8 ? 6 : 4) : mayUseXnack ? 4 : 2;
  const ceiling = hardware.wavesWithGroups(limits.groupSizes, ldsBytes);
  // A function that wants few waves gets them by declaring more registers than it uses.
  const leastSgprs = hardware.leastSgprs(limits.waves[1]);
  const leastVgprs = hardware.leastVgprs(limits.waves[1]);
  const bounds = [limits.sgprs.count, limits.vgprs.count, limits.agprs.count];

  const waves = (registers: readonly number[]): number => {
    const numbered = Math.min(registers[SGPR] ?? 0, bounds[SGPR]);
    const sgprs = features.has("sgpr-init-bug") ? INIT_BUG_SGPRS : Math.max(numbered + specialSgprs, leastSgprs);
    const vgprs = registers[VGPR] ?? 0;
    const agprs = registers[AGPR] ?? 0;
    const vector = sharesVectorFile && agprs > 0 ? alignUp(vgprs, AGPR_OFFSET_GRANULE) + agprs : Math.max(vgprs, agprs);
    return Math.min(ceiling, hardware.wavesWithSgprs(sgprs), hardware.wavesWithVgprs(Math.max(vector, leastVgprs)));
  };

  const registersFor = ({ index }: Bank, wanted: number, registers: readonly number[]): number => {
    const trial = [...registers];
    let allowed = 0;
    for (let tooMany = bounds[index] + 1; tooMany - allowed > 1; ) {
      trial[index] = (allowed + tooMany) >>> 1;
      if (waves(trial) >= wanted) allowed = trial[index];
      else tooMany = trial[index];
    }
    return allowed;
  };
  return { waves, registersFor };
}
