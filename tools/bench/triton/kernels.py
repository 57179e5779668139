"""Matrix kernels as people write them in Triton: GEMM, flash attention and its gradient, and layer norm's gradient."""

import triton
import triton.language as tl


@triton.jit
def tile(base, rows, stride, columns):
    return base + rows[:, None] * stride + columns[None, :]


@triton.jit
def transposed_tile(base, rows, stride, columns):
    return base + rows[None, :] * stride + columns[:, None]


@triton.jit
def gemm(a, b, c, m, n, k, M: tl.constexpr, N: tl.constexpr, K: tl.constexpr, GELU: tl.constexpr):
    i = M * tl.program_id(0) + tl.arange(0, M)
    j = N * tl.program_id(1) + tl.arange(0, N)
    inner = tl.arange(0, K)
    a_tile, b_tile = tile(a, i, k, inner), transposed_tile(b, j, k, inner)
    product = tl.zeros((M, N), tl.float32)
    for done in range(0, k, K):
        lhs = tl.load(a_tile, mask=(i[:, None] < m) & (inner[None, :] < k - done), other=0.0)
        rhs = tl.load(b_tile, mask=(j[None, :] < n) & (inner[:, None] < k - done), other=0.0)
        product = tl.dot(lhs, rhs, product)
        a_tile += K
        b_tile += K
    if GELU:
        product *= tl.sigmoid(1.702 * product)
    tl.store(tile(c, i, n, j), product.to(c.dtype.element_ty), mask=(i[:, None] < m) & (j[None, :] < n))


@triton.jit
def attention(q, k, v, o, lse, tokens, scale, M: tl.constexpr, N: tl.constexpr, D: tl.constexpr, CAUSAL: tl.constexpr):
    head = tl.program_id(1) * tokens * D
    i = M * tl.program_id(0) + tl.arange(0, M)
    d = tl.arange(0, D)
    query = tl.load(tile(q + head, i, D, d))
    highest = tl.full((M,), float("-inf"), tl.float32)
    denominator = tl.zeros((M,), tl.float32)
    result = tl.zeros((M, D), tl.float32)
    for first in range(0, M * (tl.program_id(0) + 1) if CAUSAL else tokens, N):
        j = first + tl.arange(0, N)
        logits = tl.dot(query, tl.load(transposed_tile(k + head, j, D, d))) * scale
        if CAUSAL:
            logits = tl.where(i[:, None] >= j[None, :], logits, -1.0e6)
        raised = tl.maximum(highest, tl.max(logits, 1))
        p = tl.exp2(logits - raised[:, None])
        decay = tl.exp2(highest - raised)
        denominator = denominator * decay + tl.sum(p, 1)
        value = tl.load(tile(v + head, j, D, d))
        result = tl.dot(p.to(value.dtype), value, result * decay[:, None])
        highest = raised
    tl.store(lse + tl.program_id(1) * tokens + i, highest + tl.log2(denominator))
    tl.store(tile(o + head, i, D, d), (result / denominator[:, None]).to(o.dtype.element_ty))


@triton.jit
def attention_back(q, k, v, do, dk, dv, lse, delta, tokens, scale, M: tl.constexpr, N: tl.constexpr, D: tl.constexpr):
    head = tl.program_id(1) * tokens * D
    j = N * tl.program_id(0) + tl.arange(0, N)
    d = tl.arange(0, D)
    own = tile(head, j, D, d)
    key, value = tl.load(k + own), tl.load(v + own)
    key_gradient = tl.zeros((N, D), tl.float32)
    value_gradient = tl.zeros((N, D), tl.float32)
    for first in range(N * tl.program_id(0), tokens, M):
        i = first + tl.arange(0, M)
        query = tl.load(transposed_tile(q + head, i, D, d))
        p = tl.exp2(tl.dot(key, query) * scale - tl.load(lse + i)[None, :])
        p = tl.where(i[None, :] >= j[:, None], p, 0.0)
        output_gradient = tl.load(tile(do + head, i, D, d))
        value_gradient = tl.dot(p.to(key.dtype), output_gradient, value_gradient)
        logit_gradient = p * (tl.dot(value, tl.trans(output_gradient)) - tl.load(delta + i)[None, :])
        key_gradient = tl.dot(logit_gradient.to(key.dtype), tl.trans(query), key_gradient)
    tl.store(dk + own, (key_gradient * scale).to(key.dtype))
    tl.store(dv + own, value_gradient.to(key.dtype))


@triton.jit
def layer_norm_back(x, dy, w, dx, dw, db, mean, rstd, rows, width, WIDTH: tl.constexpr):
    j = tl.arange(0, WIDTH)
    exists = j < width
    gain = tl.load(w + j, mask=exists, other=0.0).to(tl.float32)
    gain_gradient = tl.zeros((WIDTH,), tl.float32)
    bias_gradient = tl.zeros((WIDTH,), tl.float32)
    for i in range(tl.program_id(0), rows, tl.num_programs(0)):
        inverse = tl.load(rstd + i)
        x_hat = (tl.load(x + i * width + j, mask=exists, other=0.0).to(tl.float32) - tl.load(mean + i)) * inverse
        gradient = tl.load(dy + i * width + j, mask=exists, other=0.0).to(tl.float32)
        scaled = gradient * gain
        shared = (x_hat * tl.sum(x_hat * scaled) + tl.sum(scaled)) / width
        tl.store(dx + i * width + j, ((scaled - shared) * inverse).to(dx.dtype.element_ty), mask=exists)
        gain_gradient += gradient * x_hat
        bias_gradient += gradient
    tl.store(dw + tl.program_id(0) * width + j, gain_gradient, mask=exists)
    tl.store(db + tl.program_id(0) * width + j, bias_gradient, mask=exists)
