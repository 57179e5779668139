import { JUMP } from "./describe.js";
import {
  CHUNKS,
  type FixedRegister,
  type Hardware,
  type Move,
  type Operation,
  type RegisterClass,
  span,
} from "./hardware.js";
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
  private readonly slots = new Map<unknown, number[]>();
  private readonly state: Uint32Array;
  private world = new World(0);

  constructor(private readonly hardware: Hardware) {
    for (const each of [...hardware.moves, ...hardware.operations]) this.instructions.set(each.name, each);
    for (const { members, lanes } of hardware.classes)
      for (const [start, name] of members) this.places.set(name, [start, lanes]);
    this.state = new Uint32Array(hardware.names.length * CHUNKS);
  }

  /**
   * The effects of the code.
   *
   * @throws {@link IllegalCode} if an instruction breaks a rule of the machine.
   */
  run(code: Code, seed: number): string[] {
    const world = new World(seed);
    this.world = world;
    this.slots.clear();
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
      if (instruction && "role" in instruction) this.move(instruction, line);
      else if (instruction) this.operate(instruction, line);
      else if (line.opcode !== JUMP) throw new IllegalCode(`there is no instruction ${line.opcode}`);
      const kind = instruction && "kind" in instruction ? instruction.kind : undefined;
      if (kind === "return") break;
      if (!instruction || (kind === "branch" && world.isTaken)) at = labels.get(line.uses.at(-1)) ?? lines.length;
    }
    return world.trace;
  }

  private move({ name, role, to, from }: Move, { defs, uses }: CodeLine): void {
    const named = (regClass: RegisterClass, register: unknown): FixedRegister => {
      const found = this.locate(regClass, register, name);
      if (regClass.members.get(found.start) === register) return found;
      throw new IllegalCode(`${name} names ${register} at the wrong width`);
    };
    if (role === "spill" || role === "reload") {
      const slot = uses.at(-1) as { id: number; size: number };
      if (slot.size * BITS_PER_BYTE < to.lanes * to.bank.bits)
        throw new IllegalCode(`the slot of ${name} is too small`);
      if (role === "spill") this.slots.set(slot.id, this.read(named(from, uses[0])));
      else {
        // A slot's layout follows the instruction that wrote it, so a load of another size gets nothing of use.
        const stored = this.slots.get(slot.id);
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
    const uses = operation.uses.map((regClass, at) => this.locate(regClass, line.uses[at], name));
    if (ties.some(([def, use]) => defs[def].start !== uses[use].start))
      throw new IllegalCode(`a tie of ${name} is broken`);
    const results = [...defs, ...operation.writes];
    const written = results.flatMap(({ start, regClass }) => span(start, regClass.lanes));
    if (new Set(written).size < written.length) throw new IllegalCode(`results of ${name} overlap`);

    const tiedInputs = uses.map((use, at) => (ties.some((tie) => tie[1] === at) ? this.read(use) : undefined));
    for (const at of earlyClobbers) this.write(defs[at], () => world.garbage());
    const inputs = [...uses, ...operation.reads].flatMap((use, at) => tiedInputs[at] ?? this.read(use));
    world.execute(operation, inputs, line.uses[uses.length] as number);
    for (const register of operation.clobbers)
      this.state.fill(world.garbage(), register * CHUNKS, (register + 1) * CHUNKS);
    for (const [at, result] of results.entries()) this.write(result, (lane, chunk) => world.result(at, lane, chunk));
  }

  private locate(regClass: RegisterClass, register: unknown, opcode: string): FixedRegister {
    const [start = -1, lanes] = this.places.get(register) ?? [];
    if (lanes === regClass.lanes && regClass.members.has(start)) return { regClass, start };
    throw new IllegalCode(`${opcode} cannot take ${register}`);
  }

  private read({ start, regClass: { lanes, chunks } }: FixedRegister): number[] {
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
