import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { measureEach, type Outcome } from "../results.js";
import type { Settings } from "../settings.js";
import { run, withScratchFolder } from "../tools.js";
import { backEndFlags, FLAG_SETS, link } from "../x86/builder.js";

/** So many programs are linked into one module, since ssara takes longer to start than to allocate one of them. */
const BATCH = 25;
/**
 * Some programs never end, and those may crash where clang takes a loop to be finite. One that crashes or takes longer
 * than this in clang's own build is left out.
 */
const LONGEST_SECONDS = 0.5;
const PATIENT_SECONDS = 20;

/** A batch of programs whose builds agreed. */
export interface CsmithRow {
  readonly flags: string;
  /** How many programs were allocated and proved, and how many of those ended and printed what clang's build does. */
  readonly built: number;
  readonly compared: number;
}

/** Each batch takes the next set of flags. */
export function measureCsmith({ seeds: [first, last], jobs }: Settings): Promise<Outcome<CsmithRow>> {
  const batches = Array.from({ length: Math.ceil((last + 1 - first) / BATCH) }, (_, at) => {
    const start = first + at * BATCH;
    const seeds = Array.from({ length: Math.min(BATCH, last + 1 - start) }, (_, offset) => start + offset);
    const flags = FLAG_SETS[Math.floor(start / BATCH) % FLAG_SETS.length];
    return { name: `seeds ${start}-${seeds.at(-1)} ${flags.join(" ")}`, seeds, flags };
  });
  const measure = ({ seeds, flags }: (typeof batches)[number]): Promise<CsmithRow> =>
    withScratchFolder((folder) => compareBatch(folder, seeds, flags));
  return measureEach(batches, jobs, measure, ({ built, compared }) => `${compared} of ${built} end, and agree`);
}

async function compareBatch(cwd: string, seeds: readonly number[], flags: readonly string[]): Promise<CsmithRow> {
  for (const seed of seeds) {
    const source = (await run(["csmith", "--no-argc", "--seed", String(seed)], { cwd })).stdout;
    writeFileSync(join(cwd, `${seed}.c`), `#define main run_${seed}\n${source}`);
  }
  const calls = seeds.map((seed) => `int run_${seed}(void); if (seed == ${seed}) return run_${seed}();`);
  const main = `int atoi(const char *);\nint main(int count, char **words) { int seed = atoi(words[1]);\n${calls.join("\n")} }`;
  writeFileSync(join(cwd, "main.c"), main);
  const names = ["main", ...seeds];
  await run(
    ["clang-22", ...flags, "-w", "-I/usr/include/csmith", "-emit-llvm", "-c", ...names.map((name) => `${name}.c`)],
    { cwd },
  );
  await run(["llvm-link-22", ...names.map((name) => `${name}.bc`), "-o", "all.bc"], { cwd });
  for (const allocator of ["greedy", "ssara"] as const) {
    await run(["clang-22", ...(await backEndFlags(flags, allocator)), "-c", "all.bc"], { cwd });
    await link([join(cwd, "all.o")], join(cwd, allocator));
  }
  let compared = 0;
  for (const seed of seeds) {
    const expected = await checksumOf(join(cwd, "greedy"), seed, LONGEST_SECONDS);
    if (expected === undefined) continue;
    const found = await checksumOf(join(cwd, "ssara"), seed, PATIENT_SECONDS);
    if (found !== expected)
      throw new Error(`seed ${seed} gives ${found ?? "no checksum"}, and clang's own build ${expected}`);
    compared++;
  }
  return { flags: flags.join(" "), built: seeds.length, compared };
}

/** Nothing if the program crashes or does not end in time. */
function checksumOf(program: string, seed: number, seconds: number): Promise<string | undefined> {
  return run(["timeout", String(seconds), program, String(seed)]).then(
    ({ stdout }) => stdout.toString().trim(),
    () => undefined,
  );
}
