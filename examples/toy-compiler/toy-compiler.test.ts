import { readFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { compile } from "./compile.js";
import { evaluate } from "./evaluate.js";
import { simulate } from "./simulate.js";
import { parse } from "./syntax.js";

const opcodesOf = (code) => [...code.values()].flat().map(({ opcode }) => opcode);

const VARIABLES = ["input", "a", "b", "c", "d", "e", "f"];
const variable = fc.constantFrom(...VARIABLES);

function expression(depth) {
  const leaf = fc.oneof(variable, variable, fc.nat(9));
  if (depth === 0) return leaf;
  const parts = fc.tuple(expression(depth - 1), fc.constantFrom("+", "+", "-", "*", "<", "=="), expression(depth - 1));
  return fc.oneof(
    leaf,
    parts.map((each) => `(${each.join(" ")})`),
  );
}

function statements(depth) {
  const choices = [
    fc.tuple(variable, expression(3)).map(([name, value]) => `${name} = ${value};`),
    fc.tuple(variable, variable).map(([x, y]) => `t = ${x}; ${x} = ${y}; ${y} = t;`),
    expression(1).map((value) => `print ${value};`),
  ];
  if (depth > 0) {
    const [body, count] = [statements(depth - 1), `count${depth}`];
    choices.push(
      fc.tuple(expression(1), body, body).map(([test, yes, no]) => `if ${test} { ${yes} } else { ${no} }`),
      body.map((inner) => `${count} = 3; while ${count} { ${inner} ${count} = ${count} - 1; }`),
    );
  }
  return fc.array(fc.oneof(...choices), { maxLength: 5 }).map((all) => all.join("\n"));
}

describe("the toy compiler", () => {
  it("spills seven variables into four registers and prints the right sums", () => {
    const code = compile(parse(readFileSync(new URL("sums.toy", import.meta.url), "utf8")));
    expect(simulate(code, 10)).toEqual([55, 385, 3025, 55]);
    expect(simulate(code, 0)).toEqual([0, 0, 0, 0]);
    expect(opcodesOf(code)).toContain("STORE");
  });

  it("spills nothing when the variables fit", () => {
    const code = compile(
      parse("product = 1; while input { product = product * input; input = input - 1; } print product;"),
    );
    expect(simulate(code, 5)).toEqual([120]);
    expect(opcodesOf(code)).not.toContain("STORE");
  });

  it("gives random programs the meaning that the evaluator does", () => {
    const start = "a = input + 1; b = a * a; c = b - 7; d = c * 3; e = d + b; f = 5;";
    const end = VARIABLES.map((name) => `print ${name};`).join("");
    fc.assert(
      fc.property(statements(3), fc.integer({ min: -3, max: 9 }), fc.constantFrom(3, 4), (body, input, registers) => {
        const program = parse(start + body + end);
        expect(simulate(compile(program, registers), input)).toEqual(evaluate(program, input));
      }),
      { seed: 1, numRuns: 200 },
    );
  });

  it("names the instruction that three registers cannot be found for", () => {
    expect(() => compile(parse("print input == 3;"), 2)).toThrow(/needs 3 gpr registers.*EQUAL/s);
  });

  it("gives the line of a syntax error", () => {
    expect(() => parse("a = 1;\nb = ;")).toThrow("line 2: expected a number, a variable or '('");
    expect(() => parse(`a = ${"(".repeat(200)}`)).toThrow("100 levels");
  });
});
