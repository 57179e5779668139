import { FunctionBuilder, type Input, type Output } from "../build/builder.js";
import type { KnownName } from "../build/known-name.js";
import { noteAssignments } from "../build/tracking.js";
import type { MachineFunction } from "../ir/function.js";
import { FunctionError } from "../ir/function-error.js";
import type { Instruction } from "../ir/instruction.js";
import { OperandFlag, Operands, PhysicalOperand, type VirtualOperand } from "../ir/operand.js";
import { type StackObject, VirtualRegister } from "../ir/register.js";
import type { ContextOptions, FunctionContext } from "../pass/context.js";
import type { Target } from "../target/target.js";
import { CallLowering } from "./calls.js";
import { constantOperand, isConstantKind, KINDS } from "./constants.js";
import { DescribedParts } from "./described-parts.js";
import { INVARIANT_LOAD } from "./described-target.js";
import type { TargetDescription } from "./description.js";
import { pinOperands } from "./fixed-operands.js";
import type { InstructionTable, Opcode } from "./instruction-table.js";
import type { Cargo } from "./move-table.js";
import { registerMaskOf } from "./operand-rules.js";
import type { NamedClass, RegisterTable } from "./register-table.js";
import type { Emitters, FixedOperand } from "./typed.js";

type AnyInput = Input | FixedOperand | string;

/** Settings for {@link MachineBuilder.call}. */
export interface CallOptions<Opcode> {
  /** The instruction. By default, the first with the role `call` whose only input can be the callee. */
  readonly opcode?: Opcode;
  /** Its inputs after the callee, such as the values of a safepoint. */
  readonly inputs?: readonly (Input | FixedOperand | string)[];
}

/** A {@link FunctionBuilder} that knows a machine's instructions. {@link Machine.build} makes one. */
export class MachineBuilder<
  Instructions extends TargetDescription["instructions"],
  Class extends string = string,
  Register extends string = string,
