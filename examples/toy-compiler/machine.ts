import { defineTarget } from "@ssara/mir-ir";

/** Four registers, a flag, and a calling convention for `PRINT`. */
export const machine = defineTarget({
  name: "toy",
  banks: { gpr: { registers: ["r0", "r1", "r2", "r3"], bits: 32 } },
  special: ["zero"],
  classes: { word: ["r0", "r1", "r2", "r3"] },
  instructions: {
    // `pure` lets the allocator run an instruction again instead of spilling its result.
    CONST: { defs: ["word"], uses: ["imm"], pure: true },
    ADD: { defs: ["word"], uses: ["word", "word"], pure: true },
    SUB: { defs: ["word"], uses: ["word", "word"], pure: true },
    LESS: { defs: ["word"], uses: ["word", "word"], pure: true },

    // The product overwrites the first factor.
    MUL: { defs: ["word"], uses: ["word", "word"], ties: [[0, 0]], pure: true },

    // The result is cleared before the inputs are compared, so it may share a register with neither.
    EQUAL: { defs: ["word"], uses: ["word", "word"], earlyClobbers: [0], pure: true },

    TEST: { uses: ["word"], writes: ["zero"], pure: true },
    BRANCH_IF_ZERO: { role: "branch", uses: ["block"], reads: ["zero"] },
    HALT: { role: "return" },

    // Prints r0. Only r2 and r3 survive it.
    PRINT: { role: "call", reads: ["r0"], clobbers: ["r0", "r1", "zero"] },

    // The allocator adds these itself.
    JUMP: { role: "jump", uses: ["block"] },
    MOVE: { role: "copy", defs: ["word"], uses: ["word"] },
    SWAP: { role: "swap", defs: ["word", "word"], uses: ["word", "word"] },
    STORE: { role: "spill", uses: ["word", "slot"] },
    LOAD: { role: "reload", defs: ["word"], uses: ["slot"] },
  },
});

/** A program for the machine: its blocks in order, each with its instructions. */
export type Code = ReturnType<typeof machine.read>;
