import { spawn } from "node:child_process";
import { once } from "node:events";
import { expect, it } from "vitest";
import { Peaks } from "./memory.js";

it("adds up the memory of a program and its child", async () => {
  const hold = (mebibytes) => `globalThis.held = Buffer.alloc(${mebibytes} << 20, 1);`;
  const child = `${hold(60)} console.log("ready"); process.stdin.resume();`;
  const parent = `${hold(150)} require("child_process").spawn(process.execPath, ["-e", '${child}'], { stdio: "inherit" });`;
  const program = spawn(process.execPath, ["-e", parent]);
  await once(program.stdout, "data");
  const peaks = new Peaks();
  peaks.sample(program.pid, 0);
  program.stdin.end();
  await once(program, "exit");
  peaks.sample(program.pid, 0);
  const ofChild = peaks.total(0) / 1024;
  expect(ofChild).toBeGreaterThan(60);
  expect(ofChild).toBeLessThan(150);
});