> extends FunctionBuilder<Class, Register> {
  /** One function for each opcode. It adds the instruction, with its implicit operands, and returns its results. */
  readonly ops: Emitters<Instructions, Class>;
  private readonly parts: DescribedParts;
  private readonly calls: CallLowering;
  private readonly tracked = new Set<VirtualRegister>();

  /** @internal */
  constructor(
    name: string,
    targetFor: (fn: MachineFunction) => Target,
    private readonly registers: RegisterTable,
    private readonly instructions: InstructionTable,
  ) {
    super(name, targetFor);
    this.parts = new DescribedParts(registers, instructions.moves);
    this.calls = new CallLowering(this, registers, instructions, (value) => this.cargoOf(value));
    const emitters = [...instructions.opcodes.values()].map((opcode) => [
      opcode.name,
      (...inputs: AnyInput[]) => {
        const results = this.emitDescribed(opcode, inputs);
        return results.length > 1 ? results : results[0];
      },
    ]);
    this.ops = Object.fromEntries(emitters);
  }

  /** The value as an operand, or an argument of a call, that must be in one register. A copy meets that. */
  fixed<Name extends string>(value: VirtualRegister | VirtualOperand, name: KnownName<Name, Register>): FixedOperand {
    if (!this.registers.units.has(name))
      throw new FunctionError(this.fn, `there is no register $${name} to fix ${value} to`);
    return { kind: "fixed", value, name };
  }

  /** Asks for the register to be followed through allocation, for {@link Machine.locate}. That changes no code. */
  track(register: VirtualRegister): VirtualRegister {
    this.tracked.add(register);
    return register;
  }

  /** The function's parameters, of these classes, from wherever the convention puts them. Call it once, with all of them. */
  parameters<Name extends string>(...classes: KnownName<Name, Class>[]): VirtualRegister[] {
    const places = this.calls.placeParameters(classes);
    const results = classes.map((className) => this.fn.createRegister(className));
    const names = places.map((place) => (typeof place === "string" ? place : ""));
    for (const at of this.calls.ascending(names))
      if (names[at]) this.receive("COPY", results[at], new PhysicalOperand(names[at]));
    for (const [at, place] of places.entries())
      if (typeof place !== "string") this.receive(place.reload, results[at], place.slot).memory = INVARIANT_LOAD;
    return results;
  }

  /**
   * Calls a function by the convention, and returns its results.
   *
   * @param callee - Its name, or a register with its address.
   * @param args - Any number of values. One that {@link fixed} made goes in its own register, and takes no other's place.
   * @param results - The class of each result.
   */
  call<Name extends string = never>(
    callee: string | Output,
    args: readonly (Output | FixedOperand)[] = [],
    results: readonly KnownName<Name, Class>[] = [],
    { opcode, inputs = [] }: CallOptions<keyof Instructions & string> = {},
  ): VirtualRegister[] {
    const chosen = this.calls.callOpcode(callee, opcode);
    const written = this.calls.placeResults(results);
    this.emitDescribed(chosen, [callee, ...inputs], this.calls.passArguments(args), written);
    const values = results.map((className) => this.fn.createRegister(className));
    for (const at of this.calls.ascending(written)) this.copy(values[at], new PhysicalOperand(written[at]));
    return values;
  }

  /** Returns these values by the convention, with the first instruction that has the role `return` and no inputs. */
  return(...values: Output[]): void {
    this.emitDescribed(this.calls.returnOpcode(), [], this.calls.passResults(values));
  }

  /** Room in the frame for the function's own use. Sizes are in bytes. */
  override local(size: number, alignment: number): StackObject {
    const most = this.instructions.convention?.stackAlignment ?? Infinity;
    if (alignment > most)
      throw new FunctionError(
        this.fn,
        `a local cannot be aligned to ${alignment}, since the stack is aligned to ${most}`,
      );
    return super.local(size, alignment);
  }

  /** Adds any instruction, and the copies for its fixed operands. Implicit operands go last among the inputs, with their flags. */
  override emit(
    name: string,
    outputs: readonly (Output | FixedOperand)[],
    inputs: readonly (Input | FixedOperand | string)[] = [],
  ): Instruction {
    const { registers, instructions } = this;
    const converted = inputs.map((input, at) => this.withConstant(name, at, input));
    const { operands, before, after } = pinOperands(this.fn, registers, instructions, name, outputs, converted);
    for (const [to, from] of before) this.copy(to, from);
    const instr = super.emit(name, operands.slice(0, outputs.length) as Output[], operands.slice(outputs.length));
    for (const [to, from] of after) this.copy(to, from);
    return instr;
  }

  /** Adds a copy, which the allocator removes where it can. Between banks, the classes choose the instruction. */
  override copy<Destination extends Output>(destination: Destination, source: Output): Destination {
    const { fn, registers } = this;
    const { moves } = this.instructions;
    const [to, from] = [this.cargoOf(destination), this.cargoOf(source)];
    const bankOf = (cargo: NamedClass | string): unknown =>
      typeof cargo === "string" ? registers.bankOfName(cargo) : cargo.bank;
    const move = to && from && bankOf(to) !== bankOf(from) ? moves.across(to, from) : undefined;
    if (!move) return super.copy(destination, source);
    const takes = (own: NamedClass, cargo: Cargo): boolean => typeof cargo !== "object" || registers.holds(own, cargo);
    const input = takes(move.from, from) ? source : super.copy(fn.createRegister(move.from.name), source);
    const output = takes(move.to, to) ? destination : fn.createRegister(move.to.name);
    this.emit(moves.dependsOnClass ? move.name : "COPY", [output], [input]);
    return output === destination ? destination : super.copy(destination, output);
  }

  /**
   * Works out the edges, verifies the function, and returns it with its target, ready for passes and analyses.
   *
   * @throws {@link FunctionError} for the first fault that {@link verifyFunction} finds.
   */
  override finish(options?: ContextOptions): FunctionContext {
    const context = super.finish(options);
    if (this.tracked.size > 0) noteAssignments(context, this.tracked);
    return context;
  }

  private withConstant(name: string, position: number, input: AnyInput): Input | FixedOperand {
    const kind = this.instructions.opcodes.get(name)?.description.uses?.[position] ?? "";
    // Whatever else is wrong, the builder or the verifier names.
    if (!isConstantKind(kind) || this.registers.classes.has(kind) || typeof input === "object") return input as Input;
    const operand = constantOperand(kind, input);
    if (operand) return operand;
    const given = typeof input === "string" ? JSON.stringify(input) : input;
    throw new FunctionError(this.fn, `input ${position} of ${name} must be ${KINDS[kind][0]}, not ${given}`);
  }

  /** A virtual register's class or a physical one's name. What is malformed is left for `emit` and `finish` to name. */
  private cargoOf(operand: Output): Cargo {
    if (operand instanceof VirtualRegister) return this.registers.classes.get(operand.className);
    return operand?.kind === "virtual" ? this.parts.classOf(operand) : operand?.name;
  }

  /** `read` and `written` are registers that it touches besides those of its description. */
  private emitDescribed(
    { name, description, clobbered }: Opcode,
    given: readonly AnyInput[],
    read: readonly string[] = [],
    written: readonly string[] = [],
  ): VirtualRegister[] {
    const { defs = [], reads = [], writes = [] } = description;
    const results = defs.map((className) => this.fn.createRegister(className));
    const inputs = [...given];
    if (clobbered.length > 0) inputs.push(Operands.text(registerMaskOf(name)));
    for (const register of new Set([...reads, ...read]))
      inputs.push(new PhysicalOperand(register, OperandFlag.Implicit));
    for (const register of new Set([...writes, ...written]))
      inputs.push(new PhysicalOperand(register, OperandFlag.Implicit | OperandFlag.Def));
    this.emit(name, results, inputs);
    return results;
  }
}
