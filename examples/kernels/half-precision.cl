// cpus: gfx803 gfx900 gfx908 gfx90a gfx942 gfx950 gfx1030 gfx1100 gfx1200
//
// A recursive filter in half precision with a 16-bit checksum. From gfx11 on, two such values can share a VGPR.

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define TAPS 7

kernel void half_precision(global const half *samples, global const half *taps, global const ushort *lengths,
                           global half2 *out, global ushort *checksums) {
  int id = __builtin_amdgcn_workitem_id_x();
  half weights[TAPS], history[TAPS] = {0}, peak = 0;
  ushort checksum = id;
#pragma unroll
  for (int tap = 0; tap < TAPS; tap++)
    weights[tap] = taps[tap * 256 + id];

  for (int at = 0; at < lengths[id]; at++) {
    half value = samples[at * 256 + id];
#pragma unroll
    for (int tap = TAPS - 1; tap >= 0; tap--) {
      value = __builtin_fmaf16(weights[tap], history[tap], value);
      history[tap] = tap > 0 ? history[tap - 1] : value;
    }
    if (value > peak) {
      peak = value;
      out[at * 256 + id] = (half2)(value, history[TAPS - 1]);
    }
    checksum = (ushort)(checksum * 31) ^ __builtin_astype(value, ushort);
  }
  checksums[id] = checksum + __builtin_astype(peak, ushort);
}
