import { execFile } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { Peaks } from "./memory.js";

/** The project's root folder. */
export const ROOT = fileURLToPath(new URL("../../../", import.meta.url));
export const SSARA: readonly string[] = [process.execPath, join(ROOT, "packages/cli/bin/ssara.js")];

/** A run that takes longer is a failure, so that one hang does not cost the other results. */
const LONGEST_RUN_SECONDS = 300;
/** The exit status of `timeout` when the time is up. */
const TIMED_OUT = 124;
const SAMPLE_MS = 25;
/** `time` and `timeout` stand between the benchmark and a program that it measures. */
const WRAPPERS = 2;

/** What a whole program took. */
export interface Cost {
  readonly ms: number;
  readonly cpuMs: number;
  /** The sum of the peaks of the processes that it runs at one time, as resident memory, in MiB. */
  readonly mebibytes: number;
}

interface RunOptions {
  readonly input?: string | Buffer;
  readonly cwd?: string;
  /** Called now and then while the program runs. */
  readonly watch?: (pid: number) => void;
}

/** Runs a program. If it fails, the error holds what it said. */
export async function run(
  [program, ...args]: readonly string[],
  { input, cwd, watch }: RunOptions = {},
): Promise<{ stdout: Buffer; stderr: Buffer }> {
  const running = promisify(execFile)(program, args, { cwd, encoding: "buffer", maxBuffer: 1 << 30 });
  // A program that stops before it has read its input reports that by its exit status.
  running.child.stdin?.on("error", () => {}).end(input);
  const { pid } = running.child;
  const timer = watch && pid ? setInterval(watch, SAMPLE_MS, pid) : undefined;
  try {
    return await running;
  } catch (error) {
    const { code, stderr, message } = error as Error & { code: number | string; stderr?: Buffer };
    if (code === "ENOENT") throw new Error(`${program} is not on PATH; docs/benchmarks.md lists the packages`);
    if (code === TIMED_OUT) throw new Error(`not done after ${LONGEST_RUN_SECONDS} s`);
    throw new Error(stderr?.toString().trim() || message, { cause: error });
  } finally {
    clearInterval(timer);
  }
}

/** A file of the environment that holds Triton and ROCm's device libraries. */
export function condaFile(path: string): string {
  const file = join(ROOT, "node_modules/.cache/conda", path);
  if (!existsSync(file)) throw new Error(`${path} is missing; .ci/install-conda-tools installs it`);
  return file;
}

/** What a program prints, if it ends before the deadline. */
export async function printed(command: readonly string[], input?: string): Promise<string> {
  return (await run(withDeadline(command), { input })).stdout.toString();
}

/** What llc prints. */
export function llc(cpu: string, args: readonly string[], input?: string): Promise<string> {
  return printed(["llc-22", `-mcpu=${cpu}`, ...args, "-o", "-"], input);
}

export function withDeadline(command: readonly string[]): string[] {
  return ["timeout", "--foreground", String(LONGEST_RUN_SECONDS), ...command];
}

/** The path of the plugin with these options. It is strict, so a function that is left to Greedy is a failure. */
export async function strictPlugin(...options: string[]): Promise<string> {
  return (await run([...SSARA, "plugin", "--strict", ...options])).stdout.toString().trim();
}

/** Runs a program under GNU time, which knows the memory of its largest process only. */
export async function costOf(command: readonly string[]): Promise<Cost> {
  const peaks = new Peaks();
  const watch = (pid: number): void => peaks.sample(pid, WRAPPERS);
  const start = performance.now();
  const { stderr } = await run(["time", "--quiet", "--format=%U %S %M", ...withDeadline(command)], { watch });
  const ms = performance.now() - start;
  const [user, system, largest] = stderr.toString().trim().split(/\s/).slice(-3).map(Number);
  return { ms, cpuMs: 1000 * (user + system), mebibytes: peaks.total(largest) / 1024 };
}

/** Writes a file whole or not at all, so that an interrupted run leaves the cache sound. */
export function writeWhole(path: string, data: string): void {
  const partial = `${path}.${process.pid}.partial`;
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(partial, data);
  renameSync(partial, path);
}

/** What the file holds as JSON. If there is no such file yet, it is made. */
export async function kept<Value>(path: string, make: () => Promise<Value>): Promise<Value> {
  if (!existsSync(path)) writeWhole(path, JSON.stringify(await make()));
  return JSON.parse(readFileSync(path, "utf8")) as Value;
}

export async function withScratchFolder<Result>(work: (folder: string) => Promise<Result>): Promise<Result> {
  const folder = mkdtempSync(join(tmpdir(), "ssara-bench-"));
  try {
    return await work(folder);
  } finally {
    rmSync(folder, { recursive: true });
  }
}
