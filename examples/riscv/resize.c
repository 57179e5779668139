// Enlarges and shrinks pictures with each filter, edge mode, colour space and sample type.
#include "picture.h"

#define STB_IMAGE_RESIZE_IMPLEMENTATION
#include <stb/stb_image_resize.h>

enum { WIDTH = 31, HEIGHT = 25 };

static const int SIZES[][2] = {{13, 9}, {47, 38}, {50, 11}, {12, 40}};
static const int SAMPLE_BYTES[] = {[STBIR_TYPE_UINT8] = 1, [STBIR_TYPE_UINT16] = 2, [STBIR_TYPE_UINT32] = 4, [STBIR_TYPE_FLOAT] = 4};

int main(void) {
  int turn = 0;
  for (int type = 0; type < STBIR_MAX_TYPES; type++)
    for (int channels = 1; channels <= 5; channels++) {
      unsigned char *pixels = paint(WIDTH, HEIGHT, channels * SAMPLE_BYTES[type]);
      if (type == STBIR_TYPE_FLOAT)
        for (int at = 0; at < WIDTH * HEIGHT * channels; at++) ((float *)pixels)[at] = pixels[4 * at] / 255.0f;
      for (int size = 0; size < 4; size++, turn++) {
        int width = SIZES[size][0], height = SIZES[size][1];
        int filter = turn % 6, edge = STBIR_EDGE_CLAMP + turn / 3 % 4, space = turn / 5 % 2;
        int alpha = channels % 2 ? STBIR_ALPHA_CHANNEL_NONE : channels - 1;
        size_t bytes = width * height * channels * SAMPLE_BYTES[type];
        void *resized = calloc(bytes, 1);
        if (!stbir_resize(pixels, WIDTH, HEIGHT, 0, resized, width, height, 0, type, channels, alpha, 0, edge, edge,
                          filter, filter, space, NULL))
          return 1;
        printf("type %d, %d channels, %dx%d, filter %d, edge %d, space %d: %016lx\n", type, channels, width, height,
               filter, edge, space, checksum(resized, bytes));
        free(resized);
      }
      free(pixels);
    }
}
