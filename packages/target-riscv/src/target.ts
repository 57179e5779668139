import {
  Instruction,
  isRegister,
  isRegisterMask,
  type MachineFunction,
  memoized,
  OperandFlag,
  Operands,
  refuseUnclassified,
  registerMaskOf,
  runsAssembly,
  stackMapOperands,
  type Target,
  type TargetOptions,
} from "@ssara/mir-ir/internal";
import { budgetsOf, saveListOf } from "./budgets.js";
import { compressibleSources, compressibleUnits } from "./compression.js";
import { costsOf } from "./costs.js";
import { bitwiseResultsOf, movesOf, swapByExclusiveOr } from "./moves.js";
import { isRecomputable } from "./recompute.js";
import { FIRST_SPECIAL_UNIT, FPR, GPR, Registers, registerName, UNIT_COUNT, type View } from "./registers.js";
import { reservedUnits } from "./reserved.js";
import { accessSlot, slotAccessOf } from "./spills.js";
import { CONVENTIONS, subtargetOf } from "./subtarget.js";
import { survey } from "./survey.js";
import { unfoldReload, variantsOf } from "./variants.js";

const NO_UNITS: readonly number[] = [];
const PAIR_HALVES = ["sub_gpr_even", "sub_gpr_odd"];

/**
 * Describes the 64-bit RISC-V machine that a function is for, from its module's triple, its attributes, its frame and
 * `options`. The banks are `gpr` and `fpr`, and a limit on one counts the registers that may be allocated.
 *
 * @throws MirError for RV32, vector code, or a processor that LLVM does not know.
 */
export function riscvTarget(fn: MachineFunction, options: TargetOptions = {}): Target {
  const subtarget = subtargetOf(fn, options);
  const { opcode } = subtarget;
  const registers = new Registers(subtarget.tables);
  const { floatBits, hasCalls } = survey(fn, subtarget, registers);
  refuseUnclassified(fn, { opcode, isMask: isRegisterMask, conventions: CONVENTIONS });
  const reserved = reservedUnits(fn, subtarget);
  // A callee or assembly may set the rounding mode, and has no clobber to say so.
  const rounding = registers.unitsOf("frm") ?? NO_UNITS;
  const clobbersOf = memoized((text: string) => [...registers.clobbersOf(text, floatBits), ...rounding]);
  const budgets = budgetsOf(fn, reserved, clobbersOf(saveListOf(subtarget)), hasCalls, options.limits ?? {});
  const compresses = subtarget.features.has("zca");
  const hasZcb = subtarget.features.has("zcb");
  const viewOf = (className: string): View => registers.classNamed(className) ?? { bank: GPR, bits: GPR.unitBits };
  const fitsOperand = (name: string, index: number, register: string): boolean | undefined => {
    const className = opcode(name)?.operandClasses[index];
    return className && registers.classNamed(className) ? registers.contains(className, register) : undefined;
  };

  return {
    name: subtarget.cpu,
    banks: [GPR, FPR],
    unitCount: UNIT_COUNT,
    costs: costsOf(subtarget),
    zeroRegister: "x0",
    slotOperands: stackMapOperands(fn, (operand) => registers.viewOf(operand)?.bits),

    regClass: registers.classNamed,
    subregLanes: (regClass, index) => registers.subregLanes(regClass, index),
    subregIndex: ({ lanes }, { first, count }) => (lanes === 2 && count === 1 ? PAIR_HALVES[first] : undefined),
    subregClass: (regClass, index) => registers.subregClass(regClass, index),
    // RV64 has no instruction that moves or stores a pair.
    plainClass: (bank, lanes) =>
      lanes === 1 ? registers.classNamed(bank === GPR ? "gpr" : `fpr${floatBits}`) : undefined,

    registerUnits: registers.unitsOf,
    registerBits: (name) => registers.named(name)?.bits,
    registerName: ({ name }, firstUnit) => registerName(viewOf(name), firstUnit),
    isReserved: (unit) => reserved[unit] === 1,
    isConstant: (unit) => unit === 0 || unit === FIRST_SPECIAL_UNIT,
    clobberedUnits(instr) {
      const mask = registerMaskOf(instr);
      return mask ? clobbersOf(mask) : runsAssembly(instr) ? rounding : NO_UNITS;
    },
    budget: ({ index }) => budgets[index],
    preferredUnits: (instr, index) => (compresses ? compressibleUnits(instr, index, hasZcb) : undefined),
    preferredTies: (instr) => (compresses ? compressibleSources(instr, hasZcb) : undefined),

    opcode,
    fitsOperand,
    acceptsRegister(instr, index, name) {
      const current = instr.operands[index];
      if (!current || !isRegister(current)) return false;
      if (current.kind === "physical" && current.name === name) return true;
      if (current.has(OperandFlag.Implicit)) return false;
      if (instr.opcode !== "COPY") return fitsOperand(instr.opcode, index, name) ?? false;
      const [old, replacement] = [registers.viewOf(current), registers.named(name)];
      return old !== undefined && old.bank === replacement?.bank && old.bits === replacement.bits;
    },
    isRecomputable: (instr) => isRecomputable(fn, instr, opcode(instr.opcode)),
    movesOf: (instr) => movesOf(registers, instr),
    variantsOf: (instr) => variantsOf(subtarget, instr),
    unfoldReload,
    bitwiseResultsOf,
    slotAccessOf: (instr) => slotAccessOf(fn, instr),

    copy(destination, source) {
      destination.set(OperandFlag.Def, true);
      return new Instruction("COPY", [destination, source]);
    },
    swap: (first, second) => (registers.named(first)?.bank === GPR ? swapByExclusiveOr(first, second) : undefined),
    createSlot({ name }) {
      const size = viewOf(name).bits / 8;
      return fn.createSpillSlot(size, size);
    },
    spill: (source, _regClass, slot) => accessSlot(fn, registers, "spill", source, slot),
    reload: (destination, _regClass, slot) => accessSlot(fn, registers, "reload", destination, slot),
    jump: (block) => new Instruction("PseudoBR", [Operands.block(block)]),
  };
}
