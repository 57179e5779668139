import type { Expression, Operator, Statement } from "./syntax.js";

const OPERATIONS: Record<Operator, (a: number, b: number) => number> = {
  "+": (a, b) => (a + b) | 0,
  "-": (a, b) => (a - b) | 0,
  "*": Math.imul,
  "<": (a, b) => Number(a < b),
  "==": (a, b) => Number(a === b),
};

/** What a program prints, worked out from its syntax with no machine. */
export function evaluate(program: readonly Statement[], input: number): number[] {
  const variables = new Map([["input", input]]);
  const printed: number[] = [];
  const compute = (expression: Expression): number => {
    if (typeof expression === "number") return expression;
    if (typeof expression === "string") return variables.get(expression) ?? 0;
    return expression.rest.reduce(
      (left, [operator, right]) => OPERATIONS[operator](left, compute(right)),
      compute(expression.first),
    );
  };
  const run = (statements: readonly Statement[]): void => {
    for (const statement of statements) {
      if (statement.kind === "assign") variables.set(statement.name, compute(statement.value));
      else if (statement.kind === "print") printed.push(compute(statement.value));
      else if (statement.kind === "if") run(compute(statement.test) ? statement.body : statement.otherwise);
      else while (compute(statement.test)) run(statement.body);
    }
  };
  run(program);
  return printed;
}
