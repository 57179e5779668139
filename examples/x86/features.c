// What the libraries seldom use: parts of registers, fixed registers, live flags, x87, wide vectors and masks, frame and
// base pointers, inline assembly, computed gotos, tail calls, both kinds of setjmp, and thread-local storage.
#include <immintrin.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>

#define APART __attribute__((noinline))
#define EIGHT(each) each(0) each(1) each(2) each(3) each(4) each(5) each(6) each(7)

static volatile long one = 1;
_Thread_local long calls;

APART long mix(long value) {
  calls++;
  return (value * 37 + one) % 1009;
}

APART void fill(long *values, int count) {
  for (int at = 0; at < count; at++) values[at] = mix(at + count);
}

// More values of each width are live than there are registers.
#define DEFINE(n) long a##n = mix(seed + n); uint32_t b##n = a##n * 77777777; uint8_t c##n = b##n >> 8; double d##n = a##n / 7.0;
#define STIR(n) a##n += b##n; b##n = (b##n << (c##n & 7)) + (a##n > b##n); c##n += b##n >> 8; d##n = d##n * 0.25 + c##n;
#define ADD(n) +a##n + b##n + c##n + d##n
#define CROWD(first, between) long seed = first; EIGHT(DEFINE) for (int turn = 0; turn < 3 * one; turn++) { between; EIGHT(STIR) }

APART double aligned_variable_frame(int count) {
  _Alignas(64) long aligned[4];
  long values[count];
  CROWD(count, fill(aligned, 4); fill(values, count))
  return aligned[1] + values[1] + (long)aligned % 64 EIGHT(ADD);
}

APART double fixed_registers(unsigned long x, uint8_t *bytes) {
  CROWD(x, {
    unsigned __int128 wide = (unsigned __int128)(x | 1ul << 63) * a0 + a1;
    x += (wide >> (c2 & 127)) + a2 / (a3 | 1) + b4 % (b5 | 1) + (uint8_t)(c6 % (c7 | 1)) + calls;
    bytes[turn] = b3 >> 8;
  })
  return x % 1000 + bytes[1] EIGHT(ADD);
}

APART double assembly(long x, double y) {
  long early, memory = x;
  _Bool carry;
  CROWD(x, {
    __asm__ volatile("mov $3, %%ebx\n\tmov $4, %%r12d\n\tadd %%rbx, %0\n\tadd %%r12, %0" : "+r"(x) : : "rbx", "r12");
    __asm__("mov $1, %k0\n\tadd %1, %0\n\tadd %2, %0" : "=&r"(early) : "r"(x), "c"(a3));
    __asm__("xchg %b0, %h0" : "+Q"(b1));
    __asm__("add %2, %0" : "+r"(b2), "=@ccc"(carry) : "r"(b3));
    __asm__("xorps %%xmm1, %%xmm1\n\taddsd %0, %0" : "+x"(y) : : "xmm1");
    __asm__("mov %1, %0" : "=m"(memory) : "r"(early + carry));
    __asm__ goto("test $1, %0\n\tjnz %l1" : : "r"(a5) : : odd);
    x = mix(x);
  odd:;
  })
  return memory + y EIGHT(ADD);
}

#define DEFINE_LONG(n) long double e##n = x / (n + 3), f##n = e##n * x;
#define STIR_LONG(n) e##n = e##n * 0.5L + f##n; f##n = f##n > e##n ? f##n - 1 : e##n / 3;
#define ADD_LONG(n) +e##n * f##n
APART long double x87(long double x) {
  EIGHT(DEFINE_LONG)
  for (int turn = 0; turn < 4 * one; turn++) {
    if (turn == 2) e0 += mix(turn);
    __asm__("fsqrt" : "+t"(e1));
    EIGHT(STIR_LONG)
  }
  return 0 EIGHT(ADD_LONG);
}

