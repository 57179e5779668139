// What the image programs share: a test picture, a growing buffer and a checksum.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  unsigned char *bytes;
  int size;
} Buffer;

static inline void append(void *context, void *bytes, int size) {
  Buffer *buffer = context;
  buffer->bytes = realloc(buffer->bytes, buffer->size + size);
  memcpy(buffer->bytes + buffer->size, bytes, size);
  buffer->size += size;
}

// 64-bit FNV-1a.
__attribute__((noinline)) static unsigned long checksum(const void *bytes, size_t size) {
  uint64_t hash = 0xcbf29ce484222325;
  for (size_t at = 0; at < size; at++) hash = (hash ^ ((const unsigned char *)bytes)[at]) * 0x100000001b3;
  return hash;
}

// Bands of gradients, rings, tiles and noise, so that every filter and code table has work.
__attribute__((noinline)) static unsigned char *paint(int width, int height, int channels) {
  unsigned char *pixels = malloc(width * height * channels), *next = pixels;
  uint32_t noise = 1;
  for (int y = 0; y < height; y++)
    for (int x = 0; x < width; x++)
      for (int channel = 0; channel < channels; channel++) {
        noise = noise * 1664525 + 1013904223;
        switch (y * 5 / height) {
        case 0: *next++ = x * 3 + channel * 40; break;
        case 1: *next++ = (x * x + y * y) >> channel; break;
        case 2: *next++ = (x / 8 + y / 8) % 2 ? 230 : 20 * channel; break;
        case 3: *next++ = y * 5 + (noise >> 29); break;
        default: *next++ = noise >> 24;
        }
      }
  return pixels;
}
