import type { Block, MachineFunction, StackObject, TargetOptions, VirtualRegister } from "@ssara/mir-ir";
import { allocateFunction } from "@ssara/pipeline/core";
import { FORMATS } from "./assembly.js";
import { machine } from "./machine.js";
import type { Definition, Expression, Operator, Program, Statement, Type, Variable } from "./tree.js";

const INTEGER_OPCODES = {
  "+": "add",
  "-": "sub",
  "*": "imul",
  "&": "and",
  "^": "xor",
  "<<": "shl",
  ">>": "sar",
} as const;
const SUFFIXES = { i32: "l", i64: "q" } as const;
/** How many times a `rarely` condition is taken to be false for each time that it is true. */
const RARITY = 1000;

export interface CompileOptions extends Pick<TargetOptions, "limits"> {
  /** Goes before each function's name, which keeps it apart from those of the C library and of other programs. */
  readonly prefix: string;
  /** Whether to verify and prove each allocation. */
  readonly check?: boolean;
}

/** The program's functions, allocated. */
export function compile(program: Program, options: CompileOptions): MachineFunction[] {
  const { check } = options;
  return [...program.values()].map(
    (definition) => allocateFunction(new Compiler(definition, options).b.finish(), { check, verify: check }).fn,
  );
}

/** The C library's `main`, which runs the programs with these prefixes in turn. */
export function entryPoint(prefixes: readonly string[]): MachineFunction {
  const b = machine.build("main");
  for (const prefix of prefixes) b.call(`${prefix}main`);
  b.return(b.ops.integer(0));
  return allocateFunction(b.finish()).fn;
}

/** Gives each variable and each intermediate result a virtual register, as if there were no end of them. */
class Compiler {
  readonly b: ReturnType<typeof machine.build>;
  private readonly registers = new Map<Variable, VirtualRegister>();
  private readonly arrays = new Map<Variable, StackObject>();

  constructor(
    { name, parameters, body, type }: Definition,
    private readonly options: CompileOptions,
  ) {
    const b = machine.build(options.prefix + name, { limits: options.limits });
    this.b = b;
    for (const [at, register] of b.parameters(...parameters.map((each) => each.type)).entries())
      this.registers.set(parameters[at], register);
    this.statements(body);
    b.return(this.convert(b.ops.integer(0), "i64", type));
  }

  private statements(statements: readonly Statement[]): void {
    for (const statement of statements) this.statement(statement);
  }

  private statement(statement: Statement): void {
    const { b } = this;
    switch (statement.kind) {
      case "assign":
        b.copy(this.register(statement.variable), this.expression(statement.value));
        break;
      case "array": {
        const { length = 0 } = statement.variable;
        const [array, zero] = [b.local(8 * length, 8), b.ops.integer(0)];
        this.arrays.set(statement.variable, array);
        for (let index = 0; index < length; index++) b.ops.setElement(array, b.ops.integer(index), zero);
        break;
      }
      case "store":
        b.ops.setElement(...this.element(statement.variable, statement.index), this.expression(statement.value));
        break;
      case "print": {
        const { type } = statement.value;
        const value = this.expression(statement.value);
        // A variadic function is told in `al` how many vector registers hold arguments.
        b.call("printf", [
          b.ops.address(FORMATS[type].label),
          value,
          b.fixed(b.ops.integer(type === "f64" ? 1 : 0), "al"),
        ]);
        break;
      }
      case "return":
        b.return(this.expression(statement.value));
        b.enter(b.createBlock());
        break;
      case "if": {
        const [otherwise, end] = [b.createBlock(), b.createBlock()];
        this.unless(statement.test, otherwise, statement.isRare ? RARITY : 1);
        this.statements(statement.body);
        b.ops.jmp(end);
        b.enter(otherwise);
        this.statements(statement.otherwise);
        b.enter(end);
        break;
      }
      case "while": {
        const [top, end] = [b.enter(b.createBlock()), b.createBlock()];
        this.unless(statement.test, end, 1);
        this.statements(statement.body);
        b.ops.jmp(top);
        b.enter(end);
        break;
      }
    }
  }

  /** Branches if the test gives 0, and otherwise falls into a new block. */
  private unless(test: Expression, destination: Block, weight: number): void {
    const { b } = this;
    b.ops.jumpIfZero(this.expression(test), destination);
    b.weigh(destination, weight);
    b.enter(b.createBlock());
  }

  private expression(expression: Expression): VirtualRegister {
    const { b } = this;
    switch (expression.kind) {
      case "constant":
        return typeof expression.value === "bigint" ? b.ops.integer(expression.value) : b.ops.real(expression.value);
      case "variable":
        return this.register(expression.variable);
      case "element":
        return b.ops.getElement(...this.element(expression.variable, expression.index));
      case "convert":
        return this.convert(this.expression(expression.value), expression.value.type, expression.type);
      case "binary":
        return this.operate(
          expression.operator,
          this.expression(expression.left),
          this.expression(expression.right),
          expression.left.type,
        );
      case "call": {
        const args = expression.args.map((each) => this.expression(each));
        return b.call(this.options.prefix + expression.callee.name, args, [expression.type])[0];
      }
    }
  }

  private operate(operator: Operator, left: VirtualRegister, right: VirtualRegister, type: Type): VirtualRegister {
    const { ops } = this.b;
    if (type === "f64") {
      if (operator !== "<")
        return ops[operator === "+" ? "addsd" : operator === "-" ? "subsd" : operator === "*" ? "mulsd" : "divsd"](
          left,
          right,
        );
      // "Above" is false if either is not a number, and "below" is true.
      ops.ucomisd(right, left);
      return ops.movzbq(ops.seta());
    }
    const suffix = SUFFIXES[type];
    if (operator === "/" || operator === "%") return ops[`idiv${suffix}`](left, right)[operator === "/" ? 0 : 1];
    if (operator !== "<" && operator !== "==") return ops[`${INTEGER_OPCODES[operator]}${suffix}`](left, right);
    ops[`cmp${suffix}`](left, right);
    return ops.movzbq(operator === "<" ? ops.setl() : ops.sete());
  }

  private convert(value: VirtualRegister, from: Type, to: Type): VirtualRegister {
    const { b } = this;
    if (from === to) return value;
    const wide = from === "i32" ? b.ops.movslq(value) : from === "f64" ? b.ops.cvttsd2siq(value) : value;
    // A copy into a narrower class keeps the low bits.
    return to === "i32" ? b.copy(b.register("i32"), wide) : to === "f64" ? b.ops.cvtsi2sdq(wide) : wide;
  }

  private element(array: Variable, index: Expression): [StackObject, VirtualRegister] {
    const { ops } = this.b;
    return [
      this.arrays.get(array) as StackObject,
      ops.andq(this.expression(index), ops.integer((array.length ?? 1) - 1)),
    ];
  }

  private register(variable: Variable): VirtualRegister {
    const register = this.registers.get(variable) ?? this.b.register(variable.type);
    this.registers.set(variable, register);
    return register;
  }
}
