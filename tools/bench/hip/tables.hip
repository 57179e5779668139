// Sorts, joins and groups the columns of a table, as a query engine would. All of the device code is rocPRIM's.

#include "rocm.h"

using Key = unsigned long long;

void query(void *scratch, size_t bytes, unsigned rows, Key *keys, Key *sorted, double *values, double *sums,
           unsigned *offsets, unsigned *counts) {
  (void)rocprim::radix_sort_keys(scratch, bytes, keys, sorted, rows);
  (void)rocprim::merge_sort(scratch, bytes, keys, sorted, values, sums, rows);
  (void)rocprim::merge(scratch, bytes, keys, sorted, keys, values, sums, values, rows / 2, rows / 2);
  (void)rocprim::reduce_by_key(scratch, bytes, sorted, values, rows, keys, sums, counts);
  (void)rocprim::unique(scratch, bytes, sorted, keys, counts, rows);
  (void)rocprim::exclusive_scan(scratch, bytes, values, sums, 0.0, rows);
  (void)rocprim::segmented_reduce(scratch, bytes, values, sums, rows / 64, offsets, offsets + 1);
}
