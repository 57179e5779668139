import { Random } from "../../tools/program-generator/src/random.js";
import type { Type } from "./tree.js";

const TYPES: readonly Type[] = ["i64", "i64", "i32", "f64"];
const MOST_PARAMETERS = 24;
/** More calls would make the time to run a program grow steeply with its functions. */
const CALLS_PER_FUNCTION = 3;

interface Declared {
  readonly name: string;
  readonly type: Type;
}

/** A random program that ends and never divides by zero. The same seed gives the same one. */
export function generate(seed: number): string {
  return new Author(new Random(seed)).program();
}

class Author {
  private readonly functions: (Declared & { readonly parameters: readonly Declared[] })[] = [];
  private scope: Declared[] = [];
  private names = 0;
  private callsLeft = 0;

  constructor(private readonly random: Random) {}

  program(): string {
    const names = [...this.times(1 + this.random.below(2), () => this.newName()), "main"];
    return names.map((name) => this.definition(name)).join("\n");
  }

  private definition(name: string): string {
    const { random } = this;
    const types = random.pick([TYPES, TYPES, ["f64", "f64", "i32"] as const]);
    const count = name === "main" ? 0 : random.below(random.pick([4, MOST_PARAMETERS]));
    const parameters = this.times(count, () => ({ name: this.newName(), type: random.pick(types) }));
    const type = random.pick(TYPES);
    this.scope = [...parameters];
    this.callsLeft = CALLS_PER_FUNCTION;
    const previous = this.functions.at(-1);
    const body = [
      "array cells[4];",
      ...this.times(random.below(8), () => this.declaration()),
      ...(previous ? [`print ${this.call(previous)};`] : []),
      ...this.times(2 + random.below(4), () => this.statement(2, type)),
      ...this.scope.filter(() => random.chance(0.6)).map((variable) => `print ${variable.name};`),
      `return ${this.expression(type, 2)};`,
    ];
    this.functions.push({ name, type, parameters });
    const list = parameters.map((each) => `${each.name}: ${each.type}`).join(", ");
    return `fn ${name}(${list}): ${type} {\n  ${body.join("\n  ")}\n}`;
  }

  private statement(depth: number, result: Type): string {
    const { random, scope } = this;
    const block = (): string => {
      this.scope = [...scope];
      const statements = this.times(1 + random.below(3), () => this.statement(depth - 1, result));
      this.scope = scope;
      return statements.join(" ");
    };
    const roll = random.below(depth > 0 ? 12 : 8);
    if (roll < 4 && scope.length > 0) {
      const { name, type } = random.pick(scope);
      return `${name} = ${this.expression(type, 2)};`;
    }
    if (roll < 5) return this.declaration();
    if (roll < 6) return `cells[${this.expression("i64", 1)}] = ${this.expression("i64", 1)};`;
    if (roll < 7) return `print ${this.expression(random.pick(TYPES), 2)};`;
    if (roll < 8) return `if rarely (${this.expression("i64", 1)} & 7) == 5 { return ${this.expression(result, 1)}; }`;
    if (roll < 10) return `if ${this.comparison(1)} { ${block()} } else { ${block()} }`;
    const counter = this.newName();
    return `let ${counter} = ${1 + random.below(3)}; while ${counter} { ${block()} ${counter} = ${counter} - 1; }`;
  }

  private declaration(): string {
    const variable = { name: this.newName(), type: this.random.pick(TYPES) };
    const value = this.expression(variable.type, 1);
    this.scope.push(variable);
    return `let ${variable.name} = ${value};`;
  }

  private expression(type: Type, depth: number): string {
    const { random } = this;
    const inner = (own = type): string => this.expression(own, depth - 1);
    const roll = depth > 0 ? random.below(12) : 0;
    const callees = this.functions.filter((each) => each.type === type);
    if (roll < 2) return this.leaf(type);
    if (roll < 3) return `${type}(${inner(random.pick(TYPES))})`;
    if (roll < 4) return `${type}(${random.chance(0.5) ? this.comparison(depth - 1) : `cells[${inner("i64")}]`})`;
    if (roll < 5 && callees.length > 0 && this.callsLeft-- > 0) return this.call(random.pick(callees));
    if (type === "f64") return `(${inner()} ${random.pick(["+", "-", "*", "/"])} ${inner()})`;
    if (roll < 7) return `(${inner()} ${random.pick(["/", "%"])} ((${inner()} & ${type}(255)) + ${type}(1)))`;
    return `(${inner()} ${random.pick(["+", "+", "-", "*", "^", "^", "&", "<<", ">>"])} ${inner()})`;
  }

  private comparison(depth: number): string {
    const type = this.random.pick(TYPES);
    const operator = type === "f64" || this.random.chance(0.8) ? "<" : "==";
    return `${this.expression(type, depth)} ${operator} ${this.expression(type, depth)}`;
  }

  private call({ name, parameters }: Author["functions"][number]): string {
    return `${name}(${parameters.map(({ type }) => this.leaf(type)).join(", ")})`;
  }

  private leaf(type: Type): string {
    const { random } = this;
    const variables = this.scope.filter((each) => each.type === type);
    if (variables.length > 0 && random.chance(0.85)) return random.pick(variables).name;
    if (type === "f64") return `${random.below(1000)}.${random.below(1000)}`;
    const integer = random.chance(0.5) ? random.below(100) : (BigInt(random.next()) << 32n) + BigInt(random.next());
    return type === "i32" ? `i32(${integer})` : `${integer}`;
  }

  private newName(): string {
    return `n${this.names++}`;
  }

  private times<Item>(count: number, make: () => Item): Item[] {
    return Array.from({ length: count }, make);
  }
}
