// Runs JavaScript in Duktape: `scripts compute ROUNDS` keeps the interpreter's loop busy, and `scripts objects ROUNDS`
// its property tables, strings, regular expressions and collector.
#include "workload.h"

#include <duktape.h>

#define SCRIPT(...) #__VA_ARGS__

static const char COMPUTE[] = SCRIPT((function () {
  function fibonacci(n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
  function primes(limit) {
    var crossed = [], count = 0;
    for (var n = 0; n < limit; n++) crossed[n] = false;
    for (n = 2; n < limit; n++)
      if (!crossed[n]) for (var multiple = 2 * n, c = count++; multiple < limit; multiple += n) crossed[multiple] = true;
    return count;
  }
  function mandelbrot(size) {
    var total = 0;
    for (var row = 0; row < size; row++)
      for (var column = 0; column < size; column++)
        for (var x = 0, y = 0, turn = 0; turn < 50 && x * x + y * y < 4; turn++, total++) {
          var next = x * x - y * y + 3 * column / size - 2;
          y = 2 * x * y + 2 * row / size - 1;
          x = next;
        }
    return total;
  }
  function crc(count) {
    for (var sum = -1, at = 0; at < count; at++) {
      sum ^= at & 255;
      for (var bit = 0; bit < 8; bit++) sum = sum & 1 ? sum >>> 1 ^ 0xedb88320 : sum >>> 1;
    }
    return sum;
  }
  return [fibonacci(19), primes(10000), mandelbrot(30), crc(2000)].join();
})());

static const char OBJECTS[] = SCRIPT((function () {
  function Tree(depth) {
    this.depth = depth;
    if (depth > 0) this.children = [new Tree(depth - 1), new Tree(depth - 1)];
  }
  Tree.prototype.size = function () {
    return (this.children || []).reduce(function (sum, child) { return sum + child.size(); }, 1);
  };
  for (var words = [], seed = 1; words.length < 1500; ) words.push((seed = seed * 75 % 65537).toString(36));
  var counts = {}, text = words.join(" ");
  text.replace(/([a-m])(\w+)/g, function (all, first, rest) { counts[rest] = (counts[rest] || 0) + 1; });
  var copy = JSON.parse(JSON.stringify({ counts: counts, tree: new Tree(7) }));
  var thrown = 0;
  words.slice(0, 200).forEach(function (word) {
    try { if (word < "g") throw new RangeError(word); } catch (error) { thrown += error.message.length; }
  });
  return [new Tree(9).size(), Object.keys(copy.counts).sort()[99], text.toUpperCase().split("A").length, thrown].join();
})());

int main(int count, char **arguments) {
  const char *script = count > 1 && !strcmp(arguments[1], "compute") ? COMPUTE : OBJECTS;
  duk_context *context = duk_create_heap_default();
  uint64_t hash = 0;
  for (int round = 0; round < rounds_in(count, arguments); round++) {
    int has_failed = duk_peval_string(context, script);
    const char *result = duk_safe_to_string(context, -1);
    if (has_failed || round == 0) puts(result);
    if (has_failed) return 1;
    hash = digest(hash, result, strlen(result));
    duk_pop(context);
  }
  duk_destroy_heap(context);
  printf("%016lx\n", hash);
}
