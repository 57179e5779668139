import type { Block, VirtualRegister } from "@ssara/mir-ir";
import { allocateFunction } from "@ssara/pipeline/core";
import { type Code, machine } from "./machine.js";
import type { Expression, Statement } from "./syntax.js";

const OPCODES = { "+": "ADD", "-": "SUB", "*": "MUL", "<": "LESS", "==": "EQUAL" } as const;

/** Compiles a program to code that uses the machine's four registers, or only the first few. */
export function compile(program: readonly Statement[], registers = 4): Code {
  const compiler = new Compiler(registers);
  compiler.statements(program);
  compiler.b.ops.HALT();
  const { fn } = allocateFunction(compiler.b.finish(), { verify: true });
  return machine.read(fn);
}

/** Gives each variable and each intermediate result a virtual register, as if there were no end of them. */
class Compiler {
  readonly b: ReturnType<typeof machine.build>;
  private readonly variables = new Map<string, VirtualRegister>();
  /** The entry block, where each variable is set to 0. */
  private readonly declarations: Block;

  constructor(registers: number) {
    this.b = machine.build("main", { limits: { gpr: registers } });
    this.variables.set("input", this.b.argument("r0", "word"));
    this.declarations = this.b.current;
    this.b.enter(this.b.createBlock());
  }

  statements(statements: readonly Statement[]): void {
    for (const statement of statements) this.statement(statement);
  }

  private statement(statement: Statement): void {
    const { b } = this;
    switch (statement.kind) {
      case "assign":
        b.copy(this.variable(statement.name), this.expression(statement.value));
        break;
      case "print":
        b.copy(b.physical("r0"), this.expression(statement.value));
        b.ops.PRINT();
        break;
      case "if": {
        const [otherwise, end] = [b.createBlock(), b.createBlock()];
        this.unless(statement.test, otherwise);
        this.statements(statement.body);
        b.ops.JUMP(end);
        b.enter(otherwise);
        this.statements(statement.otherwise);
        b.enter(end);
        break;
      }
      case "while": {
        const [top, end] = [b.enter(b.createBlock()), b.createBlock()];
        this.unless(statement.test, end);
        this.statements(statement.body);
        b.ops.JUMP(top);
        b.enter(end);
        break;
      }
    }
  }

  /** Branches if the test gives 0, and otherwise falls into a new block. */
  private unless(test: Expression, destination: Block): void {
    const { b } = this;
    b.ops.TEST(this.expression(test));
    b.ops.BRANCH_IF_ZERO(destination);
    b.enter(b.createBlock());
  }

  private expression(expression: Expression): VirtualRegister {
    if (typeof expression === "number") return this.b.ops.CONST(expression);
    if (typeof expression === "string") return this.variable(expression);
    let result = this.expression(expression.first);
    for (const [operator, operand] of expression.rest)
      result = this.b.ops[OPCODES[operator]](result, this.expression(operand));
    return result;
  }

  private variable(name: string): VirtualRegister {
    const known = this.variables.get(name);
    if (known) return known;
    const { b, declarations } = this;
    const { current } = b;
    b.enter(declarations);
    const register = b.ops.CONST(0);
    b.enter(current);
    this.variables.set(name, register);
    return register;
  }
}
