export const HELP = `ssara: SSA-based register allocation for LLVM Machine IR

Usage:
  ssara alloc IN -o OUT               Virtual registers in, physical registers out
  ssara run --passes a,b IN -o OUT    Chosen passes: none, rebuild-ssa, remat, split, spill,
                                      assign, copy-prop, coerce-vectors, schedule,
                                      choose-occupancy, choose-banks, whole-wave,
                                      choose-forms, hide-latency
  ssara next-use IN                   Next-use distances at every instruction
  ssara check BEFORE AFTER            Prove that AFTER is a right allocation of BEFORE
  ssara report IN [-o OUT.html]       Where pressure comes from, and what it costs
  ssara compile IN -o OUT [-- ARGS]   .cl, .hip, .c, .cpp, .ll or .bc to .s, .o or .hsaco;
                                      ARGS go to clang, or for LLVM IR to llc
  ssara cc [OPTIONS] COMPILER ARGS    Run a compile command with ssara in it
  ssara doctor [COMPILER]             Say how ssara gets into a compiler, or what to install
  ssara triton                        Print the folder of the Python module ssara_triton
  ssara server status|stop|start      Control the resident allocator, which starts and ends by itself
  ssara plugin                        Print the path of the LLVM plugin, building it on first use
  ssara graph IN [-o OUT.dot]         The flow graph with its live values, for Graphviz
  ssara reduce IN -o OUT -- COMMAND   Shrink IN while COMMAND still fails on it; {} is the file

IN is what 'llc -stop-before=greedy' prints, except for compile; report takes either,
or a folder that the plugin's --report has filled. '-' is standard input or output.

Options of alloc and run:
  --stats[=json]                      Print registers, budgets, spills and moves
  --verify                            Verify after each pass, and prove the result
  --no-proof                          Do not prove the result, as alloc otherwise does

Options of alloc, compile, report and plugin:
  --effort 1|2|3                      Above 1, allocate each function in several ways, and keep
                                      the one with the fewest estimated cycles

Options of alloc, run, compile, report, graph and plugin, for passes of your own:
  --load FILE.js                      Add the passes, policy or analyses that the module exports
  --print-before a,b                  Print each function before these passes, or before all
  --print-after a,b                   The same after them. Both also print a function that fails
  --print-function NAME               Print only this function
  --check-each                        Verify and check after each pass, to name the one at fault

Options of graph:
  --passes a,b                        Run these first
  --function NAME                     Draw only this function
  --no-code                           Leave the instructions out

Options of reduce:
  --match REGEX                       Keep a failure that prints this, not one with the same message
  --timeout SECONDS                   End each run after this long. That may be the failure to keep

Options of report:
  --json                              Print the figures as JSON, in place of the summary
  --baseline OLD.json                 Print what is worse than in that JSON, and fail if anything is
  --no-budgets                        Do not allocate again under other budgets
  --cxxfilt P                         llvm-cxxfilt, if it is not on PATH

Options of compile:
  --via plugin|text                   Run inside LLVM, or between two runs of llc. By default,
                                      the plugin if it can be built
  --compare                           Print registers, spills, occupancy and estimated cycles
                                      beside plain LLVM's
  --verify                            Fail unless every function is allocated and proved
  --no-proof                          Do not prove each function
  -j, --jobs N                        Through text, allocate on N threads
  --emit s|o|hsaco                    What to write, if OUT's name does not tell

Options of report and compile:
  -x cl|hip|c|c++|ll|bc               The language, if IN's name does not tell
  --clang P, --llc P, --lld P         LLVM's programs (21 or later), if they are not on PATH

Options of cc, and of plugin, which builds them into the file that it prints:
  --strict                            Make it an error to leave a function to Greedy
  --no-proof                          Apply results without proving them
  --audit                             Keep Greedy's allocation, and prove that
  --host                              Also take the host's code of a HIP, CUDA or OpenMP build
  --save-temps DIR                    Keep each function as MIR, before and after
  --report DIR                        Keep each function's report, for 'ssara report DIR'
  --time-limit SECONDS                Leave a function to Greedy after so long (600; 0 for no limit)
  --fixed-options                     Ignore SSARA_OPTIONS, which keeps ccache's direct mode
  --llvm-config P                     The LLVM to build against

Options of all commands (plugin and cc take all but the target):
  --mtriple T, --mcpu C, --mattr F    Supply or override the target, as for llc.
                                      C may be a target ID, such as gfx942:xnack-
  --vgprs N, --sgprs N                Lower the budget
  --limit BANK=N                      The same for any bank, such as agpr or gpr
  --dynamic-lds [KERNEL=]BYTES        The LDS that a kernel's launch asks for, which bounds its waves.
                                      Without KERNEL, for all that have some and state no size
  --no-scratch-for-waves              Never spill to scratch for the sake of more waves
  -h, --help, --version

Exit status: 0 done; 1 the input is wrong, cannot be allocated, or failed the check; 2 wrong usage.
cc ends with the compiler's status. SSARA_SERVER=off turns the server off.
`;
