// Hashes keys of a few bytes and buffers of many, at once and as a stream, with each of xxHash's functions.
#include "workload.h"

#define XXH_STATIC_LINKING_ONLY
#include <xxhash.h>

enum { LONGEST_KEY = 300, KEY_PASSES = 100, BUFFER_PASSES = 40, CHUNK = 1000 };

static unsigned char input[1 << 16];

static uint64_t hash_all(const unsigned char *bytes, size_t size, uint64_t seed) {
  XXH128_hash_t wide = XXH3_128bits_withSeed(bytes, size, seed);
  return wide.low64 + wide.high64 + XXH3_64bits(bytes, size) + XXH64(bytes, size, seed) + XXH32(bytes, size, seed);
}

int main(int count, char **arguments) {
  for (size_t at = 0; at < sizeof input; at++) input[at] = at * at * 31 >> 3;
  uint64_t hash = 1;
  for (int round = 0; round < rounds_in(count, arguments); round++) {
    for (int pass = 0; pass < KEY_PASSES; pass++)
      for (size_t size = 0; size < LONGEST_KEY; size += 1 + size / 8) hash += hash_all(input + pass, size, hash);
    for (int pass = 0; pass < BUFFER_PASSES; pass++) {
      XXH3_state_t state;
      XXH3_INITSTATE(&state);
      XXH3_64bits_reset_withSeed(&state, hash);
      for (size_t at = 0; at + CHUNK <= sizeof input; at += CHUNK) XXH3_64bits_update(&state, input + at, CHUNK);
      hash += XXH3_64bits_digest(&state) + hash_all(input + pass, sizeof input - pass, hash);
    }
  }
  printf("%016lx\n", hash);
}
