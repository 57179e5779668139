import { defineTarget, FunctionContext, parseMir } from "../index.js";

const words = ["r0", "r1", "r2", "r3", "r4", "r5", "r6", "r7"] as const;

/** Two banks, tuples, a flag, a stack pointer, and one instruction of each sort. */
export const description = {
  name: "test",
  banks: { int: { registers: [...words, "sp"], bits: 32 }, float: { registers: ["f0", "f1"], bits: 64 } },
  aliases: {
    d0: ["r0", "r1"],
    d1: ["r2", "r3"],
    d2: ["r4", "r5"],
    d3: ["r6", "r7"],
    q0: ["d0", "d1"],
    q1: ["d2", "d3"],
  },
  special: ["flags"],
  reserved: ["sp"],
  classes: {
    word: [...words, "sp"],
    low: ["r0", "r1"],
    pair: ["d0", "d1", "d2", "d3"],
    quad: ["q0", "q1"],
    real: ["f0", "f1"],
  },
  instructions: {
    LI: { defs: ["word"], uses: ["imm"], pure: true },
    ADD: { defs: ["word"], uses: ["word", "word"], pure: true },
    MAC: { defs: ["word"], uses: ["word", "word"], ties: [[0, 0]], pure: true },
    WIDEN: { defs: ["pair"], uses: ["word"], earlyClobbers: [0], pure: true },
    DIVMOD: { defs: ["word", "word"], uses: ["word", "word"] },
    GET4: { defs: ["quad"] },
    PUT: { uses: ["word"] },
    PUT2: { uses: ["pair"] },
    PUT4: { uses: ["quad"] },
    PUTLOW: { uses: ["low"] },
    PUTF: { uses: ["real"] },
    CMP: { uses: ["word"], writes: ["flags"], pure: true },
    CALL: { role: "call", reads: ["r0"], writes: ["r0"], clobbers: ["d0", "d1", "f0", "f1", "flags"] },
    BR: { role: "branch", uses: ["block"] },
    BF: { role: "branch", uses: ["block"], reads: ["flags"] },
    JMP: { role: "jump", uses: ["block"] },
    RET: { role: "return" },
    MOV: { role: "copy", defs: ["word"], uses: ["word"] },
    FMOV: { role: "copy", defs: ["real"], uses: ["real"] },
    ITOF: { role: "copy", defs: ["real"], uses: ["word"] },
    ST: { role: "spill", uses: ["word", "slot"] },
    LD: { role: "reload", defs: ["word"], uses: ["slot"] },
    FST: { role: "spill", uses: ["real", "slot"] },
    FLD: { role: "reload", defs: ["real"], uses: ["slot"] },
  },
} as const;

export const machine = defineTarget(description);

/** A file with one function. `;` separates the lines of its body. */
export function fileOf(body, fields = "") {
  return `---\nname: f\n${fields}body: |\n${body
    .split(/[;\n]/)
    .map((line) => `  ${line.trim()}\n`)
    .join("")}...\n`;
}

export function contextOf(body, fields = "") {
  const [fn] = parseMir(fileOf(body, fields)).functions;
  return new FunctionContext(fn, machine.targetFor(fn));
}
