// cpus: gfx1100 gfx1200
//
// C = A * B^T with the wave matrix instructions, for half-precision A (m x k) and B (n x k). Each wave keeps a 64 x 64
// tile of C in sixteen 256-bit accumulators.

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

// One 16 x 16 x 16 step of D = A * B + C in wave32. On gfx11 each half of the wave holds all of A and B; on gfx12 each
// holds half of the depth.

#ifdef __GFX12__
typedef half8 Fragment;
#define FRAGMENTS_PER_STEP 2
#define MULTIPLY_ADD __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12
#define ROW_OF(element, lane) ((element) + 8 * ((lane) / 16))
#else
typedef half16 Fragment;
#define FRAGMENTS_PER_STEP 1
#define MULTIPLY_ADD __builtin_amdgcn_wmma_f32_16x16x16_f16_w32
#define ROW_OF(element, lane) (2 * (element) + (lane) / 16)
#endif

#define TILES 4 // 16 x 16 tiles along each side of a wave's part of C

kernel __attribute__((reqd_work_group_size(128, 1, 1))) void
wmma_gemm(global const Fragment *a, global const Fragment *b, global float *c, int m, int n, int k, float alpha) {
  int lane = __builtin_amdgcn_workitem_id_x() % 32, wave = __builtin_amdgcn_workitem_id_x() / 32;
  int top = (2 * __builtin_amdgcn_workgroup_id_y() + wave / 2) * 16 * TILES;
  int left = (2 * __builtin_amdgcn_workgroup_id_x() + wave % 2) * 16 * TILES;
  int stride = k / 16 * FRAGMENTS_PER_STEP, part = lane / 16 % FRAGMENTS_PER_STEP;
  a += (top + lane % 16) * stride + part;
  b += (left + lane % 16) * stride + part;

  float8 sum[TILES][TILES] = {0};
  for (int at = 0; at < stride; at += FRAGMENTS_PER_STEP) {
    Fragment rows[TILES], columns[TILES];
#pragma unroll
    for (int tile = 0; tile < TILES; tile++) {
      rows[tile] = a[16 * tile * stride + at];
      columns[tile] = b[16 * tile * stride + at];
    }
#pragma unroll
    for (int i = 0; i < TILES; i++)
#pragma unroll
      for (int j = 0; j < TILES; j++)
        sum[i][j] = MULTIPLY_ADD(rows[i], columns[j], sum[i][j]);
  }

#pragma unroll
  for (int i = 0; i < TILES; i++)
#pragma unroll
    for (int j = 0; j < TILES; j++) {
      int column = left + 16 * j + lane % 16;
      if (column >= n || top + 16 * i >= m)
        continue;
#pragma unroll
      for (int e = 0; e < 8; e++)
        c[(top + 16 * i + ROW_OF(e, lane)) * n + column] = alpha * sum[i][j][e];
    }
}
