// Draws random samples, then sorts, scans, selects and counts them, as a simulation would. Nearly all of the device
// code comes from the headers of rocRAND and rocPRIM.

#include "rocm.h"

template <typename State>
__global__ __launch_bounds__(256) void drawPrices(unsigned long long seed, int steps, float *prices, unsigned *trades) {
  const unsigned id = blockIdx.x * blockDim.x + threadIdx.x;
  State state;
  rocrand_init(seed, id, 0, &state);
  double price = 100;
  for (int step = 0; step < steps; ++step)
    price *= rocrand_log_normal_double(&state, 0, 0.01);
  prices[id] = price + rocrand_normal(&state);
  trades[id] = rocrand_poisson(&state, price);
}

struct IsGain {
  __device__ bool operator()(float price) const { return price > 100; }
};

void simulate(void *scratch, size_t bytes, size_t count, float *prices, float *sorted, unsigned *trades, unsigned *counts) {
  drawPrices<rocrand_state_philox4x32_10><<<count / 256, 256>>>(1, 250, prices, trades);
  drawPrices<rocrand_state_xorwow><<<count / 256, 256>>>(2, 250, prices, trades);
  drawPrices<rocrand_state_mrg32k3a><<<count / 256, 256>>>(3, 250, prices, trades);
  (void)rocprim::radix_sort_pairs(scratch, bytes, prices, sorted, trades, counts, count);
  (void)rocprim::inclusive_scan(scratch, bytes, counts, trades, count, rocprim::plus<unsigned>());
  (void)rocprim::reduce(scratch, bytes, sorted, prices, 0.0f, count, rocprim::maximum<float>());
  (void)rocprim::select(scratch, bytes, sorted, prices, counts, count, IsGain());
  (void)rocprim::histogram_even(scratch, bytes, sorted, count, counts, 65, 50.0f, 150.0f);
}
