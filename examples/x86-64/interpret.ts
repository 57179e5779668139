import type { Definition, Expression, Operator, Program, Statement, Type, Value, Variable } from "./tree.js";

const BITS = { i32: 32, i64: 64 } as const;
/** What a real becomes if no integer is near it. */
const INDEFINITE = -(2n ** 63n);

/** Runs a program directly, and gives what it prints. */
export function interpret(program: Program): Value[] {
  const printed: Value[] = [];
  call(program.get("main") as Definition, [], printed);
  return printed;
}

function call({ parameters, body, type }: Definition, args: readonly Value[], printed: Value[]): Value {
  const values = new Map<Variable, Value[]>(parameters.map((variable, at) => [variable, [args[at]]]));
  const cellsOf = (variable: Variable): Value[] => values.get(variable) ?? [];
  const indexIn = ({ length = 1 }: Variable, index: Expression): number =>
    Number(BigInt(evaluate(index)) & BigInt(length - 1));

  function evaluate(expression: Expression): Value {
    switch (expression.kind) {
      case "constant":
        return expression.value;
      case "variable":
        return cellsOf(expression.variable)[0];
      case "element":
        return cellsOf(expression.variable)[indexIn(expression.variable, expression.index)];
      case "convert":
        return convert(evaluate(expression.value), expression.type);
      case "binary":
        return operate(
          expression.operator,
          evaluate(expression.left),
          evaluate(expression.right),
          expression.left.type,
        );
      case "call":
        return call(expression.callee, expression.args.map(evaluate), printed);
    }
  }

  /** Gives the result, if the statements return. */
  function run(statements: readonly Statement[]): Value | undefined {
    let result: Value | undefined;
    for (const statement of statements) {
      if (statement.kind === "assign") values.set(statement.variable, [evaluate(statement.value)]);
      else if (statement.kind === "array")
        values.set(statement.variable, new Array(statement.variable.length).fill(0n));
      else if (statement.kind === "store")
        cellsOf(statement.variable)[indexIn(statement.variable, statement.index)] = evaluate(statement.value);
      else if (statement.kind === "if") result = run(evaluate(statement.test) ? statement.body : statement.otherwise);
      else if (statement.kind === "while")
        while (result === undefined && evaluate(statement.test)) result = run(statement.body);
      else if (statement.kind === "print") printed.push(evaluate(statement.value));
      else result = evaluate(statement.value);
      if (result !== undefined) break;
    }
    return result;
  }
  return run(body) ?? convert(0n, type);
}

function convert(value: Value, type: Type): Value {
  if (type === "f64") return Number(value);
  const whole = typeof value === "bigint" ? value : Math.abs(value) < 2 ** 63 ? BigInt(Math.trunc(value)) : INDEFINITE;
  return BigInt.asIntN(BITS[type], whole);
}

function operate(operator: Operator, left: Value, right: Value, type: Type): Value {
  if (operator === "<" || operator === "==") return BigInt(operator === "<" ? left < right : left === right);
  if (type === "f64") {
    const [a, b] = [Number(left), Number(right)];
    return operator === "+" ? a + b : operator === "-" ? a - b : operator === "*" ? a * b : a / b;
  }
  const [a, b] = [BigInt(left), BigInt(right)];
  const count = b & BigInt(BITS[type] - 1);
  const results = {
    "+": () => a + b,
    "-": () => a - b,
    "*": () => a * b,
    "/": () => a / b,
    "%": () => a % b,
    "&": () => a & b,
    "^": () => a ^ b,
    "<<": () => a << count,
    ">>": () => a >> count,
  };
  return convert(results[operator](), type);
}
