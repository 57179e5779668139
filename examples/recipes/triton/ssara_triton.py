"""Import this before Triton compiles anything, and ssara allocates its kernels for AMD GPUs."""
import re, subprocess, triton

def use_ssara(backend, stages, options, language, capability):
    def compile_ir(ir, metadata):
        metadata["name"] = re.search(r"define amdgpu_kernel void @(\w+)", ir)[1]
        # The flags for llc are those that Triton gives its own LLVM.
        flags = ["-O3", "-relocation-model=pic", "-enable-no-nans-fp-math", "-trap-unreachable"]
        flags += ["-fp-contract=fast"] * options.enable_fp_fusion + ["-mattr=-real-true16"] * ("gfx11" in options.arch)
        command = ["ssara", "compile", "-", "-x", "ll", "--mcpu", options.arch, "-o", "-", "--", *flags]
        return subprocess.check_output(command, input=ir, text=True)
    if "amdgcn" in stages:
        stages["amdgcn"] = compile_ir

triton.knobs.runtime.add_stages_inspection_hook = use_ssara
# The key of Triton's cache leaves the hook out, so kernels from before would be found and used.
triton.knobs.cache.dir += "-ssara"
