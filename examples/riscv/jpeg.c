// Encodes pictures as JPEG, with and without chroma subsampling, and decodes them.
#include "picture.h"

#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_WRITE_IMPLEMENTATION
#define STBI_ONLY_JPEG
#define STBI_NO_STDIO
#define STBI_WRITE_NO_STDIO
#include <stb/stb_image.h>
#include <stb/stb_image_write.h>

enum { WIDTH = 75, HEIGHT = 50 };

int main(void) {
  for (int channels = 1; channels <= 4; channels++) {
    unsigned char *pixels = paint(WIDTH, HEIGHT, channels);
    for (int quality = 10; quality <= 100; quality += 30) {
      Buffer file = {0};
      int width, height, stored;
      if (!stbi_write_jpg_to_func(append, &file, WIDTH, HEIGHT, channels, pixels, quality)) return 1;
      printf("%d channels, quality %d: %d bytes %016lx\n", channels, quality, file.size, checksum(file.bytes, file.size));
      for (int wanted = 1; wanted <= 4; wanted++) {
        unsigned char *decoded = stbi_load_from_memory(file.bytes, file.size, &width, &height, &stored, wanted);
        if (!decoded) return 2;
        printf("  as %d: %dx%d %016lx\n", wanted, width, height, checksum(decoded, width * height * wanted));
        free(decoded);
      }
      float *linear = stbi_loadf_from_memory(file.bytes, file.size, &width, &height, &stored, 3);
      if (!linear) return 3;
      printf("  linear: %016lx\n", checksum(linear, width * height * 3 * sizeof(float)));
      free(linear);
      free(file.bytes);
    }
    free(pixels);
  }
}
