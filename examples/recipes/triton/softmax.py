"""Compiles a softmax for the GPU that is named, which need not be present: softmax.py gfx942 OUT.hsaco"""

import sys
from pathlib import Path

import ssara_triton  # noqa: F401
import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget


@triton.jit
def softmax(rows, WIDTH: tl.constexpr):
    row = rows + tl.program_id(0) * WIDTH + tl.arange(0, WIDTH)
    values = tl.load(row)
    weights = tl.exp(values - tl.max(values))
    tl.store(row, weights / tl.sum(weights))


gpu, output = sys.argv[1:]
source = triton.compiler.ASTSource(softmax, {"rows": "*fp32", "WIDTH": "constexpr"}, {"WIDTH": 2048})
kernel = triton.compile(source, target=GPUTarget("hip", gpu, 64 if gpu.startswith("gfx9") else 32))
Path(output).write_bytes(kernel.asm["hsaco"])
