// Encodes a picture and decodes it again: `images png ROUNDS` or `images jpeg ROUNDS`.
#include "../riscv/picture.h"
#include "workload.h"

#include <stb/stb_image.h>
#include <stb/stb_image_write.h>

// Pictures are read more often than they are written.
enum { WIDTH = 256, HEIGHT = 160, DECODINGS = 4 };

int main(int count, char **arguments) {
  int is_png = count > 1 && !strcmp(arguments[1], "png");
  unsigned char *pictures[] = {paint(WIDTH, HEIGHT, 3), paint(WIDTH, HEIGHT, 4)};
  uint64_t hash = 0;
  for (int round = 0; round < rounds_in(count, arguments); round++) {
    for (int channels = 3; channels <= 4; channels++) {
      Buffer file = {0};
      unsigned char *pixels = pictures[channels - 3];
      // Above a quality of 90, the colours are not subsampled.
      if (!(is_png ? stbi_write_png_to_func(append, &file, WIDTH, HEIGHT, channels, pixels, 0)
                   : stbi_write_jpg_to_func(append, &file, WIDTH, HEIGHT, channels, pixels, 20 * channels + 15)))
        return 1;
      hash = digest(hash, file.bytes, file.size);
      for (int wanted = 1; wanted <= DECODINGS; wanted++) {
        int width, height, stored;
        unsigned char *decoded = stbi_load_from_memory(file.bytes, file.size, &width, &height, &stored, wanted);
        if (!decoded || (is_png && wanted == channels && memcmp(decoded, pixels, width * height * wanted))) return 2;
        hash = digest(hash, decoded, width * height * wanted);
        free(decoded);
      }
      free(file.bytes);
    }
  }
  printf("%016lx\n", hash);
}
