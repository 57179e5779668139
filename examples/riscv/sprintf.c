// Formats numbers and strings with stb_sprintf: variable arguments, jump tables and double-double arithmetic.
#include <math.h>
#include <stdio.h>

#define STB_SPRINTF_IMPLEMENTATION
#include <stb/stb_sprintf.h>

static const char *const REAL_FORMATS[] = {"%f", "%.0f", "%12.4e", "%-+14g|", "%#.10G", "%a", "%.3A", "%'.2f", "%$.1f", "%020.12f"};
static const char *const INTEGER_FORMATS[] = {"%lld", "%'lld", "%+22lld", "%-#20llx|", "%llo", "%#llb", "%.15llu", "%$$lld", "% 08d", "%hu"};
static const double SPECIAL[] = {0.0, -0.0, 0.5, 1e-310, 1.7e308, INFINITY, NAN};

int main(void) {
  char line[1024];
  double real = 1.2345678901234e-21;
  unsigned long long integer = 1;
  for (int turn = 0; turn < 40; turn++, real *= -17.03125, integer = integer * -3 + turn)
    for (int format = 0; format < 10; format++) {
      int length = stbsp_sprintf(line, REAL_FORMATS[format], turn < 7 ? SPECIAL[turn] : real);
      line[length++] = ' ';
      length += stbsp_snprintf(line + length, 10 + turn, INTEGER_FORMATS[format], integer);
      printf("%d %s\n", length, line);
    }
  for (int width = -12; width <= 12; width += 4) {
    int written;
    stbsp_sprintf(line, "[%*s] [%.*s] %c%% %d %g %d %g %d %g %d %g %s%n", width, "word", width + 12, "a longer sentence",
                  'm' + width, 1, 2.5, 3, 4.5, 5, 6.5, 7, 8.5, "on the stack", &written);
    printf("%s %d %d\n", line, written, stbsp_snprintf(NULL, 0, "%*d", 60 * width, width));
  }
}
