// cpus: gfx803 gfx900 gfx908 gfx90a gfx942 gfx950 gfx1030 gfx1100 gfx1200
//
// y = a * x + y, with each thread striding over the arrays. It is small enough to read after allocation.

kernel void saxpy(float a, global const float *x, global float *y, int count) {
  for (int at = __builtin_amdgcn_workitem_id_x(); at < count; at += 256)
    y[at] += a * x[at];
}
