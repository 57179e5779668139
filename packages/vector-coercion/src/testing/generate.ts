import { Random } from "@ssara/program-generator";
import { fileOf } from "./load.js";

/** How many places of memory the programs use. Few, so that loads and stores meet. */
export const CELLS = 3;
const DEEPEST_NEST = 3;

/** A random generic program on vectors of bytes of one length, with branches, loops and PHIs. */
export function generateGeneric(seed: number): string {
  const random = new Random(seed);
  const length = random.pick([2, 3, 4, 5, 7, 8, 10, 16]);
  const type = `<${length} x s8>`;
  const blocks: string[][] = [[]];
  let registers = 0;
  const here = (): number => blocks.length - 1;
  const emit = (text: string): number => blocks[here()].push(text);
  const define = (resultType: string, text: string): string => {
    emit(`%${registers}:_(${resultType}) = ${text}`);
    return `%${registers++}`;
  };
  const byte = (value: number): string => define("s8", `G_CONSTANT i8 ${value}`);
  const cell = (): string => define("p1", `G_CONSTANT i64 ${64 * random.below(CELLS)}`);
  const condition = (): string => define("s1", "G_IMPLICIT_DEF");
  const load = (): string => define(type, `G_LOAD ${cell()} :: (load (${type}), addrspace 1)`);
  const store = (value: string): number => emit(`G_STORE ${value}, ${cell()} :: (store (${type}), addrspace 1)`);
  const splat = (value: number): string =>
    define(type, `G_BUILD_VECTOR ${new Array(length).fill(byte(value)).join(", ")}`);

  const branch = (scope: string[], depth: number): void => {
    const loaded = load();
    if (random.chance(0.3)) store(random.pick(scope));
    const top = here();
    emit(`G_BRCOND ${condition()}, %bb.${top + 1}`);
    blocks.push([]);
    const inner = body(scope, depth + 1);
    const side = here();
    emit(`G_BR %bb.${side + 1}`);
    blocks[top].push(`G_BR %bb.${side + 1}`);
    blocks.push([]);
    const inputs = Array.from({ length: random.below(3) }, () => [random.pick(scope), random.pick([loaded, ...inner])]);
    for (const [a, b] of inputs) scope.push(define(type, `G_PHI ${a}, %bb.${top}, ${b}, %bb.${side}`));
  };
  const loop = (scope: string[], depth: number): void => {
    const header = here() + 1;
    emit(`G_BR %bb.${header}`);
    blocks.push([]);
    const starts = Array.from({ length: random.below(3) }, () => random.pick(scope));
    for (const start of starts) scope.push(define(type, `G_PHI ${start}, %bb.${header - 1}`));
    const inner = body(scope, depth + 1);
    for (const at of starts.keys()) blocks[header][at] += `, ${random.pick(inner)}, %bb.${here()}`;
    emit(`G_BRCOND ${condition()}, %bb.${header}`);
    emit(`G_BR %bb.${here() + 1}`);
    blocks.push([]);
    scope.push(random.pick(inner));
  };
  const body = (outer: readonly string[], depth: number): string[] => {
    const scope = [...outer];
    for (let left = random.below(depth === 0 ? 12 : 4); left > 0; left--) {
      const draw = random.below(depth < DEEPEST_NEST ? 12 : 8);
      if (draw === 0) scope.push(load());
      else if (draw === 1) scope.push(splat(random.pick([0, 0, 7])));
      else if (draw === 2) scope.push(random.chance(0.3) ? define(type, "G_IMPLICIT_DEF") : load());
      else if (draw < 6) scope.push(define(type, `G_ADD ${random.pick(scope)}, ${random.pick(scope)}`));
      else if (draw < 8) store(random.pick(scope));
      else if (draw < 11) branch(scope, depth);
      else loop(scope, depth);
    }
    return scope;
  };
  for (const value of body([load()], 0).slice(-4)) store(value);
  emit("S_ENDPGM 0");
  return fileOf(blocks.map((lines, number) => `bb.${number}:\n${lines.join("\n")}`).join("\n"));
}
