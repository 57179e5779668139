// Hashes inputs of every length class with XXH3, at once and as a stream, and with XXH32 and XXH64.
#include <stdio.h>

#define XXH_STATIC_LINKING_ONLY
#define XXH_IMPLEMENTATION
#include <xxhash.h>

static unsigned char input[5000];

int main(void) {
  for (size_t at = 0; at < sizeof input; at++) input[at] = at * at * 31 >> 3;
  for (size_t size = 0; size < sizeof input - 1; size += 1 + size / 6) {
    const unsigned char *bytes = input + size % 2;
    XXH64_hash_t seed = size * 0x9e3779b97f4a7c15;
    XXH128_hash_t wide = XXH3_128bits_withSeed(bytes, size, seed);
    XXH3_state_t state;
    XXH3_INITSTATE(&state);
    XXH3_128bits_reset_withSeed(&state, seed);
    for (size_t at = 0; at < size; at += 333) XXH3_128bits_update(&state, bytes + at, size - at < 333 ? size - at : 333);
    if (!XXH128_isEqual(wide, XXH3_128bits_digest(&state))) return 1;
    printf("%zu: %016lx %016lx %016lx %016lx%016lx %08x %016lx\n", size, XXH3_64bits(bytes, size),
           XXH3_64bits_withSeed(bytes, size, seed), XXH3_64bits_withSecret(bytes, size, input + 7, 200), wide.high64,
           wide.low64, XXH32(bytes, size, seed), XXH64(bytes, size, seed));
  }
}
