import type { FunctionBuilder, Output } from "../build/builder.js";
import { FunctionError } from "../ir/function-error.js";
import { PhysicalOperand } from "../ir/operand.js";
import type { StackObject } from "../ir/register.js";
import type { Placer } from "./convention.js";
import { isFixed } from "./fixed-operands.js";
import type { InstructionTable, Opcode } from "./instruction-table.js";
import type { Cargo } from "./move-table.js";
import { bytesOf, type NamedClass, type RegisterTable } from "./register-table.js";
import type { FixedOperand } from "./typed.js";

/** An argument's place on the stack, and the opcodes that reach it. */
interface StackPlace {
  readonly slot: StackObject;
  readonly spill: string;
  readonly reload: string;
}

/** Brings the arguments and results of one function and of its calls to where the convention wants them. */
export class CallLowering {
  private hasParameters = false;
  /** By offset and size. All calls share them. */
  private readonly outgoing = new Map<string, StackObject>();

  constructor(
    private readonly builder: Pick<FunctionBuilder, "fn" | "emit" | "copy">,
    private readonly registers: RegisterTable,
    private readonly instructions: InstructionTable,
    private readonly cargoOf: (value: Output) => Cargo,
  ) {}

  placeParameters(classes: readonly string[]): (string | StackPlace)[] {
    if (this.hasParameters) this.refuse("its parameters were taken already; take them all in one call");
    this.hasParameters = true;
    const placer = this.placer("arguments");
    return classes.map((name) => this.placeArgument(placer, this.classNamed(name), "incoming"));
  }

  /** Adds the stores and copies, and returns the registers that the call reads. */
  passArguments(args: readonly (Output | FixedOperand)[]): string[] {
    const placer = this.placer("arguments");
    const inRegisters: (readonly [string, Output])[] = [];
    for (const arg of args) {
      const place = isFixed(arg) ? arg.name : this.placeArgument(placer, this.classOf(arg), "outgoing");
      const value = isFixed(arg) ? arg.value : arg;
      if (typeof place !== "string") this.builder.emit(place.spill, [], [value, place.slot]);
      else if (inRegisters.some(([name]) => this.registers.overlap(name, place)))
        this.refuse(`a call has two arguments in $${place}`);
      else inRegisters.push([place, value]);
    }
    // The copies come last, so that the stores have all registers to work with.
    return this.fill(inRegisters);
  }

  placeResults(classes: readonly string[]): string[] {
    return this.resultRegisters(classes.map((name) => this.classNamed(name)));
  }

  /** Adds the copies, and returns the registers that the return reads. */
  passResults(values: readonly Output[]): string[] {
    const names = this.resultRegisters(values.map((value) => this.classOf(value)));
    return this.fill(names.map((name, at) => [name, values[at]]));
  }

  callOpcode(callee: string | Output, name: string | undefined): Opcode {
    const calls = this.instructions.withRole("call");
    if (name !== undefined)
      return calls.find((each) => each.name === name) ?? this.refuse(`${name} does not have the role 'call'`);
    const isDirect = typeof callee === "string";
    const takesCallee = ({ kinds }: Opcode): boolean =>
      kinds.length === 1 && (isDirect ? kinds[0] === "symbol" : this.registers.classes.has(kinds[0]));
    const input = isDirect ? "a 'symbol'" : "a register";
    return (
      calls.find((each) => each.defCount === 0 && takesCallee(each)) ??
      this.refuse(`no instruction with the role 'call' takes only ${input}`)
    );
  }

  returnOpcode(): Opcode {
    const plain = this.instructions.withRole("return").find(({ kinds }) => kinds.length === 0);
    return plain ?? this.refuse("no instruction has the role 'return' and no inputs");
  }

  /** The positions of some registers, lowest first. A limit leaves a function the lowest, so they are held for the shortest time. */
  ascending(names: readonly string[]): number[] {
    const unitOf = (at: number): number => this.registers.units.get(names[at])?.[0] ?? 0;
    return [...names.keys()].sort((a, b) => unitOf(a) - unitOf(b));
  }

  private fill(copies: readonly (readonly [string, Output])[]): string[] {
    const names = copies.map(([name]) => name);
    for (const at of this.ascending(names).reverse()) this.builder.copy(new PhysicalOperand(names[at]), copies[at][1]);
    return names;
  }

  private resultRegisters(classes: readonly NamedClass[]): string[] {
    const placer = this.placer("results");
    return classes.map(
      (regClass, at) =>
        placer.register(regClass) ??
        this.refuse(`the convention has no register left for result ${at}, of the class ${regClass.name}`),
    );
  }

  private placeArgument(placer: Placer, regClass: NamedClass, stackId: "incoming" | "outgoing"): string | StackPlace {
    const register = placer.register(regClass);
    if (register) return register;
    const { spill, reload } =
      this.instructions.moves.accessesFor(regClass) ??
      this.refuse(
        `an argument of the class ${regClass.name} goes on the stack, which takes a 'spill' and a 'reload' for it`,
      );
    const size = Math.max(bytesOf(spill.to), bytesOf(reload.to));
    const offset = placer.stack(size);
    const shared = stackId === "outgoing" ? this.outgoing : undefined;
    const slot =
      shared?.get(`${offset} ${size}`) ??
      this.builder.fn.addStackObject({ type: "default", size, alignment: 1, stackId, offset });
    shared?.set(`${offset} ${size}`, slot);
    return { slot, spill: spill.name, reload: reload.name };
  }

  private placer(list: "arguments" | "results"): Placer {
    return this.instructions.convention?.placer(list) ?? this.refuse("the machine's description has no 'convention'");
  }

  private classNamed(name: string): NamedClass {
    return this.single(this.registers.classes.get(name) ?? this.refuse(`there is no class ${name}`));
  }

  private classOf(value: Output): NamedClass {
    const cargo = this.cargoOf(value);
    return typeof cargo === "object"
      ? this.single(cargo)
      : this.refuse(`arguments and results must be virtual registers of known classes, which ${String(value)} is not`);
  }

  private single(regClass: NamedClass): NamedClass {
    return regClass.lanes === 1
      ? regClass
      : this.refuse(`the class ${regClass.name} spans registers, so pass its parts one by one`);
  }

  private refuse(reason: string): never {
    throw new FunctionError(this.builder.fn, reason);
  }
}
