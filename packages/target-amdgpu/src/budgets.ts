import { type Bank, type Budget, FunctionError, type MachineFunction } from "@ssara/mir-ir";
import { calleeSavedMask } from "./calling-convention.js";
import type { FunctionInfo } from "./function-info.js";
import type { Limit, Limits } from "./limits.js";
import { AGPR, type RegisterFiles, SGPR, VCC_UNIT, VGPR } from "./register-files.js";
import type { Subtarget } from "./subtarget.js";

/** llc sets aside at most this many VGPRs for the lanes of SGPR spills, and spills those VGPRs if it needs more. */
const MOST_LANE_VGPRS = 10;

/** What the budgets of one function depend on. */
export interface BudgetInputs {
  readonly fn: MachineFunction;
  readonly subtarget: Subtarget;
  readonly files: RegisterFiles;
  readonly info: FunctionInfo;
  readonly limits: Limits;
  /** The user's own limits, by bank name. */
  readonly requested: Readonly<Record<string, number>>;
  readonly namedVgprs: ReadonlySet<number>;
  readonly hasCalls: boolean;
}

/** The reserved units of a function, and what is left to allocate. */
export class Budgets {
  private readonly reserved: Uint8Array;
  private readonly bounds: readonly Limit[];
  /** The units that the function may overwrite without saving them. Undefined if that is all of them. */
  private readonly callerSaved: ReadonlySet<number> | undefined;
  /** By bank, a limit that LLVM does not know of: the user's, or that of the chosen occupancy. */
  private readonly lowered: (Limit | undefined)[];
  private cache: (Budget | undefined)[] = [];
  private cachedLaneVgprs = 0;

  constructor(private readonly inputs: BudgetInputs) {
    const { subtarget, files, info, limits, requested } = inputs;
    this.lowered = files.banks.map(({ name }) =>
      requested[name] === undefined
        ? undefined
        : { count: requested[name], reason: `the requested limit of ${requested[name]}` },
    );
    this.bounds = [limits.sgprs, limits.vgprs, limits.agprs];
    this.reserved = new Uint8Array(files.unitCount).fill(1);
    for (const { index, firstUnit } of files.files) {
      this.reserved.fill(0, firstUnit, files.unitAt(index, this.bounds[index].count));
    }
    for (const name of ["vcc", "scc"]) for (const unit of files.unitsOf(name) ?? []) this.reserved[unit] = 0;
    for (const name of info.reservedRegisters(subtarget.attributes)) this.reserve(name);
    if (this.copiesAgprsThroughVgpr) this.reserve(info.register("vgprForAGPRCopy") ?? `vgpr${limits.vgprs.count - 1}`);
    const mask = calleeSavedMask(subtarget);
    this.callerSaved = mask === undefined ? undefined : new Set(files.clobbersOf(mask));
  }

  isReserved(unit: number): boolean {
    return this.reserved[unit] === 1;
  }

  reserve(name: string): void {
    const units = this.inputs.files.unitsOf(name);
    if (!units) throw new FunctionError(this.inputs.fn, `cannot reserve the unknown register $${name}`);
    for (const unit of units) this.reserved[unit] = 1;
    this.cache = [];
  }

  lower(bank: Bank, limit: Limit): void {
    if (limit.count > this.of(bank).limit) return;
    this.lowered[bank.index] = limit;
    this.cache = [];
  }

  /** Told of spilled VGPRs, llc moves them to any AGPR that the attributes allow. The flag has no other effect. */
  protectLimits(): void {
    const { info, limits } = this.inputs;
    if ((this.lowered[AGPR]?.count ?? Infinity) < limits.agprs.count) info.lower("hasSpilledVGPRs");
  }

  of(bank: Bank): Budget {
    if (bank.index === VGPR) {
      const laneVgprs = this.countLaneVgprs();
      if (laneVgprs !== this.cachedLaneVgprs) this.cache[VGPR] = undefined;
      this.cachedLaneVgprs = laneVgprs;
    }
    const budget = this.cache[bank.index] ?? this.compute(bank);
    this.cache[bank.index] = budget;
    return budget;
  }

  /** gfx908 has no move from AGPR to AGPR, so llc keeps a VGPR for it. */
  private get copiesAgprsThroughVgpr(): boolean {
    return this.inputs.subtarget.hasAgprs && !this.inputs.subtarget.sharesVectorFile;
  }

  /** The VGPRs in whose lanes llc will put spilled SGPRs, and the callee-saved SGPRs that the function changes. */
  private countLaneVgprs(): number {
    const { fn, subtarget, hasCalls } = this.inputs;
    let lanes = 0;
    for (const { stackId, size } of fn.stack) if (stackId === "sgpr-spill") lanes += size / 4;
    const forSpills = Math.min(Math.ceil(lanes / subtarget.waveSize), MOST_LANE_VGPRS);
    if (!this.callerSaved || (lanes === 0 && !hasCalls)) return forSpills;
    let calleeSaved = 0;
    for (let unit = 0; unit < this.bounds[SGPR].count; unit++) if (!this.callerSaved.has(unit)) calleeSaved++;
    return forSpills + Math.ceil(calleeSaved / subtarget.waveSize);
  }

  private compute(bank: Bank): Budget {
    const { files, limits, namedVgprs } = this.inputs;
    const special = bank.index === SGPR ? limits.specialSgprs : 0;
    const own = this.bounds[bank.index];
    const lowered = this.lowered[bank.index];
    const isLowered = lowered !== undefined && lowered.count < own.count + special;
    const limit = isLowered ? lowered.count : own.count + special;
    let { reason } = lowered?.count === limit ? lowered : own;

    const numbers: number[] = [];
    for (let number = 0; number < limit - special; number++) {
      const first = files.unitAt(bank.index, number);
      if (!this.reserved[first] && !this.reserved[first + bank.unitsPerRegister - 1]) numbers.push(number);
    }
    if (bank.index === VGPR) {
      // llc takes only VGPRs that nothing names, and in the end moves them down to the lowest such.
      let toLeave = this.cachedLaneVgprs + Number(isLowered && this.copiesAgprsThroughVgpr);
      for (let at = numbers.length - 1; at >= 0 && toLeave > 0; at--) {
        if (namedVgprs.has(numbers[at])) continue;
        numbers.splice(at, 1);
        toLeave--;
      }
      if (this.cachedLaneVgprs > 0) reason += `; ${this.cachedLaneVgprs} left free to hold SGPRs`;
    }

    const free: number[] = [];
    const saved: number[] = [];
    for (const number of numbers) {
      const first = files.unitAt(bank.index, number);
      const list = this.callerSaved?.has(first) === false ? saved : free;
      for (let lane = 0; lane < bank.unitsPerRegister; lane++) list.push(first + lane);
    }
    const vcc = bank.index === SGPR ? [VCC_UNIT, VCC_UNIT + 1].filter((unit) => !this.reserved[unit]) : [];
    return { units: [...free, ...saved, ...vcc], limit, reason, ...(own.wished && { wished: own.wished }) };
  }
}
