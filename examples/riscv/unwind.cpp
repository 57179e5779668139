// Throws through frames that hold more integers and doubles than there are registers, and uses them afterwards.
#include <cstdio>

namespace {

volatile long seed = 3;
unsigned long digest = 0;

void note(unsigned long value) { digest = digest * 1000003 + value; }

struct Guard {
  long integer;
  double real;
  ~Guard() { note(integer + static_cast<long>(real)); }
};

struct Odd {
  long value;
};

[[gnu::noinline]] long step(long value) {
  if (value % 7 == 3) throw value;
  if (value % 11 == 5) throw Odd{value};
  return value * 5 + 1;
}

#define EACH(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15) X(16) X(17)
#define MAKE(n) long i##n = seed * (n + 2) + start; double d##n = seed * 0.5 + n;
#define CHANGE(n) i##n += last ^ n; d##n += i##n % 5;
#define NOTE(n) note(i##n); note(static_cast<long>(d##n));

// Only destructors run here.
[[gnu::noinline]] long cleansUp(long start, int depth) {
  EACH(MAKE)
  Guard outer{i3 * i11, d4 * d17};
  long last = depth > 0 ? cleansUp(start + 1, depth - 1) : start;
  EACH(CHANGE)
  Guard inner{i0 - i16, d1 + d9};
  last = step(last % 100);
  EACH(NOTE)
  return last;
}

// The handlers see the values as they were at whichever call threw, and the loop goes on.
[[gnu::noinline]] void catches(long start) {
  EACH(MAKE)
  for (long round = 0; round < 12; round++) {
    long last = round;
    try {
      last = step(start + round);
      EACH(CHANGE)
      last = cleansUp(last, 2);
      EACH(CHANGE)
    } catch (long thrown) {
      note(thrown + last);
      EACH(NOTE)
    } catch (const Odd &odd) {
      EACH(CHANGE)
      if (odd.value % 3 == 0) throw;
    }
  }
  EACH(NOTE)
}

} // namespace

int main() {
  for (long start = 0; start < 20; start++) {
    try {
      catches(start * 13);
    } catch (...) {
      std::printf("escaped ");
    }
    std::printf("%ld %lx\n", start, digest);
  }
}
