import type { FunctionReport } from "@ssara/pipeline";
import type { Toolchain } from "../compile/toolchain.js";
import { Failure } from "../failure.js";

/** A name of C++ or Rust. */
const MANGLED = /^_[ZR][\w.$]+$/;

/** Gives functions and their callees the names that they have in the source. */
export async function demangled(tools: Toolchain, functions: readonly FunctionReport[]): Promise<FunctionReport[]> {
  const all = functions.flatMap(({ name, banks }) => [name, ...banks.map(({ call }) => call?.callee ?? "")]);
  const names = [...new Set(all)].filter((name) => MANGLED.test(name));
  const plain = names.length > 0 ? await demangle(tools, names) : [];
  const plainNames = new Map<string | undefined, string>(plain.map((each, at) => [names[at], each]));
  return functions.map((report) => ({
    ...report,
    displayName: plainNames.get(report.name),
    banks: report.banks.map((bank) => {
      const callee = plainNames.get(bank.call?.callee);
      return bank.call && callee ? { ...bank, call: { ...bank.call, callee } } : bank;
    }),
  }));
}

async function demangle(tools: Toolchain, names: readonly string[]): Promise<string[]> {
  try {
    return String(await tools.run("cxxfilt", [], { input: names.join("\n") })).split("\n", names.length);
  } catch (error) {
    // A report on MIR needs nothing else of LLVM.
    if (!(error instanceof Failure)) throw error;
    tools.say(`warning: names stay mangled: ${error.message}\n`);
    return [];
  }
}
