import {
  type Bank,
  byOpcode,
  type CostModel,
  type Instruction,
  isRegister,
  memoized,
  type Timing,
  weaklyMemoized,
} from "@ssara/mir-ir/internal";
import { bitsOf, fileOf, type Machine } from "../machine.js";
import { opcodeTable } from "../opcodes.js";
import { SGPR } from "../register-files.js";
import type { Processor } from "../subtarget.js";
import { NO_TIME, opcodeTiming } from "./opcode-timings.js";
import { LDS, MEMORY, ratesOf } from "./rates.js";
import { ALL_MEMORY, awaitedBy } from "./waits.js";

const SPILL = /^SI_SPILL_(?:WWM_)?([SVA]+)(\d+)_(?:SAVE|RESTORE)$/;
/** Pseudo-instructions that become one move for each dword. */
const WIDE_MOVE = /^(WWM_COPY|COPY|A?V_MOV_B\d+_(IMM_)?PSEUDO)$/;
const ACCESS_DWORDS = /DWORDX(\d+)|_[BUIF](64|96|128)(?:_|$)|_X(2)(?:_|$)|FORMAT_X([YZW]+)|^IMAGE_\w+?_V(\d)_V/;
const TWO_ADDRESSES = /^DS_(READ|WRITE)2/;

/** Gives every timing the same fields. With more than four shapes, V8 reads them slowly in the schedulers' loops. */
function uniform({ issue, pipe, busy, latency, forwardedLatency, awaits, rival, splitIssue }: Timing): Timing {
  return { issue, pipe, busy, latency, forwardedLatency, awaits, rival, splitIssue };
}

/** So many of one instruction in a row. */
function repeated(timing: Timing, count: number): Timing {
  const { issue, busy, latency } = timing;
  return uniform({ ...timing, issue: issue * count, busy: busy * count, latency: latency + busy * (count - 1) });
}

/** One access to so many dwords for each thread. */
function widened(timing: Timing, dwords: number): Timing {
  return uniform({ ...repeated(timing, dwords), issue: timing.issue });
}

function dwordsAccessedBy(name: string): number {
  const [, dwords, bits, pair, components, channels] = ACCESS_DWORDS.exec(name) ?? [];
  const each = Number(dwords ?? pair ?? channels ?? 0) || Number(bits ?? 0) / 32 || (components?.length ?? 0) + 1;
  return TWO_ADDRESSES.test(name) ? 2 * each : each;
}

/**
 * The share of the time in which all waves are stalled, so that the most loaded pipe stands idle. Waves that take turns
 * at one pipe are a finite-source queue, for which Erlang's loss formula gives it.
 *
 * @param stalls - How long a wave is away from the pipe for each cycle that it holds it.
 */
function idleShare(stalls: number, waves: number): number {
  let share = 1;
  for (let count = 1; count <= waves; count++) share = (stalls * share) / (count + stalls * share);
  return share;
}

/** The costs of an AMD GPU. They are those of one SIMD, with its share of the compute unit's memory pipes. */
export function costsOf(machine: Machine): CostModel {
  const { subtarget } = machine;
  const { single, copies, fixedTimingOf, ...shared } = costsFor(subtarget.processor);
  const byOperands = (instr: Instruction): Timing => {
    const [result] = instr.operands;
    if (!result || !isRegister(result)) return uniform({ ...single("S_NOP"), awaits: awaitedBy(subtarget, instr) });
    return copies(fileOf(machine, result) | (Math.ceil((bitsOf(machine, result) ?? 32) / 32) << 2));
  };
  return { timingOf: (instr) => fixedTimingOf(instr) ?? byOperands(instr), ...shared };
}

interface ProcessorCosts extends Omit<CostModel, "timingOf"> {
  single(opcode: string): Timing;
  /** By the file, plus four times the dwords. */
  copies(key: number): Timing;
  /** Undefined where the operands decide. */
  fixedTimingOf(instr: Instruction): Timing | undefined;
}

/** Looking the opcodes up takes a good part of a small function's time, so functions for one processor share them. */
const costsFor = weaklyMemoized((processor: Processor): ProcessorCosts => {
  const opcode = opcodeTable(processor);
  const rates = ratesOf(processor);
  const single = memoized((name: string) => uniform(opcodeTiming(processor, rates, name, opcode(name))));
  const dwordsIn = (bank: Bank, lanes: number): number => Math.ceil(lanes / bank.unitsPerRegister);

  const copy = (file: number, dwords: number): Timing =>
    file === SGPR ? repeated(single("S_MOV_B32"), Math.ceil(dwords / 2)) : repeated(single("V_MOV_B32_e32"), dwords);
  const slotAccess = (isScalar: boolean, dwords: number): Timing => {
    // Scalars go to single threads of a VGPR.
    if (isScalar) return repeated(single("V_MOV_B32_e32"), dwords);
    const issue = rates.slot * Math.ceil(dwords / rates.spillDwords);
    return uniform({ ...widened(single("BUFFER_LOAD_DWORD_OFFSET"), dwords), issue });
  };

  const fixedTimingOf = byOpcode((name): Timing | undefined => {
    if (WIDE_MOVE.test(name) || name === "ATOMIC_FENCE" || name === "S_WAITCNT") return undefined;
    const [, file, bits] = SPILL.exec(name) ?? [];
    if (file) return slotAccess(file === "S", Math.ceil(Number(bits) / 32));
    if (name === "REG_SEQUENCE" || name === "INSERT_SUBREG" || name === "PHI") return uniform(NO_TIME);
    const timing = single(name);
    // A callee begins by waiting for everything.
    if (opcode(name)?.isCall) return uniform({ ...timing, awaits: ALL_MEMORY });
    return timing.pipe === MEMORY || timing.pipe === LDS ? widened(timing, dwordsAccessedBy(name)) : timing;
  });
  const copies = memoized((key: number) => copy(key & 3, key >> 2));
  return {
    pipes: rates.pipes,
    single,
    copies,
    fixedTimingOf,
    copy: (to, _from, lanes) => copies(to.index | (dwordsIn(to, lanes) << 2)),
    spill: (bank, lanes) => slotAccess(bank.index === SGPR, dwordsIn(bank, lanes)),
    reload: (bank, lanes) => slotAccess(bank.index === SGPR, dwordsIn(bank, lanes)),
    overlap: (alone, busy, waves) => (busy > 0 ? busy / (1 - idleShare(alone / busy - 1, waves)) : alone),
  };
});
