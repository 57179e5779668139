import type { StackObject } from "@ssara/mir-ir";
import { ADJUST, JUMP } from "./describe.js";
import {
  bitsOf,
  CHUNKS,
  type FixedRegister,
  type Hardware,
  type Move,
  type Operation,
  type RegisterClass,
  STACK_ALIGNMENT,
  span,
  WORD,
} from "./hardware.js";
import { type Layout, Memory } from "./memory.js";
import { converted, World } from "./world.js";

/** An instruction as `Machine.read` gives it. */
export interface CodeLine {
  readonly opcode: string | number;
  readonly defs: readonly unknown[];
  readonly uses: readonly unknown[];
}

/** Blocks in their order, under the keys that branches name them by. */
export type Code = ReadonlyMap<unknown, readonly CodeLine[]>;

/** Code that the hardware could not run. */
export class IllegalCode extends Error {}

const BITS_PER_BYTE = 8;
/** Far more than any generated function runs before its effects end it. */
const MOST_INSTRUCTIONS = 1_000_000;

/** Runs allocated code on the hardware's registers, chunk by chunk. Whatever an instruction may destroy, it does. */
export class Processor {
  private readonly instructions = new Map<string | number, Move | Operation>();
  /** By each name of a register, where it starts and how many it spans. */
  private readonly places = new Map<unknown, readonly [start: number, lanes: number]>();
  private memory: Memory;
  private readonly state: Uint32Array;
  private world = new World(0);

  constructor(
    private readonly hardware: Hardware,
    private readonly layout: Layout,
  ) {
    this.memory = new Memory(layout, 0);
    for (const each of [...hardware.moves, ...hardware.operations]) this.instructions.set(each.name, each);
    for (const { members, lanes } of hardware.classes)
      for (const [start, name] of members) this.places.set(name, [start, lanes]);
    this.state = new Uint32Array(hardware.names.length * CHUNKS);
  }

  /**
   * The effects of the code.
   *
   * @param observe - Is called before each effect and call.
   * @throws {@link IllegalCode} if an instruction breaks a rule of the machine.
   */
  run(code: Code, seed: number, observe?: (line: CodeLine) => void): string[] {
    const world = new World(seed);
    this.world = world;
    this.memory = new Memory(this.layout, -WORD);
    this.state.forEach((_, at) => {
      const register = Math.floor(at / CHUNKS);
      this.state[at] = register === this.hardware.zero ? 0 : world.initial(register, at % CHUNKS);
    });
    const lines: CodeLine[] = [];
    const labels = new Map<unknown, number>();
    for (const [label, block] of code) {
      labels.set(label, lines.length);
      for (const line of block) lines.push(line);
    }
    for (let at = 0, count = 0; !world.isOver; count++) {
      const line = lines[at++];
      if (!line || count > MOST_INSTRUCTIONS)
        throw new IllegalCode(line ? "it loops without effects" : "it runs off its end");
      const instruction = this.instructions.get(line.opcode);
      const kind = instruction && "kind" in instruction ? instruction.kind : undefined;
      if (kind === "effect" || kind === "call") observe?.(line);
      if (kind === "return") this.checkRestored();
      if (instruction && "role" in instruction) this.move(instruction, line);
      else if (instruction) this.operate(instruction, line);
      else if (line.opcode === ADJUST) this.memory.pointer += line.uses[0] as number;
      else if (line.opcode !== JUMP) throw new IllegalCode(`there is no instruction ${line.opcode}`);
      if (kind === "return") break;
      if (line.opcode === JUMP || (kind === "branch" && world.isTaken))
        at = labels.get(line.uses.at(-1)) ?? lines.length;
    }
    return world.trace;
  }

  /** The lowest chunks of each lane of a register or a slot. */
  readAt(location: unknown, { lanes, chunks }: Pick<RegisterClass, "lanes" | "chunks">): number[] {
    if (typeof location === "object")
      return this.readMemory(this.memory.addressOf(location as StackObject), lanes * chunks);
    const [start] = this.places.get(location) ?? [this.hardware.names.indexOf(location as string)];
    return this.read({ start, regClass: { lanes, chunks } });
  }

  private readMemory(address: number, chunks: number): number[] {
    return span(0, chunks).map((chunk) => this.memory.load(address)?.[chunk] ?? this.world.garbage());
  }

  private checkRestored(): void {
    const { memory, world, hardware } = this;
    if (memory.pointer !== memory.top) throw new IllegalCode("the stack pointer is not restored");
    for (const register of hardware.convention?.calleeSaved ?? [])
      if (span(0, CHUNKS).some((chunk) => this.state[register * CHUNKS + chunk] !== world.initial(register, chunk)))
        throw new IllegalCode(`${hardware.names[register]} is not restored`);
  }

  /** The callee may overwrite its arguments, and all below them. */
  private takeStackArguments(classes: readonly RegisterClass[]): number[][] {
    const { memory } = this;
    if (memory.pointer % STACK_ALIGNMENT !== 0) throw new IllegalCode("the stack is not aligned at a call");
    const values = classes.map(({ chunks }, at) => this.readMemory(memory.pointer + at * WORD, chunks));
    memory.destroy(-Infinity, memory.pointer + classes.length * WORD);
    return values;
  }

