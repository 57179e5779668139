export const HELP = `ssara: SSA-based register allocation for LLVM Machine IR

Usage:
  ssara alloc IN -o OUT               Virtual registers in, physical registers out
  ssara run --passes a,b IN -o OUT    Chosen passes: none, rebuild-ssa, remat, split, spill,
                                      assign, copy-prop, coerce-vectors
  ssara next-use IN                   Next-use distances at every instruction
  ssara check BEFORE AFTER            Prove that AFTER is a right allocation of BEFORE

IN is what 'llc -stop-before=greedy' prints. '-' is standard input or output.

Options of alloc and run:
  --stats[=json]                      Print registers, budgets, spills and moves
  --verify                            Verify after each pass, and check the result

Options of all commands:
  --mtriple T, --mcpu C, --mattr F    Supply or override the target, as for llc
  --vgprs N, --sgprs N                Lower the budget
  --limit BANK=N                      The same for any bank, such as agpr or gpr
  -h, --help, --version

Exit status: 0 done; 1 the input is wrong, cannot be allocated, or failed the check; 2 wrong usage.
`;
