import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";

/** The built command, so `pnpm build` must come first. */
export const BIN = fileURLToPath(new URL("../../bin/ssara.js", import.meta.url));
export const EXAMPLES = fileURLToPath(new URL("../../../../examples/", import.meta.url));
export const SAXPY = readFileSync(join(EXAMPLES, "saxpy.mir"), "utf8");

export function ssara(args: string[], options: { cwd?: string; input?: string; env?: NodeJS.ProcessEnv } = {}) {
  const env = { ...process.env, ...options.env };
  return spawnSync(process.execPath, [BIN, ...args], { encoding: "utf8", maxBuffer: 1 << 28, ...options, env });
}

/** A folder that lasts as long as the test. */
export function emptyFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), "ssara-test-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}
