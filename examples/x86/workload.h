// What the workloads share. Each takes the number of rounds as its last argument, and prints a digest of its results.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static inline int rounds_in(int count, char **arguments) { return count > 1 ? atoi(arguments[count - 1]) : 1; }

// Takes eight bytes at a time, so that it is a small part of any workload.
static inline uint64_t digest(uint64_t hash, const void *bytes, size_t size) {
  for (size_t at = 0; at < size; at += 8) {
    uint64_t word = 0;
    if (size - at >= 8) memcpy(&word, (const char *)bytes + at, 8);
    else memcpy(&word, (const char *)bytes + at, size - at);
    hash = (hash ^ word ^ hash >> 29) * 0x100000001b3;
  }
  return hash;
}

// For the benchmark, which needs a finer clock than the shell's.
__attribute__((destructor)) static void report_time(void) {
  struct timespec used;
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
  fprintf(stderr, "%.6f s\n", used.tv_sec + used.tv_nsec / 1e9);
}
