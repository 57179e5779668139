import { Block } from "../ir/block.js";
import { MachineFunction } from "../ir/function.js";
import { FunctionError } from "../ir/function-error.js";
import { Instruction } from "../ir/instruction.js";
import {
  cloneOperand,
  integerOperand,
  isRegister,
  type Operand,
  OperandFlag,
  Operands,
  PhysicalOperand,
  type RegisterOperand,
  VirtualOperand,
} from "../ir/operand.js";
import { type StackObject, VirtualRegister } from "../ir/register.js";
import { type ContextOptions, FunctionContext } from "../pass/context.js";
import type { Target } from "../target/target.js";
import { verifyFunction } from "../verify/verify.js";
import type { KnownName } from "./known-name.js";
import { markRenamable } from "./renamable.js";
import { separateBranches, separateEntry } from "./separate.js";
import { applyWeights } from "./weights.js";

/** What an instruction may write. */
export type Output = VirtualRegister | RegisterOperand;

/** What an instruction may take: a register, an integer, a block, a stack object, or any operand. Operands are copied. */
export type Input = Output | number | bigint | Block | StackObject | Operand;

/**
 * Makes a function, one instruction after another. A register may be written any number of times, so a compiler's
 * variables need no PHIs. Edges follow from the branches and from the order in which blocks are entered.
 *
 * @typeParam Class - The names of the classes, where they are known.
 * @typeParam Register - The names of the physical registers, likewise.
 */
export class FunctionBuilder<Class extends string = string, Register extends string = string> {
  /** The function so far. */
  readonly fn: MachineFunction;
  private block: Block;
  private blockCount = 0;
  private isFinished = false;
  private readonly argumentCopies = new Set<Instruction>();
  private readonly weights = new Map<Block, Map<Block, number>>();
  private lastArgument: Instruction | undefined = undefined;

  /** Starts in the entry block. */
  constructor(
    name: string,
    private readonly targetFor: (fn: MachineFunction) => Target,
  ) {
    this.fn = new MachineFunction(name);
    this.fn.fields.set("tracksRegLiveness", "true");
    this.block = this.fn.addBlock(this.createBlock());
  }

  /** The block that instructions are added to. */
  get current(): Block {
    return this.block;
  }

  /** A block that branches can name at once. It takes its place in the layout when it is first entered. */
  createBlock(): Block {
    return new Block(this.fn, this.blockCount++);
  }

  /** Goes on at the end of `block`. A block that ends without a jump or a return falls into the next one placed. */
  enter(block: Block): Block {
    if (block.parent !== this.fn)
      throw new FunctionError(this.fn, `bb.${block.number} belongs to ${block.parent.name}`);
    if (this.fn.blocks[block.index] !== block) this.fn.addBlock(block);
    this.block = block;
    return block;
  }

  /**
   * Says how often the current block goes to `destination`, by a branch or by falling into it, compared with its other
   * edges. An edge without a weight counts 1.
   */
  weigh(destination: Block, weight: number): void {
    if (!(Number.isFinite(weight) && weight >= 0))
      throw new FunctionError(this.fn, `a weight must be a number from 0 up, not ${weight}`);
    this.weights.set(this.block, (this.weights.get(this.block) ?? new Map()).set(destination, weight));
  }

  /** Room in the frame for the function's own use. Sizes are in bytes. */
  local(size: number, alignment: number): StackObject {
    if (!Number.isSafeInteger(size) || size < 0 || !(alignment >= 1 && Number.isInteger(Math.log2(alignment))))
      throw new FunctionError(
        this.fn,
        `a local needs a whole size and a power of two as its alignment, not ${size} and ${alignment}`,
      );
    return this.fn.addStackObject({ type: "default", size, alignment, stackId: "default" });
  }

  /** A new virtual register. */
  register<Name extends string>(className: KnownName<Name, Class>): VirtualRegister {
    return this.fn.createRegister(className);
  }

  /** A subregister, such as `sub0`. Writing it keeps the rest of the register. */
  part(register: VirtualRegister, index: string): VirtualOperand {
    return new VirtualOperand(register, 0, index);
  }

  /** A physical register, with any {@link OperandFlag} bits. */
  physical<Name extends string>(name: KnownName<Name, Register>, flags = 0): PhysicalOperand {
    return new PhysicalOperand(name, flags);
  }

  /** A new register that holds what a physical one does when the function is entered. */
  argument<Name extends string, ClassName extends string>(
    name: KnownName<Name, Register>,
    className: KnownName<ClassName, Class>,
  ): VirtualRegister {
    const register = this.fn.createRegister(className);
    this.receive("COPY", register, new PhysicalOperand(name));
    return register;
  }

