import { defineTarget } from "@ssara/mir-ir";

const numbered = ["r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15"] as const;
const suffixed = <Suffix extends string>(suffix: Suffix) => numbered.map((name) => `${name}${suffix}` as const);

// The stack pointer is in no bank, since only the prologue and the epilogue touch it.
const r64 = ["rax", "rcx", "rdx", "rbx", "rsi", "rdi", "rbp", ...numbered] as const;
const r32 = ["eax", "ecx", "edx", "ebx", "esi", "edi", "ebp", ...suffixed("d")] as const;
const r8 = ["al", "cl", "dl", "bl", "sil", "dil", "bpl", ...suffixed("b")] as const;
const xmm = ([0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15] as const).map((number) => `xmm${number}` as const);

const FLAGS = { writes: ["flags"] } as const;
const COMMUTES = { commutes: [0, 1] } as const;

/** The result overwrites the first input. The second may be in memory. */
const binary = <Class extends string>(name: Class) =>
  ({ defs: [name], uses: [name, name], ties: [[0, 0]], orStack: [1], pure: true }) as const;
const convert = <To extends string, From extends string>(to: To, from: From) =>
  ({ defs: [to], uses: [from], orStack: [0], pure: true }) as const;
const compare = <Class extends string>(name: Class) =>
  ({ uses: [name, name], orStack: [1], pure: true, ...FLAGS }) as const;
const shift = <Class extends string>(name: Class) =>
  ({ defs: [name], uses: [name, "i8"], ties: [[0, 0]], fixedUses: { 1: "cl" }, pure: true, ...FLAGS }) as const;
/** Gives the quotient and the remainder. The dividend's sign is first spread over `rdx`, so the divisor cannot be there. */
const divide = <Class extends string>(name: Class) =>
  ({
    defs: [name, name],
    uses: [name, name],
    fixedDefs: ["rax", "rdx"],
    fixedUses: ["rax"],
    earlyClobbers: [1],
    orStack: [1],
    ...FLAGS,
  }) as const;
const setIf = { defs: ["i8"], reads: ["flags"], pure: true } as const;

/** Enough of x86-64 for the language, under the System V convention. Most opcodes are AT&T mnemonics. */
export const machine = defineTarget({
  name: "x86-64",
  banks: {
    gpr: { registers: r64, bits: 64, narrow: { 32: r32, 8: r8 } },
    xmm: { registers: xmm, bits: 128 },
  },
  special: ["flags"],
  classes: { i64: r64, i32: r32, i8: r8, f64: xmm },
  widths: { f64: 64 },
  convention: {
    arguments: ["rdi", "rsi", "rdx", "rcx", "r8", "r9", ...xmm.slice(0, 8)],
    results: ["rax", "rdx", "xmm0", "xmm1"],
    calleeSaved: ["rbx", "rbp", "r12", "r13", "r14", "r15"],
    stackAlignment: 16,
    returnAddressSize: 8,
  },
  instructions: {
    integer: { defs: ["i64"], uses: ["imm64"], pure: true },
    real: { defs: ["f64"], uses: ["fimm"], pure: true },
    address: { defs: ["i64"], uses: ["symbol"], pure: true },
    getElement: { defs: ["i64"], uses: ["slot", "i64"] },
    setElement: { uses: ["slot", "i64", "i64"] },

    addq: { ...binary("i64"), ...FLAGS, ...COMMUTES },
    addl: { ...binary("i32"), ...FLAGS, ...COMMUTES },
    subq: { ...binary("i64"), ...FLAGS },
    subl: { ...binary("i32"), ...FLAGS },
    imulq: { ...binary("i64"), ...FLAGS, ...COMMUTES },
    imull: { ...binary("i32"), ...FLAGS, ...COMMUTES },
    andq: { ...binary("i64"), ...FLAGS, ...COMMUTES },
    andl: { ...binary("i32"), ...FLAGS, ...COMMUTES },
    xorq: { ...binary("i64"), ...FLAGS, ...COMMUTES },
    xorl: { ...binary("i32"), ...FLAGS, ...COMMUTES },
    shlq: shift("i64"),
    shll: shift("i32"),
    sarq: shift("i64"),
    sarl: shift("i32"),
    idivq: divide("i64"),
    idivl: divide("i32"),
    addsd: { ...binary("f64"), ...COMMUTES },
    mulsd: { ...binary("f64"), ...COMMUTES },
    subsd: binary("f64"),
    divsd: binary("f64"),

    movslq: convert("i64", "i32"),
    movzbq: convert("i64", "i8"),
    cvtsi2sdq: convert("f64", "i64"),
    cvttsd2siq: convert("i64", "f64"),

    cmpq: compare("i64"),
    cmpl: compare("i32"),
    ucomisd: compare("f64"),
    setl: setIf,
    sete: setIf,
    seta: setIf,
    jumpIfZero: { role: "branch", uses: ["i64", "block"], orStack: [0], ...FLAGS },

    // The allocator and the builder add these themselves.
    call: { role: "call", uses: ["symbol"] },
    ret: { role: "return" },
    jmp: { role: "jump", uses: ["block"] },
    adjust: { role: "adjust-stack", uses: ["imm"] },
    movq: { role: "copy", defs: ["i64"], uses: ["i64"] },
    movl: { role: "copy", defs: ["i32"], uses: ["i32"] },
    movaps: { role: "copy", defs: ["f64"], uses: ["f64"] },
    xchgq: { role: "swap", defs: ["i64", "i64"], uses: ["i64", "i64"] },
    storeq: { role: "spill", uses: ["i64", "slot"] },
    storel: { role: "spill", uses: ["i32", "slot"] },
    storesd: { role: "spill", uses: ["f64", "slot"] },
    loadq: { role: "reload", defs: ["i64"], uses: ["slot"] },
    loadl: { role: "reload", defs: ["i32"], uses: ["slot"] },
    loadsd: { role: "reload", defs: ["f64"], uses: ["slot"] },
  },
});
