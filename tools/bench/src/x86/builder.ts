import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { printed, ROOT, run, strictPlugin } from "../tools.js";
import type { Program, Unit, Workload } from "./programs.js";

export const X86_CPU = "x86-64";
/** The first is the one that is timed. */
export const FLAG_SETS: readonly (readonly string[])[] = [
  ["-O2"],
  ["-O2", "-g"],
  ["-O3", "-march=native"],
  ["-Os", "-fPIC"],
];

/** Who allocates the registers. In an audit Greedy does, and ssara proves the result. */
export type Allocator = "greedy" | "ssara" | "audit";

const HASH_DIGITS = 12;

/** The flags with which clang generates code from bitcode that it has optimized already. */
export async function backEndFlags(flags: readonly string[], allocator: Allocator): Promise<string[]> {
  const plugin =
    allocator === "greedy"
      ? []
      : [`-fpass-plugin=${await strictPlugin(...(allocator === "audit" ? ["--audit"] : []))}`];
  return [...flags, "-Wno-unused-command-line-argument", "-Xclang", "-disable-llvm-optzns", ...plugin];
}

export async function link(objects: readonly string[], path: string): Promise<void> {
  await run(["clang++-22", ...objects, "-o", path]);
}

/** Builds programs with one set of flags. Each file goes through clang's optimizer once, and all results are kept. */
export class Builder {
  private readonly folder: string;
  private readonly version: string;

  constructor(
    private readonly cache: string,
    private readonly flags: readonly string[],
  ) {
    this.folder = join(cache, "x86", flags.join(""));
    const bundle = readFileSync(join(ROOT, "packages/cli/dist/main.cjs"));
    this.version = createHash("sha256").update(bundle).digest("hex").slice(0, HASH_DIGITS);
    mkdirSync(this.folder, { recursive: true });
  }

  bitcodeOf(unit: Unit): Promise<string> {
    const isOurs = unit.source.at(-1)?.startsWith(ROOT);
    const name = `${unit.name}${isOurs ? `.${this.version}` : ""}.bc`;
    return this.made(name, async () => [...this.flags, "-w", "-emit-llvm", "-c", ...unit.source]);
  }

  async objectsOf(program: Program, allocator: Allocator): Promise<string[]> {
    const objects: string[] = [];
    for (const unit of await program.units(this.cache)) {
      const bitcode = await this.bitcodeOf(unit);
      const name = `${bitcode.slice(this.folder.length + 1)}.${allocator}${allocator === "greedy" ? "" : `.${this.version}`}.o`;
      objects.push(await this.made(name, async () => [...(await backEndFlags(this.flags, allocator)), "-c", bitcode]));
    }
    return objects;
  }

  /** Builds a program with Greedy and with ssara, and fails unless both print the same for each workload. */
  async buildBoth(program: Program): Promise<{ greedy: string; ours: string }> {
    const [greedy, ours] = ["greedy", "ssara"].map((name) => join(this.folder, `${program.name}.${name}`));
    await link(await this.objectsOf(program, "greedy"), greedy);
    await link(await this.objectsOf(program, "ssara"), ours);
    for (const workload of program.workloads) {
      const expected = await printed(commandFor(greedy, workload));
      if (expected === "" || (await printed(commandFor(ours, workload))) !== expected)
        throw new Error(`${workload.name} prints something else than clang's own build does`);
    }
    return { greedy, ours };
  }

  private async made(name: string, argumentsOf: () => Promise<string[]>): Promise<string> {
    const path = join(this.folder, name);
    if (existsSync(path)) return path;
    await run(["clang-22", ...(await argumentsOf()), "-o", `${path}.partial`]);
    renameSync(`${path}.partial`, path);
    return path;
  }
}

export function commandFor(path: string, workload: Workload, rounds = workload.rounds): string[] {
  return [path, ...workload.arguments, String(rounds)];
}