  /** @internal Adds an instruction that takes an argument. Those come first, and run once even if a loop goes through the entry. */
  protected receive(opcode: string, result: VirtualRegister, source: Input): Instruction {
    const [entry] = this.fn.blocks;
    if (source instanceof PhysicalOperand && !entry.liveIns.some(({ name }) => name === source.name))
      entry.liveIns.push({ name: source.name });
    const position = this.lastArgument ? this.lastArgument.next : entry.first;
    this.lastArgument = entry.insert(this.make(opcode, [result], [source]), position);
    this.argumentCopies.add(this.lastArgument);
    return this.lastArgument;
  }

  /** Adds any instruction. Implicit operands go last among the inputs, with their flags. */
  emit(opcode: string, outputs: readonly Output[], inputs: readonly Input[] = []): Instruction {
    return this.block.insert(this.make(opcode, outputs, inputs));
  }

  /** Adds an instruction with one result, and returns the new register that holds it. */
  define<Name extends string>(className: KnownName<Name, Class>, opcode: string, ...inputs: Input[]): VirtualRegister {
    const result = this.fn.createRegister(className);
    this.emit(opcode, [result], inputs);
    return result;
  }

  /** Adds a copy, which the allocator removes where it can. */
  copy<Destination extends Output>(destination: Destination, source: Output): Destination {
    this.emit("COPY", [destination], [source]);
    return destination;
  }

  /** Adds a PHI at the top of the current block. The registers that it reads may be defined later. */
  phi<Name extends string>(
    className: KnownName<Name, Class>,
    ...incoming: (readonly [value: Output, from: Block])[]
  ): VirtualRegister {
    const result = this.fn.createRegister(className);
    this.block.insert(this.make("PHI", [result], incoming.flat()), this.block.firstNonPhi());
    return result;
  }

  /**
   * Works out the edges, verifies the function, and returns it with its target, ready for passes and analyses.
   *
   * @throws {@link FunctionError} for the first fault that {@link verifyFunction} finds.
   */
  finish(options?: ContextOptions): FunctionContext {
    const { fn } = this;
    this.refuseIfFinished();
    this.isFinished = true;
    const target = this.targetFor(fn);
    const origins = new Map<Block, Block>();
    const blockAfter = (block: Block): Block => {
      const added = fn.addBlock(this.createBlock(), block);
      origins.set(added, origins.get(block) ?? block);
      return added;
    };
    separateEntry(fn, this.argumentCopies, blockAfter);
    separateBranches(fn, target, blockAfter);
    for (const block of fn.blocks) {
      const named = new Set<Block>();
      for (let instr = block.first; instr; instr = instr.next) {
        for (const operand of instr.operands) {
          if (operand.kind !== "block") continue;
          if (fn.blocks[operand.block.index] !== operand.block) {
            throw new FunctionError(fn, `bb.${operand.block.number} was never entered`, instr);
          }
          if (!instr.isPhi) named.add(operand.block);
        }
      }
      for (const successor of named) block.addSuccessor(successor);
      block.mayFallThrough = block.index + 1 < fn.blocks.length;
    }
    const context = new FunctionContext(fn, target, options);
    const [fault] = verifyFunction(context);
    if (fault) throw fault;
    applyWeights(fn, this.weights, origins);
    markRenamable(context);
    return context;
  }

  private refuseIfFinished(): void {
    if (this.isFinished) throw new FunctionError(this.fn, "the builder has already finished");
  }

  private make(opcode: string, outputs: readonly Output[], inputs: readonly Input[]): Instruction {
    this.refuseIfFinished();
    const operands = [...outputs, ...inputs].map((input, at) => {
      const operand = this.operandOf(opcode, input);
      if (at < outputs.length && isRegister(operand)) operand.set(OperandFlag.Def, true);
      return operand;
    });
    return new Instruction(opcode, operands);
  }

  private operandOf(opcode: string, input: Input): Operand {
    if (input instanceof VirtualRegister) return new VirtualOperand(input);
    if (input instanceof Block) return Operands.block(input);
    if (typeof input === "number" && Number.isSafeInteger(input)) return Operands.immediate(input);
    if (typeof input === "bigint") return integerOperand(input);
    if (typeof input === "object" && input && "stackId" in input) return Operands.stack(input.id);
    if (typeof input === "object" && input?.kind) return cloneOperand(input);
    throw new FunctionError(
      this.fn,
      `${opcode} was given ${String(input)}, which is no register, block or exact integer`,
    );
  }
}
