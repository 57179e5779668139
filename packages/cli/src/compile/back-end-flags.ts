// Most of clang's flags end up in the IR. These go to its back end directly, so llc never hears of them. They are
// spelled as clang's driver hands them to its compiler proper, which settles aliases, negations and defaults.

/** Each with llc's flag for the same thing. One that ends in `=` takes a value. */
const TRANSLATED: Readonly<Record<string, string>> = {
  "-O1": "-O1",
  "-Og": "-O1",
  "-O3": "-O3",
  "-Ofast": "-O3",
  "-ffunction-sections": "-function-sections",
  "-fdata-sections": "-data-sections",
  "-fno-unique-section-names": "-unique-section-names=false",
  "-fseparate-named-sections": "-separate-named-sections",
  "-fno-zero-initialized-in-bss": "-nozero-initialized-in-bss",
  "-fno-use-init-array": "-use-ctors",
  "-faddrsig": "-addrsig",
  "-fstack-size-section": "-stack-size-section",
  "-femulated-tls": "-emulated-tls",
  "-enable-tlsdesc": "-enable-tlsdesc",
  "-ffp-contract=fast": "-fp-contract=fast",
  "-ffp-contract=off": "-fp-contract=off",
  "-falign-loops=": "-align-loops=",
  "-fforce-dwarf-frame": "-force-dwarf-frame-section",
  "-femit-dwarf-unwind=": "-emit-dwarf-unwind=",
  "-debugger-tuning=": "-debugger-tune=",
  "-gstrict-dwarf": "-strict-dwarf",
  "-fbinutils-version=": "-binutils-version=",
  "-fno-verbose-asm": "-asm-verbose=false",
  "-fno-xray-function-index": "-xray-function-index=false",
  "-no-integrated-as": "-no-integrated-as",
  "-mrelax-all": "-mc-relax-all",
  "-massembler-fatal-warnings": "-fatal-warnings",
  "-massembler-no-warn": "-no-warn",
  "-msave-temp-labels": "-save-temp-labels",
  "--crel": "-crel",
  "-Rpass=": "-pass-remarks=",
  "-Rpass-missed=": "-pass-remarks-missed=",
  "-Rpass-analysis=": "-pass-remarks-analysis=",
};

/** Those that llc lacks, or that act on both sides of allocation. Each has the name by which users know it. */
const REFUSED: Readonly<Record<string, string>> = {
  "-fbasic-block-sections=": "-fbasic-block-sections",
  "-fbasic-block-address-map": "-fbasic-block-address-map",
  "-fsplit-machine-functions": "-fsplit-machine-functions",
  "-fpartition-static-data-sections": "-fpartition-static-data-sections",
  "-fexperimental-call-graph-section": "-fexperimental-call-graph-section",
  "-fembed-bitcode=": "-fembed-bitcode",
  "-exception-model=": "the choice of an exception model",
  "-stack-usage-file": "-fstack-usage",
  "-opt-record-file": "-fsave-optimization-record",
  "-split-dwarf-file": "-gsplit-dwarf",
  "--compress-debug-sections=": "-gz",
  "-mnoexecstack": "-Wa,--noexecstack",
};

/** LLVM's own options that choose another allocator, or another part of the pipeline. */
const OWN_PIPELINE =
  /^--?(O0$|O=0$|(\w+-)?regalloc(=|$)|optimize-regalloc|(start|stop)-(before|after)|run-pass|enable-new-pm)/;

/** Those of llc's flags that do not go with stopping before Greedy and starting there again. */
export function conflictsWithTwoRuns(flags: readonly string[]): string[] {
  return flags.filter((flag) => OWN_PIPELINE.test(flag));
}

/** What llc must be told to finish the job of `clang -cc1` with these arguments, and what it cannot be told. */
export function backEndFlags(job: readonly string[]): { forLlc: string[]; refused: string[] } {
  const forLlc: string[] = [];
  const refused: string[] = [];
  for (const [at, word] of job.entries()) {
    const name = word.slice(0, word.indexOf("=") + 1) || word;
    if (job[at - 1] === "-mllvm") forLlc.push(word);
    else if (!word.startsWith("-")) continue;
    else if (word in TRANSLATED) forLlc.push(TRANSLATED[word]);
    else if (name in TRANSLATED) forLlc.push(TRANSLATED[name] + word.slice(name.length));
    else if (name in REFUSED && !/=(none|off|dwarf)$/.test(word)) refused.push(REFUSED[name]);
  }
  return { forLlc, refused: [...refused, ...conflictsWithTwoRuns(forLlc)] };
}
