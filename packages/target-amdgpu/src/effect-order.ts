import { type EffectOrder, Instruction, memoized, Operands } from "@ssara/mir-ir";
import { isEntry } from "./calling-convention.js";
import type { Machine } from "./machine.js";
import { implicitUse } from "./moves.js";

/** Matrix instructions and permutations read other threads, but no memory. They need only the same EXEC. */
const MATRIX = 1;
const PERMUTATION = 2;
const LDS = 4;
/** Global, constant and scratch memory, which one buffer descriptor may all reach. */
const MEMORY = 8;
const EVERY_CHAIN = -1;

const ORDERS_MEMORY = /^(S_BARRIER|S_WAITCNT|ATOMIC_FENCE|WAVE_BARRIER)$/;
const LDS_PERMUTATION = /^DS_(B?PERMUTE|SWIZZLE)_B32$/;
const LDS_ACCESS = /^DS_(READ|WRITE)(?!_ADDTID)/;
const MEMORY_ACCESS = /^(T?BUFFER|GLOBAL|SCRATCH|S|S_BUFFER)_(LOAD|STORE)_(?!.*LDS)/;
/** Address space 2 is the GDS. */
const NOT_PLAIN = /\b(volatile|unordered|monotonic|acquire|release|acq_rel|seq_cst|addrspace 2)\b/;

export function effectOrderOf({ subtarget, opcode }: Machine): EffectOrder {
  const isAccess = memoized((name: string) => LDS_ACCESS.test(name) || MEMORY_ACCESS.test(name));
  const chainsByOpcode = memoized((name: string): number => {
    const info = opcode(name);
    if (ORDERS_MEMORY.test(name)) return LDS | MEMORY;
    if (!info || info.hasSideEffects || info.implicitDefs.some((register) => register !== "vcc")) return EVERY_CHAIN;
    // To pass a store to another address space has gained nothing on any kernel, so no access does.
    if (info.mayStore) return isAccess(name) ? LDS | MEMORY : EVERY_CHAIN;
    if (LDS_ACCESS.test(name) || LDS_PERMUTATION.test(name)) return LDS;
    if (MEMORY_ACCESS.test(name)) return MEMORY;
    if (/^V_S?(MFMA|WMMA|WMMAC)/.test(name)) return MATRIX;
    return info.flags.has("DPP") || name.startsWith("V_PERMLANE") ? PERMUTATION : EVERY_CHAIN;
  });
  return {
    ownsRegisters: isEntry(subtarget),
    chainsOf({ opcode: name, memory }) {
      const chains = chainsByOpcode(name);
      // As in LLVM, an access that does not say what it is may be volatile.
      return isAccess(name) && (memory === "" || NOT_PLAIN.test(memory)) ? EVERY_CHAIN : chains;
    },
    directsOrder: (instr) => instr.opcode === "SCHED_GROUP_BARRIER" || instr.opcode === "IGLP_OPT",
    needsPins: (instr) => chainsByOpcode(instr.opcode) === MATRIX || ORDERS_MEMORY.test(instr.opcode),
    // No barrier of the program reads EXEC, so that tells the added ones apart.
    pin: () => new Instruction("SCHED_BARRIER", [Operands.immediate(0), implicitUse("exec")]),
    isPin: ({ opcode: name, operands: [, mark] }) =>
      name === "SCHED_BARRIER" && mark?.kind === "physical" && mark.name === "exec",
  };
}
