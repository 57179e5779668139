import { CHUNKS, CONSTANTS } from "./hardware.js";
import type { Place, Run, Source, SourceStatement } from "./source.js";
import { converted, World } from "./world.js";

/** The chunks of a variable, lane after lane. A write replaces the list, so an observer may keep it. */
export type Lanes = readonly number[];

/** The lowest `count` chunks of each lane. */
export function lowChunks(lanes: Lanes, count: number): number[] {
  return lanes.filter((_, at) => at % CHUNKS < count);
}

/**
 * The effects of a function before allocation. Every variable has a place of its own.
 *
 * @param observe - Sees the variables before each effect and call.
 */
export function runSource(source: Source, seed: number, observe?: (state: readonly Lanes[]) => void): string[] {
  const { variables, parameters, blocks } = source;
  const world = new World(seed);
  const state: Lanes[] = variables.map(({ lanes }) => new Array<number>(lanes * CHUNKS).fill(0));
  const write = ({ variable, first, lanes }: Place, chunkAt: (lane: number, chunk: number) => number): void => {
    const written = [...state[variable]];
    for (let lane = 0; lane < lanes; lane++)
      for (let chunk = 0; chunk < CHUNKS; chunk++)
        written[(first + lane) * CHUNKS + chunk] = chunkAt(lane, chunk) >>> 0;
    state[variable] = written;
  };
  const read = ({ variable, first, lanes }: Place): Lanes =>
    state[variable].slice(first * CHUNKS, (first + lanes) * CHUNKS);

  const run = ({ operation, defs, uses, rest, reads, writes, immediate }: Run): void => {
    const { kind, stacked = [] } = operation;
    const classes = [...operation.uses, ...operation.reads.map(({ regClass }) => regClass), ...stacked];
    const further = typeof operation.rest === "object" ? operation.rest.chunks : 1;
    const inputs = [...uses, ...reads, ...rest].map((place, at) =>
      lowChunks(read(place), classes[at]?.chunks ?? further),
    );
    if (kind === "effect" || kind === "call") observe?.(state);
    world.execute(operation, inputs, CONSTANTS[operation.constant](immediate));
    for (const [at, place] of [...defs, ...writes].entries())
      write(place, (lane, chunk) => world.result(at, lane, chunk));
  };
  const execute = (statement: SourceStatement): void => {
    if (statement.kind === "run") run(statement);
    else if (statement.kind === "zero") write(statement.to, () => 0);
    else {
      const [to, from] = [statement.to, statement.from].map(({ variable }) => variables[variable].bank);
      const chunks = read(statement.from);
      write(statement.to, (lane, chunk) => converted(chunks[lane * CHUNKS + chunk], to, from));
    }
  };

  for (const [variable, { start }] of parameters.entries())
    write({ variable, first: 0, lanes: 1 }, (_, chunk) => world.initial(start, chunk));
  for (let block: number | undefined = 0, previous = 0; block !== undefined && !world.isOver; ) {
    const { phis, body, exits, next }: Source["blocks"][number] = blocks[block];
    const incoming = phis.map(({ inputs }) => read(inputs.get(previous) as Place));
    for (const [at, { variable }] of phis.entries()) state[variable] = incoming[at];
    for (const statement of body) if (!world.isOver) execute(statement);
    previous = block;
    block = next;
    for (const exit of exits) {
      if (world.isOver) break;
      run(exit);
      if (exit.operation.kind !== "branch" || !world.isTaken) continue;
      block = exit.destination;
      break;
    }
  }
  return world.trace;
}
