// cpus: gfx908 gfx90a gfx942 gfx950
//
// C = A * B^T on the matrix cores, for half-precision A (m x k) and B (n x k). Each wave keeps a 64 x 64 tile of C in
// four 512-bit accumulators, and loads the next slice of A and B while it multiplies the current one.

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define TILES 2 // 32 x 32 tiles along each side of a wave's part of C
#define DEPTH 4 // steps of 8 along k in each slice

typedef struct {
  half4 a[TILES][DEPTH], b[TILES][DEPTH];
} Slice;

static inline __attribute__((always_inline)) Slice load_slice(global const half4 *a, global const half4 *b, int stride) {
  Slice slice;
#pragma unroll
  for (int tile = 0; tile < TILES; tile++)
#pragma unroll
    for (int step = 0; step < DEPTH; step++) {
      slice.a[tile][step] = a[32 * tile * stride + 2 * step];
      slice.b[tile][step] = b[32 * tile * stride + 2 * step];
    }
  return slice;
}

kernel __attribute__((reqd_work_group_size(256, 1, 1))) void
mfma_gemm(global const half4 *a, global const half4 *b, global float *c, int m, int n, int k, float alpha) {
  int lane = __builtin_amdgcn_workitem_id_x() % 64, wave = __builtin_amdgcn_workitem_id_x() / 64;
  int top = (2 * __builtin_amdgcn_workgroup_id_y() + wave / 2) * 32 * TILES;
  int left = (2 * __builtin_amdgcn_workgroup_id_x() + wave % 2) * 32 * TILES;
  int stride = k / 4;
  a += (top + lane % 32) * stride + lane / 32;
  b += (left + lane % 32) * stride + lane / 32;

  float16 sum[TILES][TILES] = {0};
  Slice current = load_slice(a, b, stride);
  for (int at = 0; at < stride; at += 2 * DEPTH) {
    int ahead = at + 2 * DEPTH < stride ? at + 2 * DEPTH : at;
    Slice next = load_slice(a + ahead, b + ahead, stride);
#pragma unroll
    for (int step = 0; step < DEPTH; step++)
#pragma unroll
      for (int i = 0; i < TILES; i++)
#pragma unroll
        for (int j = 0; j < TILES; j++)
          sum[i][j] = __builtin_amdgcn_mfma_f32_32x32x8f16(current.a[i][step], current.b[j][step], sum[i][j], 0, 0, 0);
    current = next;
  }

#pragma unroll
  for (int i = 0; i < TILES; i++)
#pragma unroll
    for (int j = 0; j < TILES; j++) {
      int column = left + 32 * j + lane % 32;
      if (column >= n || top + 32 * i >= m)
        continue;
#pragma unroll
      for (int e = 0; e < 16; e++)
        c[(top + 32 * i + 8 * (e / 4) + 4 * (lane / 32) + e % 4) * n + column] = alpha * sum[i][j][e];
    }
}

typedef float float32 __attribute__((ext_vector_type(32)));

// Sums of outer products, in the widest accumulators there are. Seven of 1024 bits leave little room for anything else.
#define SUMS 7

kernel __attribute__((reqd_work_group_size(64, 1, 1))) void
mfma_outer_products(global const float16 *x, global const float16 *y, global float32 *out, int count) {
  int lane = __builtin_amdgcn_workitem_id_x();
  float32 sums[SUMS];
#pragma unroll
  for (int i = 0; i < SUMS; i++)
    sums[i] = out[64 * i + lane];
  float16 weights = y[lane];
  for (int at = 0; at < count; at++) {
    float16 values = x[64 * at + lane];
#pragma unroll
    for (int step = 0; step < 16; step++)
      sums[step % SUMS] = __builtin_amdgcn_mfma_f32_32x32x1f32(values[step], weights[step], sums[step % SUMS], 0, 0, 0);
  }
#pragma unroll
  for (int i = 0; i < SUMS; i++)
    out[64 * i + lane] = sums[i];
}
