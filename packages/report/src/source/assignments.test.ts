import { expect, it } from "vitest";
import { assignmentAt } from "./assignments.js";

/** `§` marks the position. */
function variableAt(marked: string) {
  const before = marked.slice(0, marked.indexOf("§")).split("\n");
  const column = Buffer.byteLength(before[before.length - 1]) + 1;
  return assignmentAt(marked.replace("§", "").split("\n"), before.length, column)?.variable;
}

it.each([
  ["float x = a §+ b;", "x"],
  ["sums[i][j + 1].x §+= a;", "sums"],
  ["§sums[i] += a;", "sums"],
  ["state->rounds[i] <<= §n;", "state"],
  ["this->count = §n;", "count"],
  ["*out++ = §n;", "out"],
  ["int a = f(x, y), b = §g(y), c = 3;", "b"],
  ["for (int i = 0; i < n; i++) tile[i] = §in[i];", "tile"],
  ["UNROLLED(int i = 0; i < n; i§++) tile[i] = in[i];", "i"],
  ["for (int i = 0; i < n; §++i) tile[i] = in[i];", "i"],
  ["for (int i = 0; i §< n; i += 2) tile[i] = in[i];", undefined],
  ["if (a §== b || a <= c) x = 1;", undefined],
  ["if (a > b) { x = §a; }", "x"],
  ["x = y = §f();", "x"],
  ["x = in[i§++];", "x"],
  ['log("x = 3", /* y = */ §z);', undefined],
  ["x = 1; // y =\nf(§z);", undefined],
  ["total =\n    a *\n    §b;", "total"],
  ["total = a\n    §+ b;", "total"],
  ["größe = é + é; y = §1;", "y"],
  ["    acc = tl.dot(a, b, §acc)", "acc"],
  ["    b = tl.load(p,  # the tile\n                mask=§inside, other=0.0)", "b"],
  ["    tl.store(p, x, mask=§inside)", undefined],
  ["    for k in range(n):\n        §step(k)", undefined],
  ["    a = 1\n    rows = §n // 2", "rows"],
])("finds in %j the variable %s", (text, variable) => expect(variableAt(text)).toBe(variable));

it("takes the last statement of a line without a column, and nothing past the file's end", () => {
  expect(assignmentAt(["for (i = 0; ; ) x = 1;"], 1, 0)?.variable).toBe("x");
  expect(assignmentAt(["x = 1;"], 2, 1)).toBeUndefined();
});
