import {
  FunctionError,
  llvmArchitecture,
  type MachineFunction,
  type Target,
  type TargetOptions,
} from "@ssara/mir-ir/internal";
import { amdgpuTarget } from "@ssara/target-amdgpu";
import { riscvTarget } from "@ssara/target-riscv";
import { x86Target } from "@ssara/target-x86";
import { isTargetSource, type TargetSource, targetFrom } from "./options.js";

const TARGETS = { amdgcn: amdgpuTarget, riscv64: riscvTarget, x86_64: x86Target };

/**
 * The built-in target for a function, by its module's triple or the one in `options`. Without either, a processor or
 * a register class that only one target has decides.
 *
 * @throws {@link FunctionError} if there is no description of that target.
 */
export function targetFor(fn: MachineFunction, options: TargetOptions = {}): Target {
  const triple = options.triple ?? fn.module?.triple ?? guessTriple(fn, options);
  if (triple === undefined) throw new FunctionError(fn, "the file names no target triple; give one, as with --mtriple");
  // The RISC-V target knows best how to say that it has no 32-bit form.
  const architecture = llvmArchitecture(triple.replace(/^riscv32/, "riscv64"));
  if (architecture) return TARGETS[architecture](fn, { ...options, triple });
  throw new FunctionError(
    fn,
    `there is no description of the target ${triple}; the known ones are amdgcn, riscv64 and x86_64`,
  );
}

export function resolveTarget(fn: MachineFunction, choice?: TargetOptions | TargetSource): Target {
  return isTargetSource(choice) ? targetFrom(choice, fn) : targetFor(fn, choice);
}

function guessTriple(fn: MachineFunction, { cpu }: TargetOptions): string | undefined {
  const processor = cpu ?? fn.module?.irFunction(fn.name)?.attributes.get("target-cpu");
  const isAmdgpu =
    processor?.startsWith("gfx") || fn.registers.some(({ className }) => /^[sva](gpr|reg)_\d/.test(className));
  return isAmdgpu ? "amdgcn" : undefined;
}
