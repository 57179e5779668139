import { type IrFunction, type Launch, type MachineFunction, MirModule, type Target } from "@ssara/mir-ir";
import type { BudgetReport, FunctionReport } from "@ssara/report";
import { isTargetSource, type PipelineOptions } from "../options.js";
import { resolveTarget } from "../targets.js";
import { BUDGET_ATTRIBUTES, GROUP_SIZE, Spelling, WAVES, type Wording } from "./spelling.js";

/** Each budget costs a whole compilation, so only those near the present one are tried. */
const MOST_SMALLER = 2;
const MOST_LARGER = 4;
/** A row whose cycles differ from an earlier one's by less than this share tells nothing new. */
const SAME_CYCLES = 0.01;
/** The sizes of work-group to try in place of HIP's default. */
const SMALLER_GROUPS = [512, 256];

/** New values for some of a function's attributes. Those without a value are removed. */
export type Amendment = ReadonlyMap<string, string | undefined>;

/** Asks for one amendment after another, is told what each gives unless it fails, and returns the table. */
export type BudgetSearch = Generator<Amendment, BudgetReport[], BudgetReport | undefined>;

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

export function amendedCopy(fn: MachineFunction, amendment: Amendment): MachineFunction {
  const { module, name } = fn;
  const declared = module?.irFunction(name);
  const copy = fn.clone();
  if (!module || !declared) return copy;
  const entries = [...new Map([...declared.attributes, ...amendment])];
  const attributes = new Map(entries.filter((entry): entry is [string, string] => entry[1] !== undefined));
  copy.module = new Amended(module, name, { ...declared, attributes });
  return copy;
}

/** Whether a function's author can ask for other budgets. One target object serves no copies of its function. */
export function hasBudgets(fn: MachineFunction, { target }: PipelineOptions): boolean {
  return fn.module?.irFunction(fn.name)?.callingConvention === "amdgpu_kernel" && !(target && "banks" in target);
}

export function limitsOf({ target }: PipelineOptions): Readonly<Record<string, number>> | undefined {
  return isTargetSource(target) ? undefined : target?.limits;
}

/** What an attribute asks for takes the place of the limits. */
export function withoutLimits({ target }: PipelineOptions): PipelineOptions["target"] {
  return isTargetSource(target) ? target : { ...target, limits: {} };
}

/**
 * Chooses the other budgets that an AMDGPU kernel could ask for: none at all, the next higher occupancies that can be
 * launched, and lower ones until nothing spills.
 *
 * @param fn The kernel before allocation.
 */
export function* searchBudgets(fn: MachineFunction, present: FunctionReport, options: PipelineOptions): BudgetSearch {
  const spelling = new Spelling(fn, present, limitsOf(options));
  const asking = (waves: number, isExact = false): Amendment =>
    new Map(BUDGET_ATTRIBUTES.map((key) => [key, key === WAVES ? spelling.valueFor(waves, isExact) : undefined]));
  const targetAt = (waves: number): Target => resolveTarget(amendedCopy(fn, asking(waves)), withoutLimits(options));
  const launchAt = (waves: number): Launch | undefined => targetAt(waves).occupancy?.launch;
  const now = budgetOf(present);
  const rows = [now];
  const { dynamicLds, floor, ceiling } = present.launch ?? {};
  const mostWaves = dynamicLds === "unknown" ? now.waves : ceiling?.cause === "calls" ? ceiling.waves : Infinity;
  function* attempt(
    amendment: Amendment,
    wording: Wording,
  ): Generator<Amendment, BudgetReport | undefined, BudgetReport | undefined> {
    const found = yield amendment;
    const isNew = found && !rows.some((row) => isSame(row, found));
    if (isNew && found.waves <= Math.max(now.waves, mostWaves)) rows.push({ ...found, ...wording });
    return found;
  }

  const unlimited = spelling.isLimited ? yield* attempt(new Map(), spelling.unlimited) : now;
  const unhinted = spelling.isHinted ? yield* attempt(asking(0), spelling.forWaves(0)) : unlimited;
  // A request that LLVM ignores, or that gives the budget of another, does not have the waves that it asks for.
  const tiers = launchAt(0)?.tiers.filter((waves) => launchAt(waves)?.floor.waves === waves) ?? [];
  const stated = spelling.isLimited || floor?.cause === "choice" ? undefined : floor?.waves;
  // A hint may also hold the waves down, and then the search starts from those that it hides.
  const start = unhinted && unhinted.waves > now.waves ? unhinted : now;
  for (const waves of tiers.filter((each) => each > start.waves && each <= mostWaves).slice(0, MOST_SMALLER))
    yield* attempt(asking(waves), spelling.forWaves(waves));
  // Below the waves that it gets unasked there is no more room, unless ssara chose to do with less.
  const free = targetAt(0);
  const isChosen = free.banks.some(
    (bank) => bank.masked && (unhinted?.limits[bank.name] ?? 0) < free.budget(bank).limit,
  );
  let roomiest = start;
  for (const waves of tiers
    .filter((each) => each <= start.waves && each !== stated)
    .slice(-MOST_LARGER)
    .reverse()) {
    // Asked for at least so many, ssara would choose more again.
    const isExact = waves < (unhinted?.waves ?? 0);
    if (roomiest.spills === 0 || (isExact && !isChosen)) break;
    roomiest = (yield* attempt(asking(waves, isExact), spelling.forWaves(waves, isExact))) ?? roomiest;
  }
  for (const threads of spelling.hasDefaultGroup ? SMALLER_GROUPS : []) {
    if (roomiest.spills === 0) break;
    const amendment = new Map([...asking(0), [GROUP_SIZE, `1,${threads}`]]);
    roomiest = (yield* attempt(amendment, spelling.forGroup(threads))) ?? roomiest;
  }
  return rows.length > 1 ? rows.sort((a, b) => a.waves - b.waves || a.spills - b.spills) : [];
}

function isSame(a: BudgetReport, b: BudgetReport): boolean {
  return (
    a.waves === b.waves &&
    a.memorySpills > 0 === b.memorySpills > 0 &&
    Math.abs(a.cycles - b.cycles) <= SAME_CYCLES * a.cycles
  );
}

/** A function's own figures, as a row of the table. */
export function budgetOf({ banks, waves = 1, totals, memorySpills, scratch, cycles }: FunctionReport): BudgetReport {
  const limits = Object.fromEntries(banks.map(({ name, limit }) => [name, limit]));
  const spills = totals.reduce((sum, { kind, count }) => sum + (kind === "spill" ? count : 0), 0);
  const used = Object.fromEntries(banks.map((bank) => [bank.name, bank.used]));
  return { limits, used, waves, spills, memorySpills, scratch, cycles: cycles.total };
}