  private move({ name, role, to, from }: Move, { defs, uses }: CodeLine): void {
    const named = (regClass: RegisterClass, register: unknown): FixedRegister => this.locate(regClass, register, name);
    if (role === "spill" || role === "reload") {
      const slot = uses.at(-1) as StackObject;
      const [address, bytes] = [this.memory.addressOf(slot), bitsOf(to) / BITS_PER_BYTE];
      if (slot.size < bytes) throw new IllegalCode(`the slot of ${name} is too small`);
      if (this.hardware.convention && (address + bytes > this.memory.top || address % (bytes / to.lanes) !== 0))
        throw new IllegalCode(`the slot of ${name} is outside the frame, or not aligned`);
      if (role === "spill") this.memory.store(address, bytes, this.read(named(from, uses[0])));
      else {
        // A slot's layout follows the instruction that wrote it, so a load of another size gets nothing of use.
        const stored = this.memory.load(address);
        const isSame = stored?.length === to.lanes * to.chunks;
        this.write(named(to, defs[0]), (lane, chunk) =>
          isSame ? stored[lane * to.chunks + chunk] : this.world.garbage(),
        );
      }
      return;
    }
    if (role === "swap" && (defs[0] !== uses[1] || defs[1] !== uses[0])) throw new IllegalCode(`${name} is no swap`);
    const inputs = uses.map((register) => this.read(named(from, register)));
    for (const [at, register] of defs.entries())
      this.write(named(to, register), (lane, chunk) =>
        converted(inputs[at][lane * from.chunks + chunk], to.bank, from.bank),
      );
  }

  private operate(operation: Operation, line: CodeLine): void {
    const { world } = this;
    const { name, ties, earlyClobbers } = operation;
    const defs = operation.defs.map((regClass, at) => this.locate(regClass, line.defs[at], name));
    const isSlot = (at: number): boolean => typeof line.uses[at] === "object" && operation.orStack.includes(at);
    const uses = operation.uses.map((regClass, at) =>
      isSlot(at) ? { regClass, start: -1 } : this.locate(regClass, line.uses[at], name),
    );
    if (uses.filter(({ start }) => start < 0).length > (operation.mostOnStack ?? Infinity))
      throw new IllegalCode(`${name} has too many inputs on the stack`);
    for (const [fixed, operands] of [
      [operation.fixedDefs, defs],
      [operation.fixedUses, uses],
    ] as const)
      if ([...fixed].some(([at, start]) => operands[at].start !== start))
        throw new IllegalCode(`a fixed operand of ${name} is elsewhere`);
    if (ties.some(([def, use]) => defs[def].start !== uses[use].start))
      throw new IllegalCode(`a tie of ${name} is broken`);
    const results = [...defs, ...operation.writes];
    const written = results.flatMap(({ start, regClass }) => span(start, regClass.lanes));
    if (new Set(written).size < written.length) throw new IllegalCode(`results of ${name} overlap`);

    const tiedInputs = uses.map((use, at) => (ties.some((tie) => tie[1] === at) ? this.read(use) : undefined));
    for (const at of earlyClobbers) this.write(defs[at], () => world.garbage());
    const inputs = [...uses, ...operation.reads].map(
      (use, at) => tiedInputs[at] ?? (use.start < 0 ? this.readAt(line.uses[at], use.regClass) : this.read(use)),
    );
    const further = typeof operation.rest === "object" ? operation.rest : { lanes: 1, chunks: 1 };
    const rest = operation.rest
      ? line.uses.slice(uses.length + 1).map((location) => this.readAt(location, further))
      : [];
    const stacked = operation.stacked ? this.takeStackArguments(operation.stacked) : [];
    world.execute(operation, [...inputs, ...stacked, ...rest], line.uses[uses.length]);
    for (const register of operation.clobbers)
      this.state.fill(world.garbage(), register * CHUNKS, (register + 1) * CHUNKS);
    for (const [at, result] of results.entries()) this.write(result, (lane, chunk) => world.result(at, lane, chunk));
  }

  private locate(regClass: RegisterClass, register: unknown, opcode: string): FixedRegister {
    const [start = -1] = this.places.get(register) ?? [];
    if (regClass.members.get(start) === register) return { regClass, start };
    throw new IllegalCode(`${opcode} cannot take ${register}`);
  }

  private read({
    start,
    regClass: { lanes, chunks },
  }: {
    start: number;
    regClass: Pick<RegisterClass, "lanes" | "chunks">;
  }): number[] {
    const values: number[] = [];
    for (let lane = 0; lane < lanes; lane++)
      for (let chunk = 0; chunk < chunks; chunk++) values.push(this.state[(start + lane) * CHUNKS + chunk]);
    return values;
  }

  private write(
    { start, regClass: { lanes, chunks, bank } }: FixedRegister,
    chunkAt: (lane: number, chunk: number) => number,
  ): void {
    for (let lane = 0; lane < lanes; lane++) {
      if (!bank.open.includes(start + lane))
        throw new IllegalCode(
          `${this.hardware.names[start + lane]} is written, though it is reserved or over the limit`,
        );
      for (let chunk = 0; chunk < CHUNKS; chunk++)
        this.state[(start + lane) * CHUNKS + chunk] = chunk < chunks ? chunkAt(lane, chunk) : this.world.garbage();
    }
  }
}
