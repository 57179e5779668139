// Encodes pictures as PNG with each filter, and decodes them to each number of channels.
#include "picture.h"

#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_WRITE_IMPLEMENTATION
#define STBI_ONLY_PNG
#define STBI_NO_STDIO
#define STBI_WRITE_NO_STDIO
#include <stb/stb_image.h>
#include <stb/stb_image_write.h>

enum { WIDTH = 67, HEIGHT = 45 };

int main(void) {
  for (int channels = 1; channels <= 4; channels++) {
    unsigned char *pixels = paint(WIDTH, HEIGHT, channels);
    for (int filter = -1; filter < 5; filter++) {
      Buffer file = {0};
      int width, height, stored;
      stbi_write_force_png_filter = filter;
      if (!stbi_write_png_to_func(append, &file, WIDTH, HEIGHT, channels, pixels, 0)) return 1;
      printf("%d channels, filter %d: %d bytes %016lx\n", channels, filter, file.size, checksum(file.bytes, file.size));
      for (int wanted = 1; wanted <= 4; wanted++) {
        stbi_set_flip_vertically_on_load(wanted != channels && filter % 2);
        unsigned char *narrow = stbi_load_from_memory(file.bytes, file.size, &width, &height, &stored, wanted);
        unsigned short *wide = stbi_load_16_from_memory(file.bytes, file.size, &width, &height, &stored, wanted);
        if (!narrow || !wide) return 2;
        size_t size = width * height * wanted;
        if (wanted == channels && memcmp(narrow, pixels, size)) return 3;
        printf("  as %d: %016lx %016lx\n", wanted, checksum(narrow, size), checksum(wide, 2 * size));
        free(narrow);
        free(wide);
      }
      if (stbi_load_from_memory(file.bytes, file.size / 2, &width, &height, &stored, 0)) return 4;
      printf("  cut short: %s\n", stbi_failure_reason());
      free(file.bytes);
    }
    free(pixels);
  }
}
