import { readFileSync } from "node:fs";
import { describeWithTools } from "@ssara/test-support";
import { expect, it } from "vitest";
import { assembly } from "./assembly.js";
import { compile, entryPoint } from "./compile.js";
import { interpret } from "./interpret.js";
import { compareGenerated, runNatively } from "./native.js";
import { parse } from "./parse.js";

const isNative = process.platform === "linux" && process.arch === "x64";

describeWithTools(["cc"], "the compiler for x86-64", () => {
  it.runIf(isNative)("runs the sample natively", () => {
    const program = parse(readFileSync(new URL("sample.fn", import.meta.url), "utf8"));
    const printed = ["4181", "10", "12345678", "2.5", "-2147483648"];
    expect(interpret(program).map(String)).toEqual(printed);
    expect(runNatively(assembly([...compile(program, { prefix: "fn_" }), entryPoint(["fn_"])]))).toEqual(printed);
  });

  it.runIf(isNative)("gives generated programs the meaning that the interpreter does", () => {
    const { code, values } = compareGenerated(
      Array.from({ length: 15 }, (_, at) => at + 1),
      true,
    );
    expect(values).toBeGreaterThan(200);
    for (const feature of [
      /addq \d+\(%rsp\)/,
      /movl %\w+, \d+\(%rsp\)/,
      /movsd %\w+, \d+\(%rsp\)/,
      /shl. %cl/,
      /movq %r12, \d+\(%rsp\)/,
    ])
      expect(code).toMatch(feature);
  });
});

it.each([
  ["fn main(): i64 {\n print 1 + 1.0; }", "line 2: expected a value of the type i64, not f64"],
  ["fn main(): i64 { print x; }", "expected a name that is declared"],
  ["fn f(a: i64): i64 { return f(); }", "expected 1 arguments"],
  ["", "expected a function main"],
  [`fn main(): i64 { print 1${" + 1".repeat(300)}; }`, "levels of nesting"],
])("names the mistake in program %#", (source, message) => {
  expect(() => parse(source)).toThrow(message);
});
