import {
  FunctionError,
  Instruction,
  type MachineFunction,
  OperandFlag,
  Operands,
  refuseUnclassified,
  type Target,
  type TargetOptions,
  weaklyMemoized,
} from "@ssara/mir-ir/internal";
import { assemblySetsMode } from "./assembly-state.js";
import { bitwiseResults } from "./bitwise.js";
import { Budgets } from "./budgets.js";
import { CONVENTIONS } from "./calling-convention.js";
import { classTableOf } from "./class-table.js";
import { costsOf } from "./costs/costs.js";
import { dualIssueFor } from "./dual-issue.js";
import { effectOrderOf } from "./effect-order.js";
import { ExecMask } from "./exec-mask.js";
import { endOfIndexing, OperandFaults } from "./faults.js";
import { FunctionInfo } from "./function-info.js";
import { hazardsOf } from "./hazards.js";
import { renameImplicitVcc } from "./implicit-vcc.js";
import { markLastReloads } from "./last-reloads.js";
import { lateLoadsOf } from "./late-loads.js";
import { Limits } from "./limits.js";
import type { Machine } from "./machine.js";
import { matrixAssemblyOf } from "./matrix-assembly.js";
import { Moves } from "./moves.js";
import { WaveCount } from "./occupancy.js";
import { opcodeTable } from "./opcodes.js";
import { OperandRules } from "./operand-rules.js";
import { loadWindowOf, recomputability } from "./recompute.js";
import { RegisterClasses } from "./register-classes.js";
import { RegisterFiles } from "./register-files.js";
import { Spills } from "./spills.js";
import { type Subtarget, subtargetOf } from "./subtarget.js";
import { survey } from "./survey.js";
import type { Tables } from "./tables.js";
import { variantsOf } from "./variants.js";

const NO_UNITS: readonly number[] = [];

function checkLimits(fn: MachineFunction, requested: Readonly<Record<string, number>>): void {
  for (const [bank, limit] of Object.entries(requested)) {
    if (limit === undefined) continue;
    if (!/^[sva]gpr$/.test(bank)) throw new FunctionError(fn, `AMDGPU has no register bank "${bank}" to limit`);
    if (!Number.isInteger(limit) || limit < 0) throw new FunctionError(fn, `${limit} is not a number of ${bank}s`);
  }
}

const knownRegisters = weaklyMemoized((_: Tables) => new Map<string, RegisterClasses>());

/** Decoding the classes takes longer than allocating a small function, so functions with the same registers share them. */
function registersFor(subtarget: Subtarget, splitsVgprs: boolean, mayUseAgprs: boolean): RegisterClasses {
  const { tables, vgprCount, hasAgprs, alignsTuples } = subtarget;
  const key = [vgprCount, hasAgprs, alignsTuples, splitsVgprs, mayUseAgprs].join();
  const classes =
    knownRegisters(tables).get(key) ??
    new RegisterClasses(classTableOf(tables), new RegisterFiles(subtarget, splitsVgprs), alignsTuples, mayUseAgprs);
  knownRegisters(tables).set(key, classes);
  return classes;
}

function clobberedUnits(clobbersOf: RegisterFiles["clobbersOf"], instr: Instruction): readonly number[] {
  const mask = instr.findText(clobbersOf);
  return (mask && clobbersOf(mask)) || NO_UNITS;
}

/**
 * Describes the AMD GPU that a function is for, from its module's triple, its attributes and `options`.
 *
 * In wave32 code it also narrows each implicit `$vcc` to the `$vcc_lo` that it stands for, as llc does on loading a
 * file. {@link makeLoadable} undoes that.
 *
 * @throws MirError if the triple or the processor is not one of LLVM's for amdgcn, or an attribute cannot be read.
 */
