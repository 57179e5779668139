// What must be known of each target to allocate inside LLVM, where a function is edited in place.
import {
  type FunctionContext,
  llvmArchitecture,
  type MachineFunction,
  OPCODE_NAMES,
  OperandFlag,
  OperandKind,
  type PhysicalOperand,
  REGISTER_NAMES,
} from "@ssara/mir-ir/internal";

/** What a small function that must spill is made of, with which the plugin is tried in each LLVM. */
export interface Trial {
  readonly triple: string;
  readonly cpu: string;
  /** How clang is told the processor. */
  readonly cpuFlag: string;
  readonly limits: string;
  /** The function's start, up to the first block, which defines `%p` and `%count`. */
  readonly start: string;
  readonly pointer: string;
}

export interface InPlaceTarget {
  /** LLVM's last pass before its first allocator. */
  readonly passBefore: string;
  /** A pass that follows its last rewriter at once. */
  readonly passAfter: string;
  /** Whether it may be the host of a GPU. */
  readonly isHost: boolean;
  /** Banks whose limits are meant for other files of the build. A GPU project may give one plugin to its plain C too. */
  readonly foreignBanks?: readonly string[];
  /** Fields of the function info that LLVM must not read a second time. */
  readonly fieldsReadOnce?: readonly string[];
  /** LLVM's post-RA scheduler, if some functions are better off without it. */
  readonly scheduler?: {
    /** The last pass before it. */
    readonly passBefore: string;
    isSkippedFor(context: FunctionContext): boolean;
  };
  readonly trial: Trial;
  /** Readies an allocated function for LLVM's later passes. */
  finish?(fn: MachineFunction): void;
}

const CPU = { passBefore: "machine-scheduler", passAfter: "stack-slot-coloring", isHost: true };
const CPU_TRIAL = {
  limits: "--limit=gpr=6",
  start: "define void @trial(ptr %p, i32 %count) {\nentry:",
  pointer: "ptr",
};

/** By LLVM's name for the architecture. */
export const IN_PLACE_TARGETS: Readonly<Record<string, InPlaceTarget>> = {
  amdgcn: {
    passBefore: "amdgpu-pre-ra-long-branch-reg",
    passAfter: "amdgpu-mark-last-scratch-load",
    isHost: false,
    // LLVM adds what these say to its count of user SGPRs each time that it reads them.
    fieldsReadOnce: ["argumentInfo", "numKernargPreloadSGPRs"],
    scheduler: { passBefore: "si-post-ra-bundler", isSkippedFor: hasOrderedMatrixCode },
    trial: {
      triple: "amdgcn-amd-amdhsa",
      cpu: "gfx942",
      cpuFlag: "-mcpu",
      limits: "--limit=vgpr=12 --limit=agpr=0",
      // Each thread runs the loop for a number of times of its own.
      start: `define amdgpu_kernel void @trial(ptr addrspace(1) %p) {\nentry:\n%count = call i32 @llvm.amdgcn.workitem.id.x()`,
      pointer: "ptr addrspace(1)",
    },
    finish: pinVectorRegisters,
  },
  riscv64: { ...CPU, trial: { ...CPU_TRIAL, triple: "riscv64-linux-gnu", cpu: "sifive-u74", cpuFlag: "-mcpu" } },
  x86_64: {
    ...CPU,
    foreignBanks: ["vgpr", "sgpr", "agpr"],
    trial: { ...CPU_TRIAL, triple: "x86_64-linux-gnu", cpu: "x86-64", cpuFlag: "-march" },
  },
};

export function inPlaceTargetOf(triple: string): InPlaceTarget | undefined {
  const architecture = llvmArchitecture(triple);
  return architecture && IN_PLACE_TARGETS[architecture];
}

const isMatrixProduct = OPCODE_NAMES.facts((name) => /^V_S?MFMA/.test(name));

/**
 * Such a function spends its time in the blocks that ssara has ordered. In others the scheduler fills wait states that
 * matter, and an author's directives are meant for it.
 */
function hasOrderedMatrixCode({ fn, target: { effectOrder }, counts }: FunctionContext): boolean {
  if (!effectOrder || !counts.has("retimed-blocks")) return false;
  let isOrdered = false;
  for (const block of fn.blocks) {
    for (let instr = block.first; instr; instr = instr.next) {
      if (effectOrder.directsOrder(instr)) return false;
      if (isMatrixProduct(instr.opcodeId) && instr.next && effectOrder.isPin(instr.next)) isOrdered = true;
    }
  }
  return isOrdered;
}

const isVgpr = REGISTER_NAMES.facts((name) => name.startsWith("vgpr"));

/** While LLVM finds lanes for spilled SGPRs it reserves all other VGPRs, and a reserved one may not be `renamable`. */
function pinVectorRegisters(fn: MachineFunction): void {
  if (!fn.stack.some(({ stackId }) => stackId === "sgpr-spill")) return;
  const { code } = fn;
  for (const block of fn.blocks) {
    for (let id = block.firstId; id >= 0; id = code.nexts[id]) {
      for (let first = code.firstOperands[id], at = first; at < code.endOperands[id]; at++) {
        if (code.kinds[at] !== OperandKind.Physical || !isVgpr(code.values[at])) continue;
        (code.instrAt(id).operands[at - first] as PhysicalOperand).set(OperandFlag.Renamable, false);
      }
    }
  }
}
