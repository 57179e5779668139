import { type FieldMap, Fields } from "../text/fields.js";
import { printFunction } from "../text/print.js";
import { Block } from "./block.js";
import { copyFunction } from "./clone-function.js";
import { Code, OperandKind } from "./code.js";
import { FunctionError } from "./function-error.js";
import type { Instruction } from "./instruction.js";
import type { MirModule } from "./module.js";
import { CLASS_NAMES } from "./names.js";
import { isDebugOpcode } from "./opcode.js";
import { type StackObject, VirtualRegister } from "./register.js";
import { replaceUses } from "./replace-uses.js";

/** A function in machine IR. */
export class MachineFunction {
  /** The module that holds it, whose IR gives its attributes. */
  module: MirModule | undefined = undefined;
  /** The fields of its YAML document, apart from the name and the body. */
  readonly fields: Fields = new Fields();
  /** The frame objects that `%stack.N` names. */
  readonly stack: StackObject[] = [];
  /** The destinations in each jump table, in the order of the `jumpTable:` field. */
  readonly jumpTables: Block[][] = [];
  /** @internal The call that each entry of `callSites:` and `calledGlobals:` speaks of. */
  readonly callSites: Map<FieldMap, Instruction> = new Map();
  /** @internal Changes whenever a block or an edge does. */
  graphVersion = 0;
  /** Changes whenever an instruction comes, goes, moves or is edited. */
  codeVersion = 0;
  /** @internal Changes whenever a register gets another class. */
  classVersion = 0;
  /** @hidden The instructions and their operands. */
  readonly code: Code = new Code(this);
  /** @internal Above every register number in use, including those that only `registers:` lists. */
  nextRegisterNumber = 0;
  private nextBlockNumber = 0;
  private readonly blockList: Block[] = [];
  private readonly registerList: VirtualRegister[] = [];

  constructor(
    /** The function's name. */
    readonly name: string,
  ) {}

  /** The blocks in layout order. The first is the entry. */
  get blocks(): readonly Block[] {
    return this.blockList;
  }

  /** How many instruction ids have been given out. */
  get instructionIds(): number {
    return this.code.instructionCount;
  }

  /** Every virtual register ever made, by {@link VirtualRegister.id}. Some may be unused. */
  get registers(): readonly VirtualRegister[] {
    return this.registerList;
  }

  /** Adds an empty block, right after `after` or at the end. */
  createBlock(after?: Block): Block {
    return this.addBlock(new Block(this, this.nextBlockNumber), after);
  }

  /** @internal */
  addBlock(block: Block, after?: Block): Block {
    const position = after ? after.index + 1 : this.blockList.length;
    if (after) this.blockList.splice(position, 0, block);
    else this.blockList.push(block);
    for (let index = position; index < this.blockList.length; index++) this.blockList[index].index = index;
    this.nextBlockNumber = Math.max(this.nextBlockNumber, block.number + 1);
    this.graphVersion++;
    return block;
  }

  /**
   * Removes a block with its instructions and edges, and the inputs that PHIs take from it. Branches to it are the
   * caller's to change.
   *
   * @throws {@link FunctionError} if the block is not in this function, or a jump table names it.
   */
  removeBlock(block: Block): void {
    if (this.blockList[block.index] !== block) throw new FunctionError(this, `it has no block bb.${block.number}`);
    if (this.jumpTables.some((table) => table.includes(block)))
      throw new FunctionError(this, `bb.${block.number} cannot be removed while a jump table names it`);
    this.removeBlocks(new Set([block]));
  }

  /** Removes the blocks that neither the entry nor a jump table leads to, and returns how many those were. */
  removeUnreachableBlocks(): number {
    const reached = new Set([...this.blockList.slice(0, 1), ...this.jumpTables.flat()]);
    for (const { successors, mayFallThrough, index } of reached) {
      for (const successor of successors) reached.add(successor);
      if (mayFallThrough) reached.add(this.blockList[index + 1]);
    }
    const unreached = new Set(this.blockList.filter((block) => !reached.has(block)));
    if (unreached.size > 0) this.removeBlocks(unreached);
    return unreached.size;
  }

  private removeBlocks(doomed: ReadonlySet<Block>): void {
    for (const block of doomed) {
      while (block.last) block.last.remove();
      for (const to of new Set(block.successors)) block.removeSuccessor(to);
      for (const from of new Set(block.predecessors)) from.removeSuccessor(block);
      if (block.index > 0) this.blockList[block.index - 1].mayFallThrough = false;
    }
    let kept = 0;
    for (const block of this.blockList)
      if (!doomed.has(block)) this.blockList[kept] = Object.assign(block, { index: kept++ });
    this.blockList.length = kept;
    this.graphVersion++;
  }

  /**
   * Makes every use of `from` name `to`, with the subregister that it had, and returns how many uses there were. It
   * reads the whole function.
   */
  replaceAllUses(from: VirtualRegister, to: VirtualRegister): number;
  /** The same for many registers in one reading. A replacement that is itself replaced passes its new uses on. */
  replaceAllUses(replacements: ReadonlyMap<VirtualRegister, VirtualRegister>): number;
  replaceAllUses(from: VirtualRegister | ReadonlyMap<VirtualRegister, VirtualRegister>, to?: VirtualRegister): number {
    return replaceUses(this, "size" in from ? from : new Map([[from, to as VirtualRegister]]));
  }

  /** A copy that shares nothing mutable with it. It has the same module, which does not list it. */
  clone(): MachineFunction {
    return copyFunction(this, new MachineFunction(this.name));
  }

  /** The function's YAML document, as in a `.mir` file. */
  toString(): string {
    return printFunction(this);
  }

  /** Makes a virtual register of the given class, under the next free number. */
  createRegister(className: string): VirtualRegister {
    return this.addRegister(String(this.nextRegisterNumber++), CLASS_NAMES.idOf(className));
  }

  /** @hidden */
  addRegister(name: string, classId: number): VirtualRegister {
    const register = new VirtualRegister(this.registerList.length, name, classId, this);
    this.registerList.push(register);
    return register;
  }

  /** @internal Passes break ties by id, so a debug instruction that names a register first must not decide its id. */
  orderRegistersByCode(): void {
    const { code, registerList } = this;
    const { kinds, values } = code;
    const ordered = new Set<VirtualRegister>();
    for (const block of this.blockList) {
      for (let id = block.firstId; id >= 0; id = code.nexts[id]) {
        if (isDebugOpcode(code.opcodes[id])) continue;
        for (let at = code.firstOperands[id]; at < code.endOperands[id]; at++)
          if (kinds[at] === OperandKind.Virtual) ordered.add(registerList[values[at]]);
      }
    }
    for (const register of registerList) ordered.add(register);
    const before = [...registerList];
    [...ordered].forEach((register, id) => {
      registerList[id] = Object.assign(register, { id });
    });
    for (let at = 0; at < code.operandCount; at++)
      if (kinds[at] === OperandKind.Virtual) values[at] = before[values[at]].id;
  }

  /** Adds a spill slot to the frame. Sizes are in bytes. */
  createSpillSlot(size: number, alignment: number, stackId = "default"): StackObject {
    return this.addStackObject({ type: "spill-slot", size, alignment, stackId });
  }

  /** @internal */
  addStackObject(properties: Omit<StackObject, "id">): StackObject {
    const object = { id: (this.stack.at(-1)?.id ?? -1) + 1, ...properties };
    this.stack.push(object);
    return object;
  }
}
