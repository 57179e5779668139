"""Compiles kernels with Triton, which needs no GPU: compile.py CPU, with a JSON list of variants on standard input.

It prints a JSON list with each one's assembly, and with what Triton gave its code generator to get that.
"""

import json
import sys

import kernels
import triton
from triton._C.libtriton import llvm
from triton.backends.compiler import GPUTarget

requests = []


def translate_and_note(ir, triple, processor, features, flags, fuses, *more, translate=llvm.translate_to_asm):
    requests.append(dict(ir=ir, triple=triple, processor=processor, features=features, flags=flags, fusesFloats=fuses))
    return translate(ir, triple, processor, features, flags, fuses, *more)


def facts_of(kind):
    """What Triton's launcher finds of ordinary tensors: aligned, and smaller than 2 GB."""
    return [["tt.divisibility", 16]] + ([["tt.pointer_range", 32]] if kind.startswith("*") else [])


def compile_variant(cpu, variant):
    kernel, constants, types = getattr(kernels, variant["kernel"]), variant["constants"], variant["types"]
    signature = {name: "constexpr" if name in constants else types.get(name, "i32") for name in kernel.arg_names}
    facts = {(at,): facts_of(kind) for at, kind in enumerate(signature.values()) if kind[0] in "*i"}
    source = triton.compiler.ASTSource(kernel, signature, constants, facts)
    compiled = triton.compile(source, target=GPUTarget("hip", cpu, variant["waveSize"]), options=variant["options"])
    return {"assembly": compiled.asm["amdgcn"], "kernel": {**requests.pop(), "lds": compiled.metadata.shared}}


llvm.translate_to_asm = translate_and_note
json.dump([compile_variant(sys.argv[1], variant) for variant in json.load(sys.stdin)], sys.stdout)