export function amdgpuTarget(fn: MachineFunction, options: TargetOptions = {}): Target {
  const requested = options.limits ?? {};
  checkLimits(fn, requested);
  const subtarget = subtargetOf(fn, options);
  const opcode = opcodeTable(subtarget);
  if (subtarget.waveSize === 32) renameImplicitVcc(fn, opcode, "vcc", "vcc_lo");
  const { splitsVgprs, namedVgprs, hasCalls, hasAssembly, namesFlatScratch } = survey(
    fn,
    classTableOf(subtarget.tables),
  );
  const info = new FunctionInfo(fn);
  const limits = new Limits(fn, subtarget, info.preloadedSgprs, options);
  const classes = registersFor(subtarget, splitsVgprs, limits.agprs.count > 0 && requested.agpr !== 0);
  const { files } = classes;
  const clobbersOf = (text: string): readonly number[] | undefined => files.clobbersOf(text);
  const modeUnits = files.unitsOf("mode") ?? NO_UNITS;
  refuseUnclassified(fn, { opcode, isMask: (text) => clobbersOf(text) !== undefined, conventions: CONVENTIONS });
  const machine: Machine = { fn, subtarget, info, files, classes, opcode };
  const budgets = new Budgets({ fn, subtarget, files, info, limits, requested, namedVgprs, hasCalls });
  const effectOrder = effectOrderOf(machine);
  const moves = new Moves(machine);
  const spills = new Spills(machine);
  const faults = new OperandFaults(machine);
  const rules = new OperandRules(machine, faults);
  const mask = new ExecMask(
    machine,
    files.unitsOf(subtarget.waveSize === 32 ? "exec_lo" : "exec") ?? NO_UNITS,
    (name) => {
      budgets.reserve(name);
      info.addWholeWaveRegister(name);
    },
  );

  const target: Target = {
    name: subtarget.cpu,
    banks: files.banks,
    unitCount: files.unitCount,
    mask,
    hazards: hazardsOf(machine),
    costs: costsOf(machine),
    effectOrder,
    slowResults: hasAssembly ? matrixAssemblyOf(machine, effectOrder) : undefined,
    lateLoads: hasAssembly ? lateLoadsOf(fn, subtarget.generation) : undefined,
    occupancy: new WaveCount(machine, limits, options, hasCalls || namesFlatScratch),
    amendedAttributes: limits.amendedAttributes,

    forFunction: (other) => (other === fn ? target : amdgpuTarget(other, options)),
    regClass: classes.get,
    subregLanes: (regClass, index) => classes.subregLanes(regClass, index),
    subregIndex: (regClass, lanes) => classes.subregIndex(regClass, lanes),
    subregClass: (regClass, index) => classes.subregClass(regClass, index),
    plainClass: (bank, lanes) => classes.plainClass(bank, lanes),

    registerUnits: files.unitsOf,
    liveInUnits: ({ name, laneMask }) => (laneMask ? files.unitsUnder(name, laneMask) : undefined),
    registerName: (regClass, firstUnit) => classes.registerName(regClass, firstUnit),
    isReserved: (unit) => budgets.isReserved(unit),
    isTemporary: (unit) => files.unitsOf(info.register("sgprForEXECCopy") ?? "noreg")?.includes(unit) ?? false,
    isConstant: (unit) => files.isConstant(unit),
    clobberedUnits: (instr) => (hasAssembly && assemblySetsMode(instr) ? modeUnits : clobberedUnits(clobbersOf, instr)),
    budget: (bank) => budgets.of(bank),
    lowerBudget: (bank, count, reason) => budgets.lower(bank, { count, reason }),
    preferredUnits: (instr, operandIndex) => rules.preferredUnits(instr, operandIndex),
    dualIssueOf: dualIssueFor(machine),

    opcode,
    faultIn: (instr) => faults.in(instr),
    endOfIndexing,
    fitsOperand(name, operandIndex, register) {
      const className = opcode(name)?.operandClasses[operandIndex];
      // The classes of 16-bit sources hold halves of VGPRs, but whole SGPRs.
      if (className?.startsWith("vs_16") && classes.contains("sreg_32", register)) return true;
      return className ? classes.contains(className, register) : undefined;
    },
    acceptsRegister: (instr, operandIndex, name) => rules.accepts(instr, operandIndex, name),
    isRecomputable: recomputability(machine),
    isReorderable: recomputability(machine, true),
    loadWindowOf,
    variantsOf: (instr) => variantsOf(machine, instr),
    movesOf: (instr) => moves.of(instr),
    bitwiseResultsOf: bitwiseResults(machine),
    slotAccessOf: (instr) => spills.accessOf(instr),

    copy(destination, source) {
      destination.set(OperandFlag.Def, true);
      // llc adds the implicit EXEC of a vector copy itself, after allocation.
      return new Instruction("COPY", [destination, source]);
    },
    swap: (first, second, isLive) => moves.swap(first, second, isLive),
    createSlot: (regClass) => spills.createSlot(regClass),
    spill: (source, regClass, slot) => spills.create("spill", source, regClass, slot),
    reload: (destination, regClass, slot) => spills.create("reload", destination, regClass, slot),
    jump: (block) => new Instruction("S_BRANCH", [Operands.block(block)]),
    finish() {
      if (splitsVgprs) moves.pinHighHalves();
      if (subtarget.generation >= 12) markLastReloads(fn, target.slotAccessOf);
      budgets.protectLimits();
    },
  };
  return target;
}
