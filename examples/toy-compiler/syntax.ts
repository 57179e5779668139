export type Operator = "+" | "-" | "*" | "<" | "==";

/** A number, a variable's name, or operands of one precedence that are combined from the left. */
export type Expression =
  number | string | { readonly first: Expression; readonly rest: readonly [Operator, Expression][] };

export type Statement =
  | { readonly kind: "assign"; readonly name: string; readonly value: Expression }
  | { readonly kind: "print"; readonly value: Expression }
  | { readonly kind: "if"; readonly test: Expression; readonly body: Statement[]; readonly otherwise: Statement[] }
  | { readonly kind: "while"; readonly test: Expression; readonly body: Statement[] };

/** From the loosest to the tightest. */
const PRECEDENCE: readonly (readonly Operator[])[] = [["<", "=="], ["+", "-"], ["*"]];
const NAME = /^(?!(if|else|while|print)$)[a-z]\w*$/i;
const DEEPEST_NESTING = 100;

/** Reads a program. Values are 32-bit integers. `input` starts as the program's argument, and other variables as 0. */
export function parse(source: string): Statement[] {
  return new Parser(source).statementsUntil("");
}

class Parser {
  private readonly tokens: RegExpExecArray[];
  private at = 0;
  private depth = 0;

  constructor(private readonly source: string) {
    this.tokens = [...source.matchAll(/#.*|\w+|==|\S/g)].filter(([token]) => !token.startsWith("#"));
  }

  statementsUntil(end: string): Statement[] {
    const statements: Statement[] = [];
    while (!this.accept(end)) statements.push(this.statement());
    return statements;
  }

  private statement(): Statement {
    if (this.accept("while")) return { kind: "while", test: this.expression(), body: this.block() };
    if (this.accept("if")) {
      return {
        kind: "if",
        test: this.expression(),
        body: this.block(),
        otherwise: this.accept("else") ? this.block() : [],
      };
    }
    const name = this.accept("print") ? undefined : this.take(NAME, "a statement");
    if (name) this.take(/^=$/, "'='");
    const value = this.expression();
    this.take(/^;$/, "';'");
    return name ? { kind: "assign", name, value } : { kind: "print", value };
  }

  private block(): Statement[] {
    this.take(/^\{$/, "'{'");
    return this.nested(() => this.statementsUntil("}"));
  }

  private expression(level = 0): Expression {
    if (level === PRECEDENCE.length) return this.operand();
    const first = this.expression(level + 1);
    const rest: [Operator, Expression][] = [];
    for (;;) {
      const operator = PRECEDENCE[level].find((each) => this.accept(each));
      if (!operator) return rest.length > 0 ? { first, rest } : first;
      rest.push([operator, this.expression(level + 1)]);
    }
  }

  private operand(): Expression {
    if (/^\d/.test(this.peek())) return Number(this.take(/^\d{1,9}$/, "a number of up to nine digits"));
    if (!this.accept("(")) return this.take(NAME, "a number, a variable or '('");
    const inner = this.nested(() => this.expression());
    this.take(/^\)$/, "')'");
    return inner;
  }

  private nested<Result>(read: () => Result): Result {
    if (++this.depth > DEEPEST_NESTING) this.fail(`no more than ${DEEPEST_NESTING} levels of nesting`);
    const result = read();
    this.depth--;
    return result;
  }

  private peek(): string {
    return this.tokens[this.at]?.[0] ?? "";
  }

  private accept(token: string): boolean {
    const found = this.peek() === token;
    if (found) this.at++;
    return found;
  }

  private take(pattern: RegExp, what: string): string {
    return pattern.test(this.peek()) ? this.tokens[this.at++][0] : this.fail(what);
  }

  private fail(expected: string): never {
    const line = this.source.slice(0, this.tokens[this.at]?.index).split("\n").length;
    throw new SyntaxError(`line ${line}: expected ${expected}`);
  }
}
