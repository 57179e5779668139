// cpus: gfx908 gfx90a gfx942 gfx950 gfx1200
//
// Causal attention with a running softmax, for heads of 128 values. One wave takes SIDE queries and walks over the keys
// a block at a time. It computes the transposed scores K * Q^T, so that each thread holds scores of one query only, and
// they feed the product V^T * P^T without leaving their registers. `vt` is V transposed.

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#ifdef __GFX12__
#define SIDE 16 // of a tile of results; a wave has twice as many threads
#define PART 8  // values of an input that one thread holds: half of a step's depth
typedef half8 Fragment;
typedef float8 Tile;
#define MULTIPLY_ADD(a, b, c) __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12(a, b, c)
#else
#define SIDE 32
#define PART 4
typedef half4 Fragment;
typedef float16 Tile;
#define MULTIPLY_ADD(a, b, c) __builtin_amdgcn_mfma_f32_32x32x8f16(a, b, c, 0, 0, 0)
#endif

#define HEAD 128
#define KEY_TILES 2
#define ELEMENTS (SIDE / 2)
#define UNROLLED _Pragma("unroll") for

// The value in the thread that holds the other half of the same query.
static float partner(float value, int lane) {
  return __builtin_astype(__builtin_amdgcn_ds_bpermute(4 * (lane ^ SIDE), __builtin_astype(value, int)), float);
}

kernel __attribute__((reqd_work_group_size(2 * SIDE, 1, 1), amdgpu_waves_per_eu(2))) void
attention(global const Fragment *q, global const Fragment *k, global const Fragment *vt, global float *out, int length,
          float scale) {
  int lane = __builtin_amdgcn_workitem_id_x(), row = lane % SIDE, side = lane / SIDE;
  int first_query = __builtin_amdgcn_workgroup_id_x() * SIDE, query = first_query + row;

  Fragment queries[HEAD / PART / 2];
  UNROLLED(int step = 0; step < HEAD / PART / 2; step++) queries[step] = q[query * (HEAD / PART) + 2 * step + side];
  Tile result[HEAD / SIDE] = {0};
  float peak = -1e30f, total = 0;

  for (int first_key = 0; first_key < first_query + SIDE; first_key += KEY_TILES * SIDE) {
    Tile scores[KEY_TILES] = {0};
    float new_peak = peak;
    UNROLLED(int tile = 0; tile < KEY_TILES; tile++) {
      global const Fragment *keys = k + (first_key + tile * SIDE + row) * (HEAD / PART) + side;
      UNROLLED(int step = 0; step < HEAD / PART / 2; step++)
        scores[tile] = MULTIPLY_ADD(keys[2 * step], queries[step], scores[tile]);
      UNROLLED(int e = 0; e < ELEMENTS; e++) {
        int key = first_key + tile * SIDE + (e / PART * 2 + side) * PART + e % PART;
        scores[tile][e] = key <= query ? scores[tile][e] * scale : -1e30f;
        new_peak = __builtin_fmaxf(new_peak, scores[tile][e]);
      }
    }
    new_peak = __builtin_fmaxf(new_peak, partner(new_peak, lane));

    float decay = __builtin_amdgcn_exp2f(peak - new_peak);
    peak = new_peak;
    total *= decay;
    UNROLLED(int tile = 0; tile < HEAD / SIDE; tile++) result[tile] *= decay;

    UNROLLED(int step = 0; step < KEY_TILES * ELEMENTS / PART; step++) {
      Fragment weights;
      UNROLLED(int e = 0; e < PART; e++) {
        int at = step * PART + e;
        float weight = __builtin_amdgcn_exp2f(scores[at / ELEMENTS][at % ELEMENTS] - peak);
        total += weight;
        weights[e] = weight;
      }
      UNROLLED(int tile = 0; tile < HEAD / SIDE; tile++) {
        Fragment values = vt[((tile * SIDE + row) * length + first_key) / PART + 2 * step + side];
        result[tile] = MULTIPLY_ADD(values, weights, result[tile]);
      }
    }
  }

  float norm = __builtin_amdgcn_rcpf(total + partner(total, lane));
  if (query < length)
    UNROLLED(int tile = 0; tile < HEAD / SIDE; tile++)
      UNROLLED(int e = 0; e < ELEMENTS; e++)
        out[query * HEAD + tile * SIDE + (e / PART * 2 + side) * PART + e % PART] = result[tile][e] * norm;
}
