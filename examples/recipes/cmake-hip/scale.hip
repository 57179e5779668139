#include <hip/hip_runtime.h>

extern "C" __global__ void scale_kernel(float *values, float factor, unsigned count) {
  unsigned at = blockIdx.x * blockDim.x + threadIdx.x;
  if (at < count) values[at] *= factor;
}

void scale(float *values, float factor, unsigned count) {
  constexpr unsigned threads = 256;
  scale_kernel<<<(count + threads - 1) / threads, threads>>>(values, factor, count);
}
