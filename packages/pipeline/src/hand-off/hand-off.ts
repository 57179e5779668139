import {
  addressAsmLabels,
  FunctionError,
  llvmArchitecture,
  type MachineFunction,
  MirModule,
  type TargetOptions,
} from "@ssara/mir-ir/internal";
import { type AmdgpuHandOff, amdgpuHandOff, makeLoadable } from "@ssara/target-amdgpu";
import { riscvLossIn } from "@ssara/target-riscv";
import { x86LossIn, x86Mend } from "@ssara/target-x86";
import { watchAssignment } from "../assignment.js";
import { isTargetSource, type PipelineOptions } from "../options.js";
import { numberAssemblyGroups } from "./assembly-groups.js";
import { fixLocalBlock, lossInFrame } from "./local-block.js";
import { labelUnmergeable } from "./no-merge.js";
import { withoutUnreached } from "./unreached.js";

interface CpuHandOff {
  readonly lossIn: (fn: MachineFunction) => string | undefined;
  readonly mend?: (fn: MachineFunction) => void;
}

const CPUS = { riscv64: { lossIn: riscvLossIn }, x86_64: { lossIn: x86LossIn, mend: x86Mend } };

/**
 * MIR text drops state that llc needs after allocation. This states it again in terms that llc reads, or refuses the
 * function. Inside LLVM nothing is dropped, so the plugin has no use for it.
 */
export class HandOff {
  private readonly options: TargetOptions;
  private readonly amdgpu: AmdgpuHandOff | undefined;
  private readonly cpu: CpuHandOff | undefined;
  /** Whether a whole allocation is asked for, and not passes of the caller's choice. */
  private readonly isAllocation: boolean;

  constructor(
    private readonly module: MirModule,
    { passes, target = {} }: PipelineOptions,
  ) {
    this.isAllocation = passes === undefined;
    this.options = isTargetSource(target) ? {} : target;
    const architecture = llvmArchitecture(this.options.triple ?? module.triple ?? "");
    if (architecture === "amdgcn") this.amdgpu = amdgpuHandOff(module, this.options);
    else this.cpu = architecture && CPUS[architecture];
  }

  /**
   * Call it before the passes. Afterwards, the result tells whether they have assigned registers, so that llc is to
   * finish the functions.
   *
   * @throws FunctionError as soon as that is known, if a function has lost something that cannot be stated again.
   */
  watch(functions: readonly MachineFunction[]): () => boolean {
    const refusal = functions.map((fn) => this.refusalOf(fn)).find(Boolean);
    if (refusal && this.isAllocation) throw refusal;
    if (this.isAllocation) return () => true;
    const watches = functions.map(watchAssignment);
    return () => {
      const isAssigned = watches.some((watch) => watch());
      if (refusal && isAssigned) throw refusal;
      return isAssigned;
    };
  }

  /** Respells what llc prints but cannot read, whatever passes have run. A file may lack its triple. */
  makeLoadable(functions: readonly MachineFunction[]): void {
    if (!this.cpu) for (const fn of functions) makeLoadable(fn, this.options);
  }

  private refusalOf(fn: MachineFunction): FunctionError | undefined {
    const loss = this.lossOnAnyTarget(fn) ?? this.amdgpu?.lossIn(fn) ?? this.cpu?.lossIn(fn);
    return loss ? refusalFor(fn, loss) : undefined;
  }

  /**
   * Call it last, just before printing.
   *
   * @throws FunctionError if the function's spills make it depend on something that was lost.
   */
  mend(fn: MachineFunction): void {
    const loss = this.cpu?.lossIn(fn);
    if (loss) throw refusalFor(fn, loss);
    this.cpu?.mend?.(fn);
    fixLocalBlock(fn);
    addressAsmLabels(fn);
    numberAssemblyGroups(fn);
    labelUnmergeable(fn);
    this.amdgpu?.mend(fn);
  }

  /** The IR module to print before the machine functions of these names. It holds no function itself. */
  mendedModule(names: readonly string[]): MirModule {
    const { module, amdgpu } = this;
    if (!amdgpu || module.ir === undefined) return new MirModule(module.ir);
    const indent = /^ +(?=\S)/m.exec(module.ir)?.[0] ?? "  ";
    const globals = amdgpu.globalsFor(names).map((line) => `${indent}${line}\n`);
    return new MirModule(amdgpu.amend(withoutUnreached(module, names), names) + globals.join(""));
  }

  private lossOnAnyTarget(fn: MachineFunction): string | undefined {
    if (this.module.ir === undefined) return lossInFrame(fn);
    if (fn.name === "") return "a function without a name";
    if (fn.blocks.some(({ label }) => /[(,] ?landing-pad\b/.test(label)))
      return "the exception tables of its landing pads";
    if (this.module.irSource(fn.name)?.rest.includes("@llvm.gcroot(")) return "the roots that llvm.gcroot declares";
    if (fn.fields.list("constants").some(({ isTargetSpecific }) => isTargetSpecific === "true"))
      return "a constant of the target's own kind, as the large code model makes";
    return lossInFrame(fn);
  }
}

function refusalFor(fn: MachineFunction, loss: string): FunctionError {
  const advice = "compile it with the LLVM plugin, whose path 'ssara plugin' prints";
  return new FunctionError(fn, `MIR text cannot carry ${loss}; ${advice}`);
}
