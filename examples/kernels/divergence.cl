// cpus: gfx803 gfx900 gfx908 gfx90a gfx942 gfx950 gfx1030 gfx1100 gfx1200
//
// Threads that part ways: an if with an else, nested loops that each thread leaves in its own time, and values that
// rotate through a loop, so that its PHIs form a cycle.

kernel void divergence(global const int *lengths, global const float4 *points, global float4 *out, int rounds) {
  int id = __builtin_amdgcn_workgroup_id_x() * 256 + __builtin_amdgcn_workitem_id_x();
  float4 a = points[id], b = points[id + 1], c = points[id + 2];
  ulong hash = id;
  for (int round = 0; round < rounds; round++) {
    int length = lengths[id + round];
    if (length & 1) {
      for (int step = 0; step < length; step++) {
        float4 point = points[hash % 1024];
        if (point.w < 0)
          break;
        float4 oldest = a;
        a = b;
        b = c;
        c = oldest;
        c.xz += point.yw;
        hash = hash * 6364136223846793005ul + step;
      }
    } else {
      a.yx = b.zw * c.xy;
      out[length] = b;
    }
    if (a.x > b.y)
      continue;
    hash ^= lengths[hash % 64];
  }
  out[id] = a * b + c + (float)(uint)(hash >> 32);
}
