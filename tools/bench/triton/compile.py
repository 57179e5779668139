"""Prints a kernel as LLVM IR. No GPU is needed: compile.py CPU VARIANT, where VARIANT is JSON from `triton.ts`."""

import json
import sys

import kernels
import triton
from triton.backends.compiler import GPUTarget

cpu, variant = sys.argv[1], json.loads(sys.argv[2])
kernel, constants = getattr(kernels, variant["kernel"]), variant["constants"]
signature = {name: "constexpr" if name in constants else variant["types"].get(name, "i32") for name in kernel.arg_names}


def facts_of(kind):
    """What Triton's launcher finds of ordinary tensors: aligned, and smaller than 2 GB."""
    return [["tt.divisibility", 16]] + ([["tt.pointer_range", 32]] if kind.startswith("*") else [])


facts = {(at,): facts_of(kind) for at, kind in enumerate(signature.values()) if kind[0] in "*i"}
source = triton.compiler.ASTSource(kernel, signature, constants, facts)
target = GPUTarget("hip", cpu, variant["waveSize"])
print(triton.compile(source, target=target, options=variant["options"]).asm["llir"])
