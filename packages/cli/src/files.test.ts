import { spawn } from "node:child_process";
import { once } from "node:events";
import {
  linkSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  symlinkSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { MIR_LIMITS } from "@ssara/pipeline";
import { describe, expect, it } from "vitest";
import { BIN, emptyFolder, SAXPY, ssara } from "./testing/command.js";

const OVER_LIMIT = "the file has more than 268,435,456 characters, which is the limit\n";

describe("input over the limit", () => {
  it.each(["alloc", "report"])("is refused by %s", (command) => {
    const cwd = emptyFolder();
    writeFileSync(join(cwd, "big.mir"), "");
    truncateSync(join(cwd, "big.mir"), 3 * MIR_LIMITS.characters);
    expect(ssara([command, "big.mir", "-o", "out"], { cwd })).toMatchObject({
      status: 1,
      stderr: `big.mir: ${OVER_LIMIT}`,
    });
  });

  it("is refused though it never ends", async () => {
    const child = spawn(process.execPath, [BIN, "alloc", "-", "-o", "-"]);
    const comments = Buffer.alloc(1 << 20, "# more\n");
    const endless = new Readable({ read: () => endless.push(comments) });
    endless.pipe(child.stdin).on("error", () => endless.destroy());
    const [message, [status]] = await Promise.all([text(child.stderr), once(child, "exit")]);
    expect({ status, message }).toEqual({ status: 1, message: `<stdin>: ${OVER_LIMIT}` });
  });
});

describe("output", () => {
  const alloc = (output, cwd, env = {}) => ssara(["alloc", "-", "-o", output], { input: SAXPY, cwd, env });

  it("may have the longest name that the file system allows", () => {
    const [cwd, name] = [emptyFolder(), "n".repeat(255)];
    expect(alloc(name, cwd)).toMatchObject({ status: 0, stderr: "" });
    expect(readdirSync(cwd)).toEqual([name]);
  });

  it("follows links that lead to no file yet", () => {
    const cwd = emptyFolder();
    mkdirSync(join(cwd, "deep/down"), { recursive: true });
    symlinkSync("deep/down", join(cwd, "shortcut"));
    symlinkSync("../second", join(cwd, "deep/down/first"));
    symlinkSync("out.mir", join(cwd, "deep/second"));
    expect(alloc("shortcut/first", cwd).status).toBe(0);
    expect(readFileSync(join(cwd, "deep/out.mir"), "utf8")).toContain("$vgpr");
    expect(lstatSync(join(cwd, "deep/down/first")).isSymbolicLink()).toBe(true);
  });

  it("names a loop of links", () => {
    const cwd = emptyFolder();
    symlinkSync("loop", join(cwd, "loop"));
    expect(alloc("loop", cwd).stderr).toMatch(/^cannot write loop: too many symbolic links/);
  });

  it.each([
    ["report", "k.mir", "k.mir"],
    ["report", "k.mir", "link"],
    ["next-use", "k.mir", "./k.mir"],
    ["compile", "k.mir", "twin.s"],
  ])("of %s does not overwrite %s as %s", (command, input, output) => {
    const cwd = emptyFolder();
    writeFileSync(join(cwd, input), SAXPY);
    symlinkSync(input, join(cwd, "link"));
    linkSync(join(cwd, input), join(cwd, "twin.s"));
    const outcome = ssara([command, input, "-o", output], { cwd });
    expect(outcome).toMatchObject({ status: 2, stderr: expect.stringContaining(`${output} is the input`) });
    expect(readFileSync(join(cwd, input), "utf8")).toBe(SAXPY);
  });

  it.each(["SIGINT", "SIGTERM"])("leaves no partial file after %s in the middle of writing", (signal) => {
    const [cwd, preload] = [emptyFolder(), join(emptyFolder(), "interrupt.cjs")];
    writeFileSync(
      preload,
      `const fs = require("node:fs"), { renameSync } = fs;
      fs.renameSync = (...paths) => (process.kill(process.pid, "${signal}"), renameSync(...paths));`,
    );
    expect(alloc("out.mir", cwd, { NODE_OPTIONS: `--require "${preload}"` }).signal).toBe(signal);
    expect(readdirSync(cwd)).toEqual(["out.mir"]);
  });
});
