import {
  byOpcode,
  type EffectOrder,
  type Instruction,
  type MachineFunction,
  weaklyMemoized,
} from "@ssara/mir-ir/internal";
import { addedInstruction, isMarkedAsAdded } from "./added.js";
import { isEntry, isKernel } from "./calling-convention.js";
import { waitsForNoVectorAccess } from "./costs/waits.js";
import { Sharing, writesOnlyLate } from "./late-writes.js";
import { type Machine, opcodeFact } from "./machine.js";

/** Matrix instructions and permutations read other threads, but no memory. They need only the same EXEC. */
const MATRIX = 1;
const PERMUTATION = 2;
const LDS = 4;
/** Global, constant and scratch memory, which one buffer descriptor may all reach. */
const MEMORY = 8;
const EVERY_CHAIN = -1;

const FENCE = /^(S_WAITCNT|ATOMIC_FENCE|WAVE_BARRIER|S_BARRIER)$/;
const LDS_PERMUTATION = /^DS_(B?PERMUTE|SWIZZLE)_B32$/;
const LDS_ACCESS = /^DS_(READ|WRITE)(?!_ADDTID)/;
const MEMORY_ACCESS = /^(T?BUFFER|GLOBAL|SCRATCH|S|S_BUFFER)_(LOAD|STORE)_(?!.*LDS)/;
/** These have side effects for LLVM, but touch no memory. */
const HINT = /^(SCHED_(GROUP_)?BARRIER|IGLP_OPT|S_SETPRIO|S_NOP|S_ENDPGM|SI_SPILL_\w+)$/;
/** Address space 2 is the GDS. */
const NOT_PLAIN = /\b(volatile|unordered|monotonic|acquire|release|acq_rel|seq_cst|addrspace 2)\b/;

/** What an opcode says of an instruction's order. */
interface Order {
  readonly chains: number;
  readonly sharing: Sharing;
  /** Whether it is a load or a store, whose memory operand has the last word. */
  readonly isAccess: boolean;
  readonly isPassive: boolean;
}

const orderFor = opcodeFact((name, opcode): Order => {
  const info = opcode(name);
  const other = (chains: number, sharing = Sharing.None): Order => ({
    chains,
    sharing,
    isAccess: false,
    isPassive: chains === MATRIX,
  });
  if (FENCE.test(name)) return other(LDS | MEMORY, Sharing.Orders);
  if (HINT.test(name)) return other(EVERY_CHAIN);
  if (!info || info.hasSideEffects || info.isCall || name.startsWith("INLINEASM"))
    return other(EVERY_CHAIN, Sharing.Writes);
  const sharing = info.mayLoad || info.mayStore ? Sharing.Writes : Sharing.None;
  if (info.implicitDefs.some((register) => register !== "vcc")) return other(EVERY_CHAIN, sharing);
  const chains = LDS_ACCESS.test(name) ? LDS : MEMORY_ACCESS.test(name) ? MEMORY : 0;
  if (chains !== 0) {
    const isShared = info.mayStore && chains === MEMORY;
    return { chains, sharing: isShared ? Sharing.Writes : Sharing.None, isAccess: true, isPassive: !info.mayStore };
  }
  if (LDS_PERMUTATION.test(name)) return other(PERMUTATION);
  if (sharing) return other(EVERY_CHAIN, sharing);
  if (/^V_S?(MFMA|WMMA|WMMAC)/.test(name)) return other(MATRIX);
  return other(info.flags.has("DPP") || name.startsWith("V_PERMLANE") ? PERMUTATION : EVERY_CHAIN);
});

const directsOrder = byOpcode((name) => name === "SCHED_GROUP_BARRIER" || name === "IGLP_OPT");
const isSchedBarrier = byOpcode((name) => name === "SCHED_BARRIER");
const isCounterWait = byOpcode((name) => name === "S_WAITCNT");

export function effectOrderOf({ subtarget }: Machine): EffectOrder {
  const orderByOpcode = orderFor(subtarget.processor);
  const unknown: Order = { chains: EVERY_CHAIN, sharing: Sharing.Writes, isAccess: true, isPassive: false };
  const orderOf = (instr: Instruction): Order => {
    const order = orderByOpcode(instr);
    // As in LLVM, an access that does not say what it is may be volatile.
    return order.isAccess && (instr.memory === "" || NOT_PLAIN.test(instr.memory)) ? unknown : order;
  };
  // The checker asks about two functions. Allocation adds no barrier and no write, so the answers last.
  const late = weaklyMemoized((fn: MachineFunction) => writesOnlyLate(fn, (instr) => orderOf(instr).sharing));
  return {
    ownsRegisters: isEntry(subtarget),
    chainsOf: (instr) => orderOf(instr).chains,
    admittedBy(instr) {
      if (orderByOpcode(instr).sharing !== Sharing.Orders || !instr.block || !isKernel(subtarget)) return 0;
      // A program that counts its vector accesses needs them to stay on their side of the wait.
      if (isCounterWait(instr) && !waitsForNoVectorAccess(subtarget, instr)) return 0;
      return late(instr.block.parent) ? MEMORY : 0;
    },
    isPassive: (instr) => orderOf(instr).isPassive,
    directsOrder,
    needsPins(instr) {
      const { chains, sharing } = orderByOpcode(instr);
      return chains === MATRIX || sharing === Sharing.Orders;
    },
    pin: () => addedInstruction("SCHED_BARRIER", 0),
    isPin: (instr) => isSchedBarrier(instr) && isMarkedAsAdded(instr),
  };
}
