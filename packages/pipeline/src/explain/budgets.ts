import {
  FunctionError,
  type IrFunction,
  type MachineFunction,
  MirModule,
  parseMir,
  printFunction,
  type Target,
} from "@ssara/mir-ir";
import type { BudgetReport, FunctionReport } from "@ssara/report";
import { isTargetSource, type PipelineOptions } from "../options.js";
import { resolveTarget } from "../targets.js";

const WAVES = "amdgpu-waves-per-eu";
/** The attributes that a request for waves takes the place of. */
const REPLACED = ["amdgpu-num-vgpr", "amdgpu-num-sgpr"];
/** No AMD processor runs more waves on a SIMD. */
const MOST_WAVES = 20;
/** Each budget costs a whole allocation, so only those near the present one are tried. */
const MOST_SMALLER = 2;
const MOST_LARGER = 4;

/** Allocates a function under the given options. */
export type Trial = (fn: MachineFunction, target: PipelineOptions["target"]) => BudgetReport;

/** A module in which a function has other attributes. */
class Amended extends MirModule {
  constructor(
    private readonly original: MirModule,
    private readonly name: string,
    private readonly amended: IrFunction,
  ) {
    super(original.ir);
  }

  override get triple(): string | undefined {
    return this.original.triple;
  }

  override irFunction(name: string): IrFunction | undefined {
    return name === this.name ? this.amended : this.original.irFunction(name);
  }
}

/** Keeps a copy of an AMDGPU kernel as it is now, to allocate it later under the other budgets that it could ask for. */
export function budgetTrials(
  fn: MachineFunction,
  chosen: PipelineOptions["target"],
): ((present: FunctionReport, trial: Trial) => BudgetReport[]) | undefined {
  const { module, name } = fn;
  const declared = module?.irFunction(name);
  if (!module || declared?.callingConvention !== "amdgpu_kernel") return undefined;
  // One target object serves one function, and none of its copies.
  if (chosen && "banks" in chosen) return undefined;
  const text = printFunction(fn);
  const target = isTargetSource(chosen) ? chosen : { ...chosen, limits: {} };

  return (present, trial) => {
    const language = languageOf(present);
    const requestFor = (waves: number): string => (language === "triton" ? `${waves},${waves}` : `${waves}`);
    const asking = (waves: number, copy: MachineFunction): MachineFunction => {
      const attributes = new Map([...declared.attributes].filter(([key]) => !REPLACED.includes(key)));
      copy.module = new Amended(module, name, { ...declared, attributes: attributes.set(WAVES, requestFor(waves)) });
      return copy;
    };
    const freshCopy = (): MachineFunction => parseMir(text).functions[0];
    const now = budgetOf(present);
    const tryAt = (waves: number): BudgetReport[] => {
      const attribute = {
        triton: `waves_per_eu=${waves}`,
        c: `__attribute__((amdgpu_waves_per_eu(${waves})))`,
        ir: `"${WAVES}"="${waves}"`,
      }[language];
      try {
        return [{ ...trial(asking(waves, freshCopy()), target), attribute }];
      } catch (error) {
        // One instruction alone may need more than a small budget.
        if (error instanceof FunctionError) return [];
        throw error;
      }
    };

    const probe = freshCopy();
    const tiers = Array.from({ length: MOST_WAVES }, (_, at) => at + 1).filter((waves) => {
      const machine = resolveTarget(asking(waves, probe), target);
      const isPresent = machine.banks.every((bank) => machine.budget(bank).limit === (now.limits[bank.name] ?? 0));
      return !isPresent && wavesAtFullBudget(machine) === waves;
    });
    const rows = [
      now,
      ...tiers
        .filter((waves) => waves > now.waves)
        .slice(0, MOST_SMALLER)
        .flatMap(tryAt),
    ];
    for (const waves of tiers
      .filter((each) => each <= now.waves)
      .slice(-MOST_LARGER)
      .reverse()) {
      if (rows[0].spills === 0) break;
      rows.unshift(...tryAt(waves));
    }
    return rows.length > 1 ? rows : [];
  };
}

/** A function's own figures, as a row of the table. */
export function budgetOf({ banks, waves = 1, totals, memorySpills, cycles }: FunctionReport): BudgetReport {
  const limits = Object.fromEntries(banks.map(({ name, limit }) => [name, limit]));
  const spills = totals.reduce((sum, { kind, count }) => sum + (kind === "spill" ? count : 0), 0);
  return { limits, waves, spills, memorySpills, cycles: cycles.total };
}

/** A request that LLVM ignores, or that gives the budget of another, does not have the waves that it asks for. */
function wavesAtFullBudget(target: Target): number | undefined {
  return target.occupancy?.waves(target.banks.map((bank) => (bank.masked ? target.budget(bank).limit : 0)));
}

function languageOf({ banks }: FunctionReport): "triton" | "c" | "ir" {
  const { source, calledFrom = source } = banks[0].peakAt;
  return calledFrom === undefined ? "ir" : /\.py:/.test(calledFrom) ? "triton" : "c";
}
