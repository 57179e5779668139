import type { Definition, Expression, Operator, Program, Statement, Type, Variable } from "./tree.js";

/** From the loosest to the tightest. */
const PRECEDENCE: readonly (readonly Operator[])[] = [
  ["<", "=="],
  ["&", "^"],
  ["<<", ">>"],
  ["+", "-"],
  ["*", "/", "%"],
];
const FOR_REALS: readonly Operator[] = ["+", "-", "*", "/", "<"];
const TOKEN = /#.*|\d+\.\d+|\w+|==|<<|>>|\S/g;
const TYPE = /^(i32|i64|f64)$/;
const NAME = /^(?!(fn|let|array|if|rarely|else|while|print|return|i32|i64|f64)$)[a-z]\w*$/i;
/** The compiler and the interpreter recurse over the tree. */
const DEEPEST_NESTING = 200;

/** Reads a program, and checks its names and types. A function may call itself and those above it. */
export function parse(source: string): Program {
  return new Parser(source).program();
}

class Parser {
  private readonly tokens: RegExpExecArray[];
  private readonly functions = new Map<string, Definition>();
  private scope = new Map<string, Variable>();
  private resultType: Type = "i64";
  private at = 0;
  private depth = 0;

  constructor(private readonly source: string) {
    this.tokens = [...source.matchAll(TOKEN)].filter(([token]) => !token.startsWith("#"));
  }

  program(): Program {
    while (this.peek() !== "") this.definition();
    if (this.functions.get("main")?.parameters.length !== 0) this.fail("a function main without parameters");
    return this.functions;
  }

  private definition(): void {
    this.expect("fn");
    if (this.functions.has(this.peek())) this.fail("a new name");
    const name = this.take(NAME, "a name");
    this.scope = new Map();
    const parameters = this.list(() => this.declare(this.take(NAME, "a name"), { type: this.annotation() }));
    this.resultType = this.annotation();
    const definition: Definition = { name, parameters, type: this.resultType, body: [] };
    this.functions.set(name, definition);
    definition.body = this.block();
  }

  private block(): Statement[] {
    const outer = this.scope;
    this.scope = new Map(outer);
    this.expect("{");
    this.deepen();
    const statements: Statement[] = [];
    while (!this.accept("}")) statements.push(this.statement());
    this.depth--;
    this.scope = outer;
    return statements;
  }

  private statement(): Statement {
    if (this.accept("while")) return { kind: "while", test: this.typed("i64"), body: this.block() };
    if (this.accept("if")) {
      const head = { isRare: this.accept("rarely"), test: this.typed("i64"), body: this.block() };
      return { kind: "if", ...head, otherwise: this.accept("else") ? this.block() : [] };
    }
    const statement = this.simpleStatement();
    this.expect(";");
    return statement;
  }

  private simpleStatement(): Statement {
    if (this.accept("print")) return { kind: "print", value: this.expression() };
    if (this.accept("return")) return { kind: "return", value: this.typed(this.resultType) };
    if (this.accept("let")) {
      const name = this.take(NAME, "a name");
      this.expect("=");
      const value = this.expression();
      return { kind: "assign", variable: this.declare(name, { type: value.type }), value };
    }
    if (this.accept("array")) {
      const name = this.take(NAME, "a name");
      const length = Number(this.between("[", "]", () => this.take(/^(1|2|4|8|16|32|64)$/, "a power of two up to 64")));
      return { kind: "array", variable: this.declare(name, { type: "i64", length }) };
    }
    const { variable, index } = this.place();
    this.expect("=");
    const value = this.typed(variable.type);
    return index ? { kind: "store", variable, index, value } : { kind: "assign", variable, value };
  }

  private typed(type: Type, level = 0): Expression {
    const expression = this.expression(level);
    return expression.type === type ? expression : this.fail(`a value of the type ${type}, not ${expression.type}`);
  }

  private expression(level = 0): Expression {
    if (level === PRECEDENCE.length) return this.operand();
    const { depth } = this;
    if (level === 0) this.deepen();
    let left = this.expression(level + 1);
    for (;;) {
      const operator = PRECEDENCE[level].find((each) => this.accept(each));
      if (!operator) break;
      if (left.type === "f64" && !FOR_REALS.includes(operator)) this.fail(`integers for '${operator}'`);
      this.deepen();
      left = {
        kind: "binary",
        type: level === 0 ? "i64" : left.type,
        operator,
        left,
        right: this.typed(left.type, level + 1),
      };
    }
    this.depth = depth;
    return left;
  }

  private operand(): Expression {
    const token = this.peek();
    if (token === "(") return this.between("(", ")", () => this.expression());
    if (TYPE.test(token))
      return { kind: "convert", type: this.type(), value: this.between("(", ")", () => this.expression()) };
    if (token.includes(".")) return { kind: "constant", type: "f64", value: Number(this.take(/^\d/, "a number")) };
    if (/^\d/.test(token))
      return { kind: "constant", type: "i64", value: BigInt.asIntN(64, BigInt(this.take(/^\d+$/, "a number"))) };
    const callee = this.scope.has(token) ? undefined : this.functions.get(token);
    if (!callee) {
      const { variable, index } = this.place();
      return index
        ? { kind: "element", type: "i64", variable, index }
        : { kind: "variable", type: variable.type, variable };
    }
    this.expect(token);
    const args = this.list((at) => this.typed(callee.parameters[at]?.type ?? this.fail("no more arguments")));
    if (args.length < callee.parameters.length) this.fail(`${callee.parameters.length} arguments`);
    return { kind: "call", type: callee.type, callee, args };
  }

  private place(): { variable: Variable; index: Expression | undefined } {
    const variable = this.scope.get(this.peek()) ?? this.fail("a name that is declared");
    this.at++;
    return { variable, index: variable.length ? this.between("[", "]", () => this.typed("i64")) : undefined };
  }

  private declare(name: string, variable: Variable): Variable {
    this.scope.set(name, variable);
    return variable;
  }

  private annotation(): Type {
    this.expect(":");
    return this.type();
  }

  private type(): Type {
    return this.take(TYPE, "a type") as Type;
  }

  private list<Item>(read: (at: number) => Item): Item[] {
    const items: Item[] = [];
    for (this.expect("("); !this.accept(")"); items.push(read(items.length))) if (items.length > 0) this.expect(",");
    return items;
  }

  private between<Result>(open: string, close: string, read: () => Result): Result {
    this.expect(open);
    const result = read();
    this.expect(close);
    return result;
  }

  private deepen(): void {
    if (++this.depth > DEEPEST_NESTING) this.fail(`no more than ${DEEPEST_NESTING} levels of nesting`);
  }

  private peek(): string {
    return this.tokens[this.at]?.[0] ?? "";
  }

  private accept(token: string): boolean {
    return this.peek() === token && ++this.at > 0;
  }

  private expect(token: string): void {
    if (!this.accept(token)) this.fail(`'${token}'`);
  }

  private take(pattern: RegExp, what: string): string {
    return pattern.test(this.peek()) ? this.tokens[this.at++][0] : this.fail(what);
  }

  private fail(expected: string): never {
    const { length } = this.source.slice(0, this.tokens[this.at]?.index).split("\n");
    throw new SyntaxError(`line ${length}: expected ${expected}`);
  }
}
