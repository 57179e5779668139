import { byOpcode, type EffectOrder, type Instruction } from "@ssara/mir-ir/internal";
import { addedInstruction, isMarkedAsAdded } from "./added.js";
import { isEntry } from "./calling-convention.js";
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
/** Address space 2 is the GDS. */
const NOT_PLAIN = /\b(volatile|unordered|monotonic|acquire|release|acq_rel|seq_cst|addrspace 2)\b/;

/** What an opcode says of an instruction's order. */
interface Order {
  readonly chains: number;
  readonly isPassive: boolean;
  /** Whether it is a load or a store, whose memory operand has the last word. */
  readonly isAccess: boolean;
}

const FIXED: Order = { chains: EVERY_CHAIN, isPassive: false, isAccess: false };

const orderFor = opcodeFact((name, opcode): Order => {
  const info = opcode(name);
  const inChains = (chains: number): Order => ({ chains, isPassive: chains === MATRIX, isAccess: false });
  if (FENCE.test(name)) return inChains(LDS | MEMORY);
  if (!info || info.hasSideEffects || info.isCall || name.startsWith("INLINEASM")) return FIXED;
  if (info.implicitDefs.some((register) => register !== "vcc")) return FIXED;
  const memory = LDS_ACCESS.test(name) ? LDS : MEMORY_ACCESS.test(name) ? MEMORY : 0;
  if (memory !== 0) return { chains: info.mayStore ? LDS | MEMORY : memory, isPassive: !info.mayStore, isAccess: true };
  if (LDS_PERMUTATION.test(name)) return inChains(PERMUTATION);
  if (info.mayLoad || info.mayStore) return FIXED;
  if (/^V_S?(MFMA|WMMA|WMMAC)/.test(name)) return inChains(MATRIX);
  return info.flags.has("DPP") || name.startsWith("V_PERMLANE") ? inChains(PERMUTATION) : FIXED;
});

const directsOrder = byOpcode((name) => name === "SCHED_GROUP_BARRIER" || name === "IGLP_OPT");
const isSchedBarrier = byOpcode((name) => name === "SCHED_BARRIER");

export function effectOrderOf({ subtarget }: Machine): EffectOrder {
  const orderByOpcode = orderFor(subtarget.processor);
  const orderOf = (instr: Instruction): Order => {
    const order = orderByOpcode(instr);
    // As in LLVM, an access that does not say what it is may be volatile.
    return order.isAccess && (instr.memory === "" || NOT_PLAIN.test(instr.memory)) ? FIXED : order;
  };
  return {
    ownsRegisters: isEntry(subtarget),
    chainsOf: (instr) => orderOf(instr).chains,
    isPassive: (instr) => orderOf(instr).isPassive,
    directsOrder,
    needsPins(instr) {
      const { chains, isAccess } = orderByOpcode(instr);
      // From gfx10 on, that scheduler also forms clauses and dual-issue pairs, which gain more than it spoils.
      return subtarget.generation < 10 && (isAccess || chains === MATRIX || chains === (LDS | MEMORY));
    },
    pin: () => addedInstruction("SCHED_BARRIER", 0),
    isPin: (instr) => isSchedBarrier(instr) && isMarkedAsAdded(instr),
  };
}