#define DEFINE_WIDE(n) __m512i v##n = _mm512_mullo_epi32(ramp, _mm512_set1_epi32(x + n)), w##n = _mm512_srli_epi32(v##n, 1); \
  __m256 h##n = _mm256_set1_ps(x * n); __mmask16 m##n = _mm512_test_epi32_mask(v##n, ramp); __mmask64 k##n = _mm512_cmplt_epi8_mask(v##n, w##n);
#define STIR_WIDE(n) v##n = _mm512_mask_add_epi32(v##n, m##n, w##n, ramp); w##n = _mm512_mask_sub_epi8(w##n, k##n, v##n, ramp); \
  h##n = _mm256_fmadd_ps(h##n, _mm256_set1_ps(0.5f), _mm256_cvtepi32_ps(_mm512_castsi512_si256(w##n)));
#define ADD_WIDE(n) +_mm512_reduce_add_epi32(v##n ^ w##n) % 1000 + (long)h##n[n]
APART __attribute__((target("avx512f,avx512bw,avx512vl,fma"))) long vectors(int x) {
  __m512i ramp = _mm512_setr_epi32(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16);
  EIGHT(DEFINE_WIDE)
  for (int turn = 0; turn < 4 * one; turn++) {
    if (turn == 2) ramp += mix(turn);
    EIGHT(STIR_WIDE)
  }
  return 0 EIGHT(ADD_WIDE);
}

// Each handler ends in a dispatch of its own, and one of them calls.
APART long interpret(const unsigned char *code, long a, long b, long c) {
  static const void *const LABELS[] = {&&add, &&rotate, &&call, &&stop, &&shift};
  long old, d = a + 1, e = b + 2, f = c + 3, g = 4;
  goto *LABELS[*code++];
add:
  a += b, d ^= e;
  goto *LABELS[*code++];
rotate:
  old = a, a = b, b = c, c = old, e += f;
  goto *LABELS[*code++];
call:
  c = mix(c), g++;
  goto *LABELS[*code++];
shift:
  f <<= g & 3;
  goto *LABELS[*code++];
stop:
  return a * 1000000 + b * 1000 + c + d * e + f * g;
}

APART double sum(int count, ...) {
  va_list list;
  va_start(list, count);
  double total = 0;
  while (count--) {
    total += mix(va_arg(list, long));
    total *= va_arg(list, double);
  }
  va_end(list);
  return total;
}

// All six argument registers are taken, and the callee's address needs one more.
typedef long Weigher(long, long, long, long, long, long);
APART long weigh(long a, long b, long c, long d, long e, long f) { return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f; }
Weigher *volatile weighers[] = {weigh, weigh};
APART long tail_call(long a, long b, long c, long d, long e, long f) { return weighers[a & 1](f, a, b, c, d, e); }

static jmp_buf landing;
static void *short_landing[5];
APART void leap(long x) { longjmp(landing, mix(x) + 1); }
APART void hop(void) { __builtin_longjmp(short_landing, 1); }
APART long twice(long seed) {
  EIGHT(DEFINE)
  if (setjmp(landing)) return 0 EIGHT(ADD);
  long x = seed;
  { CROWD(x + 1, x++) leap(x EIGHT(ADD)); }
  return 0;
}
APART long twice_built_in(long seed) {
  long kept = mix(seed);
  if (__builtin_setjmp(short_landing)) return kept + mix(seed + 1);
  hop();
  return 0;
}

int main(void) {
  static const unsigned char CODE[] = {0, 1, 2, 4, 1, 1, 0, 2, 4, 0, 1, 3};
  uint8_t bytes[3];
  long n = one;
  printf("%a %a %a\n", aligned_variable_frame(7 * n), fixed_registers(n, bytes), assembly(n, 1.5));
  printf("%La %ld\n", x87(n + 0.5L), __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl") ? vectors(n) : 0);
  printf("%a\n", sum(6, n, 1.5, 2L, 2.5, 3L, 3.5, 4L, 4.5, 5L, 5.5, 6L, 6.5));
  printf("%ld %ld %ld %ld\n", interpret(CODE, n, 2, 3), tail_call(n, 2, 3, 4, 5, 6), twice(n), twice_built_in(n));
  printf("%ld calls\n", calls);
}
