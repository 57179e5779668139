/**
 * Spilling by next use, after Braun and Hack, "Register Spilling and Live-Range Splitting for SSA-Form Programs".
 *
 * For each bank, a walk in reverse postorder keeps the set of values in registers. Where a step needs more than there
 * are, the values that are used furthest away leave. Edges get the reloads that make their two ends agree, and only
 * then are stores placed. The code changes once, when all banks have decided.
 *
 *     %0:64 = A                 %0:64 = A
 *     %1 = B                    SPILL %0.sub1
 *     USE %1, %0.sub0     =>    %1 = B
 *     USE %0.sub1               USE %1, %0.sub0
 *                               %2 = RELOAD
 *                               USE %2
 *
 * It departs from the paper in five ways: each lane is a value of its own; distances are weighed against the cost
 * of the eviction; block frequency decides what loops and joins start with; a reload is recomputed where it can be; and
 * nothing is placed where it would miss sleeping threads. The function must be in SSA form, and stays so.
 */
import {
  type Analysis,
  type Bank,
  type Block,
  type Capacity,
  type DemandModel,
  demandModel,
  type FunctionContext,
  heldPass,
  MirError,
  type NextUseDistances,
  OperandFlag,
  type Pass,
  prologueBlock,
  type Recomputation,
  type SsaRepair,
  VirtualOperand,
} from "@ssara/mir-ir/internal";
import { localizeAliases } from "./aliases.js";
import { type Saves, savesOf } from "./calls.js";
import { spillCrowded } from "./crowded.js";
import { decide } from "./decide.js";
import { separateBackEdges } from "./edges.js";
import { Edits } from "./edits.js";
import type { EvictionPolicy } from "./eviction.js";
import { foldSurplusTies } from "./folds.js";
import { jobFor, roundFor } from "./job.js";
import { rewrite } from "./rewrite.js";
import { isolateTangledWebs } from "./webs.js";

/** What {@link spillPass} needs. */
export interface SpillOptions {
  /** Gives the distances to next uses. */
  readonly nextUse: Analysis<NextUseDistances>;
  /** Restores SSA form after the reloads. */
  readonly repairSsa: SsaRepair;
  /** Tells what can be recomputed in place of a reload. Without it, nothing is. */
  readonly recomputation?: Analysis<Recomputation>;
  /** Chooses what to evict. By default, {@link furthestForCost}. */
  readonly evictionPolicy?: EvictionPolicy;
}

/**
 * The pass `spill`: makes a function in SSA form fit every bank's budget at every instruction.
 *
 * @throws `MirError` that names the package to install, if `nextUse` or `repairSsa` is missing.
 */
export function spillPass(options: SpillOptions): Pass {
  const missing = [
    ...(typeof options?.nextUse?.compute === "function" ? [] : ["nextUse: install @ssara/next-use"]),
    ...(typeof options?.repairSsa === "function" ? [] : ["repairSsa: install @ssara/ssa-updater"]),
  ];
  if (missing.length > 0)
    throw new MirError(missing.map((part) => `spillPass needs the option ${part}, which exports it`).join("\n"));
  return heldPass("spill", (context) => {
    spillCrowded(context);
    const { fn, target } = context;
    const model = context.get(demandModel);
    const banks = target.banks.filter((bank) => model.hasValuesIn(bank) && target.budget(bank).calleeSaved?.length);
    const prologue = banks.length > 0 ? context.get(prologueBlock) : fn.blocks[0];
    const saves = new Map(banks.map((bank) => [bank, savesOf(context, model, bank, prologue)]));
    // Spills may take registers from a later bank, which then no longer fits.
    for (let left = target.banks.length; left > 0 && spillBanks(context, options, prologue, saves); left--)
      saves.clear();
  });
}

/** Returns whether any bank did not fit. */
function spillBanks(
  context: FunctionContext,
  options: SpillOptions,
  prologue: Block,
  saves: ReadonlyMap<Bank, Saves>,
): boolean {
  const { target } = context;
  let model = context.get(demandModel);
  const capacityOf = (bank: Bank): Capacity =>
    model.capacity(
      bank,
      target.budget(bank).units.filter((unit) => !saves.get(bank)?.spared.includes(unit)),
    );
  const banks = target.banks.filter((bank) => {
    const capacity = model.hasValuesIn(bank) ? capacityOf(bank) : undefined;
    return capacity && model.peaks(capacity).some((peak) => peak > capacity.size);
  });
  const entering = new Set([...saves.values()].flatMap((each) => each.entering));
  const edits = new Edits(context);
  if (banks.length > 0) {
    model = prepare(context, banks);
    const round = roundFor(context, model, options, prologue);
    for (const bank of banks) {
      const job = jobFor(round, capacityOf(bank));
      const decisions = decide(job);
      rewrite(job, decisions, edits);
      const { lanes } = model;
      for (const register of saves.get(bank)?.entering ?? [])
        if (!decisions.residentAtTop[prologue.index].includes(lanes.baseOf(register))) entering.delete(register);
    }
  }
  for (const register of entering) {
    const copy = target.copy(new VirtualOperand(register, OperandFlag.Def), new VirtualOperand(register));
    edits.addFirst({ block: prologue, position: prologue.firstNonPhi() }, copy);
    edits.redefined.add(register);
  }
  edits.apply(options.repairSsa);
  return banks.length > 0;
}

/** Brings the code into the form that the walk needs for these banks. */
function prepare(context: FunctionContext, banks: readonly Bank[]): DemandModel {
  let model = context.get(demandModel);
  const update = (isOutdated: boolean): void => {
    if (!isOutdated) return;
    context.invalidate();
    model = context.get(demandModel);
  };
  for (const bank of banks) update(foldSurplusTies(context, model, bank));
  update(separateBackEdges(context));
  for (const bank of banks) update(isolateTangledWebs(context, model, bank));
  update(separateBackEdges(context));
  // No edge may be split from here on, or a PHI's tuple would be built ahead of the reloads for it.
  const { codeVersion } = context.fn;
  update(localizeAliases(context, model, banks));
  if (context.fn.codeVersion !== codeVersion) context.invalidate();
  return model;
}
