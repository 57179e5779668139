import { FunctionBuilder, type Input, type Output } from "../build/builder.js";
import type { Block } from "../ir/block.js";
import { MirError } from "../ir/errors.js";
import type { MachineFunction } from "../ir/function.js";
import { OperandFlag, Operands } from "../ir/operand.js";
import { type StackObject, VirtualRegister } from "../ir/register.js";
import type { Target, TargetOptions } from "../target/target.js";
import { DescribedTarget, registerMaskOf } from "./described-target.js";
import type { TargetDescription } from "./description.js";
import { InstructionTable, type Opcode } from "./instruction-table.js";
import type { Cargo } from "./move-table.js";
import { Decoder } from "./read.js";
import { checkKeys, type Fail, type NamedClass, RegisterTable } from "./register-table.js";
import type { AllocatedInstruction, Emitters } from "./typed.js";

const KEYS = ["name", "banks", "aliases", "special", "reserved", "constant", "classes", "instructions"];

/**
 * Makes a machine from a plain description. The description's opcodes and operand kinds become the types of
 * {@link MachineBuilder.ops} and {@link Machine.read}.
 *
 * @throws {@link MirError} that names the first mistake in the description.
 */
export function defineTarget<const Description extends TargetDescription>(
  description: Description,
): Machine<Description["instructions"]> {
  return new Machine(description);
}

/** A machine that {@link defineTarget} made. */
export class Machine<Instructions extends TargetDescription["instructions"]> {
  /** Its name. */
  readonly name: string;
  private readonly registers: RegisterTable;
  private readonly instructions: InstructionTable;

  /** @internal */
  constructor(description: TargetDescription) {
    const fail: Fail = (reason) => {
      throw new MirError(`in the description of ${description?.name || "a target"}: ${reason}`);
    };
    checkKeys("it", description, KEYS, fail);
    for (const key of ["name", "banks", "classes", "instructions"] as const)
      if (!description[key]) fail(`'${key}' is missing`);
    this.name = description.name;
    this.registers = new RegisterTable(description, fail);
    this.instructions = new InstructionTable(description.instructions, this.registers, fail);
  }

  /** The {@link Target} that passes see for one function. Of the options, only `limits` applies. */
  targetFor(fn: MachineFunction, options: TargetOptions = {}): Target {
    return new DescribedTarget(this.name, this.registers, this.instructions, fn, options);
  }

  /** Starts a function. */
  build(name: string, options: TargetOptions = {}): MachineBuilder<Instructions> {
    return new MachineBuilder(name, (fn) => this.targetFor(fn, options), this.registers, this.instructions);
  }

  /**
   * An allocated function's code, by block, in layout order: a block that does not jump or return goes on in the
   * next. Only the machine's own instructions appear: a `COPY` becomes those with the role `copy`.
   *
   * @throws {@link FunctionError} if a virtual register is left.
   */
  read(fn: MachineFunction): Map<Block, AllocatedInstruction<Instructions>[]> {
    const target = new DescribedTarget(this.name, this.registers, this.instructions, fn, {});
    const decoder = new Decoder(target, this.registers, this.instructions);
    return new Map(fn.blocks.map((block) => [block, decoder.decode(block) as AllocatedInstruction<Instructions>[]]));
  }
}

/** A {@link FunctionBuilder} that knows a machine's instructions. {@link Machine.build} makes one. */
export class MachineBuilder<Instructions extends TargetDescription["instructions"]> extends FunctionBuilder {
  /** One function for each opcode. It adds the instruction, with its implicit operands, and returns its results. */
  readonly ops: Emitters<Instructions>;
  private classifier: DescribedTarget | undefined = undefined;

  /** @internal */
  constructor(
    name: string,
    targetFor: (fn: MachineFunction) => Target,
    private readonly registers: RegisterTable,
    private readonly instructions: InstructionTable,
  ) {
    super(name, targetFor);
    const emitters = [...instructions.opcodes.values()].map((opcode) => [
      opcode.name,
      (...inputs: Input[]) => this.emitDescribed(opcode, inputs),
    ]);
    this.ops = Object.fromEntries(emitters);
  }

  /** Adds a copy, which the allocator removes where it can. Between banks, the classes choose the instruction. */
  override copy<Destination extends Output>(destination: Destination, source: Output): Destination {
    const { registers } = this;
    const { moves } = this.instructions;
    const [to, from] = [this.cargoOf(destination), this.cargoOf(source)];
    const bankOf = (cargo: NamedClass | string): unknown =>
      typeof cargo === "string" ? registers.bankOf(registers.units.get(cargo)?.[0] ?? -1) : cargo.bank;
    const move = to && from && bankOf(to) !== bankOf(from) ? moves.across(to, from) : undefined;
    if (!move) return super.copy(destination, source);
    const takes = (own: NamedClass, cargo: Cargo): boolean => typeof cargo !== "object" || registers.holds(own, cargo);
    const input = takes(move.from, from) ? source : super.copy(this.register(move.from.name), source);
    const output = takes(move.to, to) ? destination : this.register(move.to.name);
    this.emit(moves.dependsOnClass ? move.name : "COPY", [output], [input]);
    return output === destination ? destination : super.copy(destination, output);
  }

  /** A virtual register's class or a physical one's name. What is malformed is left for `emit` and `finish` to name. */
  private cargoOf(operand: Output): Cargo {
    const { classes } = this.registers;
    if (operand instanceof VirtualRegister) return classes.get(operand.className);
    if (operand?.kind !== "virtual") return operand?.name;
    const whole = classes.get(operand.register.className);
    if (!whole || !operand.subreg) return whole;
    this.classifier ??= new DescribedTarget(this.fn.name, this.registers, this.instructions, this.fn, {});
    return this.classifier.subregClass(whole, operand.subreg);
  }

  private emitDescribed({ name, description, clobbered }: Opcode, given: readonly (Input | StackObject)[]): unknown {
    const { defs = [], reads = [], writes = [] } = description;
    const results = defs.map((className) => this.register(className));
    const inputs = given.map(
      (input): Input => (typeof input === "object" && input && "stackId" in input ? Operands.stack(input.id) : input),
    );
    if (clobbered.length > 0) inputs.push(Operands.text(registerMaskOf(name)));
    for (const register of reads) inputs.push(this.physical(register, OperandFlag.Implicit));
    for (const register of writes) inputs.push(this.physical(register, OperandFlag.Implicit | OperandFlag.Def));
    this.emit(name, results, inputs);
    return results.length > 1 ? results : results[0];
  }
}
