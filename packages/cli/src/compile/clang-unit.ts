import { existsSync } from "node:fs";
import { llvmArchitecture } from "@ssara/pipeline/internal";
import { Failure, usageError } from "../failure.js";
import { readBytes, textOf } from "../files.js";
import { generatesCode } from "../launcher/jobs.js";
import { jobsIn } from "../launcher/listing.js";
import { majorOf, PREFERRED_LLVM } from "../plugin/llvm-versions.js";
import { backEndFlags } from "./back-end-flags.js";
import { llcFlags, stopWhenAllocated } from "./llc-flags.js";
import { GPU_TRIPLE, impliedTriple, isX86, type Source, type Unit } from "./source.js";
import type { RunOptions, Toolchain } from "./toolchain.js";

/** Where Debian and Ubuntu put libclc, which defines `get_global_id` and OpenCL's other built-in functions. */
const LIBCLC = `/usr/lib/clc/${GPU_TRIPLE}.bc`;
/** What `--libclc-lib` stands for, which clang 21 lacks. */
const LINK_LIBCLC = ["-Xclang", "-mlink-builtin-bitcode", "-Xclang", LIBCLC];
/** clang's arguments with which users take charge of the device library themselves. */
const LIBRARY_ARGUMENT = /^(--rocm-path|--rocm-device-lib-path|--libclc-lib|-nogpulib|--no-offloadlib)/;
const MANGLED_NAME = /\b_Z\d/;

/** Source code, which clang compiles. Of HIP, only the device's code is compiled. */
export async function clangUnit(tools: Toolchain, source: Source): Promise<Unit> {
  const { path, language, target, processor, flags } = source;
  const triple = target.triple ?? impliedTriple(target);
  const isHip = language === "hip";
  const isGpu = llvmArchitecture(triple ?? "") === "amdgcn";
  if (isHip ? !processor : !triple || (triple.startsWith("amdgcn") && !processor))
    throw usageError("name the machine: --mcpu for a GPU, such as gfx942, or --mtriple for any other");

  const choosesLibrary = !isHip && isGpu && !flags.some((flag) => LIBRARY_ARGUMENT.test(flag));
  const wantsLibclc = choosesLibrary && language === "cl" && triple === GPU_TRIPLE;
  const version = await tools.versionOf("clang");
  const hasLibclc = wantsLibclc && (await readsLibclc(tools, version));
  const machine = isHip
    ? ["--cuda-device-only", "--no-gpu-bundle-output", `--offload-arch=${processor}`]
    : [`--target=${triple}`, ...(processor ? [`${isX86(triple) ? "-march" : "-mcpu"}=${processor}`] : [])];
  const command = (action: readonly string[]): string[] => [
    ...["-x", language, ...machine, "-O3"],
    ...(target.features?.split(",") ?? []).flatMap((feature) => ["-Xclang", "-target-feature", "-Xclang", feature]),
    ...(choosesLibrary ? ["-nogpulib"] : []),
    ...(hasLibclc ? LINK_LIBCLC : []),
    ...(process.stderr.isTTY ? ["-fcolor-diagnostics"] : []),
    ...flags,
    // clang would read a name that starts with one of these as an option, or as a file of options.
    ...[...action, "-o", "-", /^[-@]./.test(path) ? `./${path}` : path],
  ];
  const actions = {
    s: ["-S"],
    o: ["-c", ...(isHip ? ["-fhip-emit-relocatable"] : [])],
    mir: ["-S", "-mllvm", stopWhenAllocated(version)],
  };
  const listing = tools.messagesOf("clang", command([...actions[source.format], "-###"])).catch(async (error) => {
    // The listing would bury the driver's complaint, which the command itself prints alone.
    await tools.messagesOf("clang", command(actions[source.format]));
    throw error;
  });
  const job = compilerJob(await listing);
  const input = path === "-" ? await readBytes(path) : "";
  const run = async (action: readonly string[], options: RunOptions = {}): Promise<Buffer> => {
    const output = await tools.run("clang", command(action), { input, ...options });
    if (wantsLibclc && !hasLibclc && MANGLED_NAME.test(output.toString("latin1")))
      tools.say(
        `warning: OpenCL's built-in functions stay undefined; install the package libclc-${majorOf(version)}\n`,
      );
    return output;
  };
  // The user's flags may have named another machine than ours did.
  const argumentOf = (flag: string): string | undefined => job.find((_, at) => job[at - 1] === flag);
  const { forLlc, refused } = backEndFlags(job);

  return {
    compiler: "clang",
    triple: argumentOf("-triple") ?? "",
    optimizes: !job.includes("-O0"),
    needsOneRun: refused,
    compile(format, { plugin, isQuiet } = {}) {
      if (!plugin) return run(actions[format], { isQuiet });
      return run([...actions[format], `-fpass-plugin=${plugin.path}`], { env: plugin.env });
    },
    job,
    async lower(more = []) {
      // Flags that llc will honour are of no use to this run, and clang would say so.
      const ir = await run(["-S", "-emit-llvm", ...more, ...(source.format === "o" ? ["-Qunused-arguments"] : [])]);
      const chosen = { cpu: argumentOf("-target-cpu"), features: target.features };
      return { ir, flags: [...llcFlags(chosen, textOf(ir, `${path} (as IR)`)), ...forLlc] };
    },
  };
}

/** Only one version of libclc can be installed, and a clang cannot read the bitcode of a later one. */
async function readsLibclc(tools: Toolchain, version: string): Promise<boolean> {
  if (!existsSync(LIBCLC) || majorOf(version) >= PREFERRED_LLVM) return existsSync(LIBCLC);
  const args = ["-x", "cl", `--target=${GPU_TRIPLE}`, "-nogpulib", ...LINK_LIBCLC, "-S", "-emit-llvm", "-o", "-", "-"];
  return tools.messagesOf("clang", args).then(
    () => true,
    () => false,
  );
}

/** The arguments of the run of clang's compiler proper that makes machine code, from what `-###` prints. */
function compilerJob(listing: string): readonly string[] {
  const job = jobsIn(listing).find(generatesCode);
  if (job) return job;
  throw new Failure(
    "these flags make clang stop short of machine code, as -flto and -fgpu-rdc do\n" +
      "For such a build, give clang and its linker the plugin, whose path 'ssara plugin' prints.",
  );
}
