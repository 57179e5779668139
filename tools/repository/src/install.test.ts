import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { samplesIn } from "./samples.js";
import { PACKAGES, ROOT } from "./workspace.js";

/** Without what a running `npm test` adds, which would point npm and Node back into the repository. */
const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^(npm_config_local_prefix|NODE_PATH)$/.test(name)),
);
const run = (cwd: string, program: string, ...args: string[]) =>
  execFileSync(program, args, { cwd, env, encoding: "utf8", stdio: "pipe" });

describe("the packed packages, installed by npm in an empty folder", () => {
  const scratch = mkdtempSync(join(tmpdir(), "ssara-install-"));
  const example = join(ROOT, "examples/saxpy.mir");
  beforeAll(() => void run(ROOT, "pnpm", "--filter", "./packages/*", "pack", "--pack-destination", scratch), 600_000);
  afterAll(() => rmSync(scratch, { recursive: true, force: true }));

  function install(folder: string, names: readonly string[]): string {
    const tarballs = names.map((name) =>
      readdirSync(scratch).find((file) => new RegExp(`^ssara-${name}-\\d`).test(file)),
    );
    run(
      folder,
      "npm",
      "install",
      "--no-audit",
      "--no-fund",
      "--prefer-offline",
      ...tarballs.map((file) => join(scratch, `${file}`)),
    );
    return folder;
  }
  function emptyProject(): string {
    const folder = mkdtempSync(join(scratch, "project-"));
    writeFileSync(join(folder, "package.json"), '{ "type": "module" }');
    return folder;
  }

  it("give next-use distances from two packages, and for a real file from three", () => {
    const folder = install(emptyProject(), ["mir-ir", "next-use"]);
    expect(readdirSync(join(folder, "node_modules/@ssara"))).toEqual(["mir-ir", "next-use"]);
    const [built] = samplesIn("docs/using-one-analysis.md");
    const [real] = samplesIn("docs/getting-started.md").filter(({ code }) => code.includes("@ssara/next-use"));
    writeFileSync(join(folder, "built.js"), built.code);
    expect(run(folder, "node", "built.js")).toMatch(/^0\n1000000\n.*%\d+ -> \d+ instructions/s);

    install(folder, ["target-amdgpu"]);
    writeFileSync(join(folder, "real.js"), real.code.replace('"examples/saxpy.mir"', JSON.stringify(example)));
    expect(run(folder, "node", "real.js")).toMatch(/%\d+ -> \d+ instructions/);
  });

  it("give the command", () => {
    const folder = install(emptyProject(), PACKAGES);
    expect(run(folder, "npx", "--no", "ssara", "alloc", example, "-o", "out.mir", "--stats")).toContain(
      "saxpy (gfx900): 10 waves",
    );
  });
});
