/** Each type is also the name of a register class. */
export type Type = "i32" | "i64" | "f64";

export type Operator = "+" | "-" | "*" | "/" | "%" | "&" | "^" | "<<" | ">>" | "<" | "==";

/** Integers are bigints. */
export type Value = bigint | number;

export interface Variable {
  readonly type: Type;
  /** For an array of `i64`, a power of two. An index wraps around. */
  readonly length?: number;
}

export type Expression = { readonly type: Type } & (
  | { readonly kind: "constant"; readonly value: Value }
  | { readonly kind: "variable"; readonly variable: Variable }
  | { readonly kind: "element"; readonly variable: Variable; readonly index: Expression }
  | { readonly kind: "convert"; readonly value: Expression }
  | { readonly kind: "binary"; readonly operator: Operator; readonly left: Expression; readonly right: Expression }
  | { readonly kind: "call"; readonly callee: Definition; readonly args: readonly Expression[] }
);

export type Statement =
  | { readonly kind: "assign"; readonly variable: Variable; readonly value: Expression }
  | { readonly kind: "array"; readonly variable: Variable }
  | { readonly kind: "store"; readonly variable: Variable; readonly index: Expression; readonly value: Expression }
  | { readonly kind: "print" | "return"; readonly value: Expression }
  | {
      readonly kind: "if";
      readonly isRare: boolean;
      readonly test: Expression;
      readonly body: Statement[];
      readonly otherwise: Statement[];
    }
  | { readonly kind: "while"; readonly test: Expression; readonly body: Statement[] };

/** A function. One that reaches its end returns 0. */
export interface Definition {
  readonly name: string;
  readonly parameters: readonly Variable[];
  readonly type: Type;
  body: readonly Statement[];
}

/** The functions by name. `main` is among them. */
export type Program = ReadonlyMap<string, Definition>;
