import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { assembly } from "./assembly.js";
import { compile, entryPoint } from "./compile.js";
import { generate } from "./generate.js";
import { interpret } from "./interpret.js";
import { parse } from "./parse.js";
import type { Value } from "./tree.js";

/** With all registers few programs would spill. */
const LIMITS: readonly Record<string, number>[] = [{}, { gpr: 7, xmm: 4 }, { gpr: 4, xmm: 2 }];

/** Assembles and links with the system's C compiler, runs the result, and gives the lines that it prints. */
export function runNatively(code: string): string[] {
  const folder = mkdtempSync(join(tmpdir(), "ssara-x86-64-"));
  try {
    const program = join(folder, "program");
    execFileSync("cc", ["-x", "assembler", "-", "-o", program], { input: code });
    return execFileSync(program, { encoding: "utf8", maxBuffer: Infinity }).split("\n").slice(0, -1);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

function isPrintedAs(value: Value, line: string | undefined): boolean {
  return typeof value === "bigint"
    ? line === `${value}`
    : line !== undefined && Object.is(value, Number(line.replace("inf", "Infinity")));
}

/**
 * Links generated programs into one, and compares what that prints with what the interpreter gives.
 *
 * @returns Their assembly, and how many values were compared.
 * @throws Error that names the seed of the first program that differs.
 */
export function compareGenerated(seeds: readonly number[], check: boolean): { code: string; values: number } {
  const programs = seeds.map((seed) => ({ seed, prefix: `p${seed}_`, program: parse(generate(seed)) }));
  const functions = programs.flatMap(({ seed, prefix, program }) =>
    compile(program, { prefix, check, limits: LIMITS[seed % LIMITS.length] }),
  );
  const code = assembly([...functions, entryPoint(programs.map(({ prefix }) => prefix))]);
  const lines = runNatively(code);
  let values = 0;
  for (const { seed, program } of programs) {
    for (const value of interpret(program)) {
      const line = lines[values++];
      if (!isPrintedAs(value, line))
        throw new Error(`program ${seed} printed ${line} in place of ${value}:\n${generate(seed)}`);
    }
  }
  if (values < lines.length) throw new Error(`program ${seeds.at(-1)} printed too much`);
  return { code, values };
}
