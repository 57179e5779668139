import { spawnSync } from "node:child_process";
import { describeWithTools } from "@ssara/test-support";
import { ssara } from "./command.js";

const paths = new Map<string, string>();

/** The path of the plugin with these options built in. */
export function plugin(...options: string[]): string {
  const key = options.join(" ");
  if (!paths.has(key)) {
    const { status, stdout, stderr } = ssara(["plugin", ...options]);
    if (status !== 0) throw new Error(stderr);
    paths.set(key, stdout.trim());
  }
  return paths.get(key) as string;
}

export function describeWithPlugin(name: string, suite: () => void): void {
  describeWithTools(["llc-22", "clang-22", "llvm-config-22", "ld.lld-22"], name, suite);
}

/** Runs a compiler, with these options for the plugin if it loads that. */
export function compiler(command: string[], input: string, options = "--strict", env: NodeJS.ProcessEnv = {}) {
  const [program, ...args] = command;
  return spawnSync(program, args, {
    input,
    encoding: "utf8",
    maxBuffer: 1 << 28,
    env: { ...process.env, SSARA_OPTIONS: options, ...env },
  });
}
