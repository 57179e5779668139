// What the libraries do not use: frame and base pointers, inline assembly, computed and assembly gotos, atomics,
// tail calls, setjmp, thread-local storage, and floating-point values of both widths across calls.
#include <setjmp.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>

#define APART __attribute__((noinline))
#define TEN(each) each(0) each(1) each(2) each(3) each(4) each(5) each(6) each(7) each(8) each(9)

static volatile long one = 1;
static _Thread_local long calls;

APART long mix(long value) {
  calls++;
  return (value * 37 + one) % 1009;
}

APART void fill(long *values, int count) {
  for (int at = 0; at < count; at++) values[at] = mix(at + count);
}

// More values outlast a call than there are callee-saved registers.
#define DEFINE(n) long a##n = mix(seed + n), b##n = mix(a##n); float f##n = a##n / 3.0f; double d##n = b##n / 7.0;
#define STIR(n) a##n += mix(b##n); b##n ^= a##n; f##n = f##n * 0.5f + a##n; d##n = d##n * 0.25 + f##n;
#define ADD(n) +a##n + b##n + f##n + d##n
#define CROWD(seed_value, between) long seed = seed_value; TEN(DEFINE) for (int turn = 0; turn < 3 * one; turn++) { between; TEN(STIR) }

APART double variable_frame(int count) {
  long values[count];
  CROWD(count, fill(values, count))
  return values[count - 1] TEN(ADD);
}

APART double aligned_frame(int count) {
  _Alignas(128) long aligned[4];
  CROWD(count, fill(aligned, 4))
  return aligned[3] + (long)aligned % 128 TEN(ADD);
}

APART double aligned_variable_frame(int count) {
  _Alignas(64) long aligned[4];
  long values[count];
  CROWD(count, fill(aligned, 4); fill(values, count))
  return aligned[1] + values[1] TEN(ADD);
}

// Its slots are out of reach of a 12-bit offset.
APART double large_frame(int count) {
  long values[1000];
  CROWD(count, fill(values, 1000))
  return values[999] TEN(ADD);
}

APART double assembly(long x, double y) {
  long early, memory = x;
  register long pinned __asm__("a3") = x + 5;
  CROWD(x, {
    __asm__ volatile("li t0, 3\n\tli s2, 4\n\tadd %0, %0, t0\n\tadd %0, %0, s2" : "+r"(x) : : "t0", "s2");
    __asm__("li %0, 1\n\tadd %0, %0, %1\n\tadd %0, %0, %2" : "=&r"(early) : "r"(x), "r"(a3));
    __asm__("fmv.d.x fs1, zero\n\tfadd.d %0, %1, %1" : "=f"(y) : "f"(y) : "fs1");
    __asm__("c.and %0, %1" : "+cr"(b1) : "cr"(early));
    __asm__("sd %1, %0" : "=m"(memory) : "r"(early));
  })
  pinned = x;
  __asm__("addi a3, a3, 9" : "+r"(pinned));
  return pinned + memory + y TEN(ADD);
}

APART long assembly_goto(long x, long y) {
  for (int turn = 0; turn < 9; turn++) {
    __asm__ goto("bltu %0, %1, %l2" : : "r"(x), "r"(y) : : smaller);
    x = mix(x - y);
    continue;
  smaller:
    y = mix(y - x);
  }
  return x * 1000 + y;
}

APART long interpret(const unsigned char *code, long a, long b, long c) {
  static const void *const LABELS[] = {&&add, &&rotate, &&call, &&stop};
  long old;
  goto *LABELS[*code++];
add:
  a += b;
  goto *LABELS[*code++];
rotate:
  old = a, a = b, b = c, c = old;
  goto *LABELS[*code++];
call:
  c = mix(c);
  goto *LABELS[*code++];
stop:
  return a * 1000000 + b * 1000 + c;
}

// Each case falls into the next, so the jump table's edges lead to joins.
APART long fall_through(long a, long b, long c) {
  for (int turn = 0; turn < 30; turn++) {
    long old = a;
    switch ((a + turn) % 7) {
    case 0: a = b, b = old; // fall through
    case 1: c = mix(c + a); // fall through
    case 2: b += c; // fall through
    case 3: a = c, c = old; // fall through
    case 4: a = mix(a); // fall through
    case 5: b ^= a;
    }
  }
  return a + b + c;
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

APART long weigh(long a, long b, long c, long d, long e, long f, long g, long h) {
  return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h;
}

// All eight argument registers are taken, and the callee's address needs one more.
typedef long Weigher(long, long, long, long, long, long, long, long);
Weigher *volatile weigher = weigh;
APART long tail_call(long a, long b, long c, long d, long e, long f, long g, long h) { return weigher(h, a, b, c, d, e, f, g); }
APART long indirect_call(long a, long b, long c, long d, long e, long f, long g, long h) { return weigher(b, a, d, c, f, e, h, g) + a; }

APART long atomics(long x) {
  static _Atomic short narrow = 5;
  static _Atomic long wide = 7;
  short expected = atomic_fetch_add(&narrow, x) + x;
  long old = 7;
  return atomic_compare_exchange_strong(&narrow, &expected, 3) + atomic_compare_exchange_strong(&wide, &old, x) + narrow + wide;
}

static jmp_buf landing;
APART void leap(long x) { longjmp(landing, mix(x) + 1); }
APART long twice(long seed) {
  TEN(DEFINE)
  if (setjmp(landing)) return 0 TEN(ADD);
  long x = seed;
  { CROWD(x + 1, x++) leap(x TEN(ADD)); }
  return 0;
}

int main(void) {
  static const unsigned char CODE[] = {0, 1, 2, 1, 1, 0, 2, 0, 1, 3};
  long n = one;
  printf("%a %a\n", variable_frame(5 * n), aligned_frame(6 * n));
  printf("%a %a\n", aligned_variable_frame(7 * n), large_frame(8 * n));
  printf("%a %ld\n", assembly(n, 1.5), assembly_goto(500 * n, 300));
  printf("%ld %ld\n", interpret(CODE, n, 2, 3), fall_through(n, 2, 3));
  printf("%a\n", sum(6, n, 1.5, 2L, 2.5, 3L, 3.5, 4L, 4.5, 5L, 5.5, 6L, 6.5));
  printf("%ld %ld\n", tail_call(n, 2, 3, 4, 5, 6, 7, 8), indirect_call(n, 2, 3, 4, 5, 6, 7, 8));
  printf("%ld %ld\n", atomics(n), twice(n));
  printf("%ld calls\n", calls);
}
