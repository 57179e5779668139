import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describeWithLlvm, llc } from "@ssara/test-support";
import { describe, expect, it } from "vitest";
import { BIN, EXAMPLES, emptyFolder, SAXPY, ssara } from "./testing/command.js";

const INPUT = join(EXAMPLES, "saxpy.mir");
const bodyOf = (mir: string) => mir.slice(mir.indexOf("\nbody:"));

describe("usage", () => {
  it("prints help that names every command, and the version", () => {
    const { status, stdout } = ssara(["--help"]);
    expect(status).toBe(0);
    for (const command of ["alloc", "run", "next-use", "check", "report", "compile", "plugin"])
      expect(stdout).toContain(`ssara ${command} `);
    expect(ssara(["--version"]).stdout).toMatch(/^\d+\.\d+\.\d+\n$/);
  });

  it.each([
    ["", "a command is missing"],
    ["allocate", "there is no command 'allocate'"],
    ["alloc -o o", "IN is missing"],
    ["alloc i", "-o OUT is missing"],
    ["alloc i j -o o", "unexpected argument 'j'"],
    ["alloc i -o o --fast", "--fast"],
    ["alloc i -o o --vgprs many", "--vgprs takes a number"],
    ["alloc i -o o --stats=xml", "--stats takes"],
    ["run i -o o", "--passes is missing"],
    ["run i -o o --passes colour", 'there is no pass "colour"'],
    ["check i", "AFTER is missing"],
    ["check - -", "only one of"],
    ["report i --json -o -", "cannot both"],
    ["report i.mir -- -DX", "are for clang"],
    ["compile k.rs -o k.s", "cannot tell the language"],
    ["compile k.cl -x rust -o k.s", "-x takes"],
    ["compile k.cl -o k.exe", "cannot tell what to write"],
    ["compile k.cl -o k.s", "name the machine"],
    ["compile k.cl -o k.s --jobs 0", "--jobs takes"],
    ["compile k.cl -o k.s --via post", "--via takes plugin or text"],
    ["compile k.hip -o k.s --mtriple amdgcn-amd-amdhsa", "name the machine"],
    ["alloc i -o o --mcpu gfx942:xnack", "a target ID takes"],
  ])("exits with 2 on 'ssara %s'", (line, message) => {
    const { status, stderr, stdout } = ssara(line.split(" ").filter(Boolean));
    expect({ status, stdout }).toEqual({ status: 2, stdout: "" });
    expect(stderr).toContain(message);
  });
});

describe("alloc", () => {
  it("writes the same physical code to a file and to standard output", () => {
    const cwd = emptyFolder();
    const toFile = ssara(["alloc", INPUT, "-o", "out.mir", "--stats=json", "--verify"], { cwd });
    const piped = ssara(["alloc", "-", "-o", "-", "--stats"], { input: SAXPY });
    expect([toFile.status, piped.status]).toEqual([0, 0]);
    expect(readdirSync(cwd)).toEqual(["out.mir"]);
    expect(readFileSync(join(cwd, "out.mir"), "utf8")).toBe(piped.stdout);
    expect(bodyOf(piped.stdout)).not.toMatch(/%\d/);
    expect(JSON.parse(toFile.stdout)).toMatchObject({ version: 1, functions: [{ name: "saxpy", waves: 10 }] });
    expect(piped.stderr).toContain("saxpy (gfx900): 10 waves");
  });

  it("does not fail when the reader of its output has gone", async () => {
    const child = spawn(process.execPath, [BIN, "alloc", "-", "-o", "-"]);
    await once(child.stdout.destroy(), "close");
    child.stdin.end(SAXPY);
    expect(await once(child, "exit")).toEqual([0, null]);
  });

  it("keeps to --vgprs", () => {
    const { stdout } = ssara(["alloc", INPUT, "-o", "-", "--vgprs", "5"]);
    expect(bodyOf(stdout)).toContain("SI_SPILL_V");
    expect(bodyOf(stdout)).not.toMatch(/vgpr([5-9]|\d\d)/);
  });

  const broken = SAXPY.replace("V_FMA_F32_e64 0,", "V_FMA_F32_e64 0,,");
  const brokenLine = broken.split("\n").findIndex((line) => line.includes("V_FMA_F32_e64")) + 1;
  it.each([
    ["a syntax error", broken, [], new RegExp(`^in.mir:${brokenLine}:\\d+: .*\\n.*V_FMA_F32_e64.*\\n +\\^\\n$`)],
    ["an empty file", "", [], /^in.mir: this is not MIR/],
    ["LLVM IR", "define void @f() {\n}\n", [], /this is LLVM IR/],
    ["too small a budget", SAXPY, ["--vgprs", "2"], /in saxpy.*\b2\b/s],
    ["an unknown processor", SAXPY, ["-mcpu=gfx1"], /gfx1\b/],
    ["an unknown target", SAXPY, ["--mtriple", "m68k"], /no description of the target m68k/],
  ])("exits with 1 on %s, and leaves OUT alone", (_, text, flags, message) => {
    const cwd = emptyFolder();
    writeFileSync(join(cwd, "in.mir"), text);
    writeFileSync(join(cwd, "out.mir"), "old");
    const { status, stderr } = ssara(["alloc", "in.mir", "-o", "out.mir", ...flags], { cwd });
    expect(stderr).toMatch(message);
    expect(stderr).not.toMatch(/internal error|\n +at /);
    expect(status).toBe(1);
    expect(readdirSync(cwd)).toEqual(["in.mir", "out.mir"]);
    expect(readFileSync(join(cwd, "out.mir"), "utf8")).toBe("old");
  });

  it("names a file that it cannot read or write", () => {
    const cwd = emptyFolder();
    expect(ssara(["alloc", "gone.mir", "-o", "-"], { cwd })).toMatchObject({
      status: 1,
      stderr: "cannot read gone.mir: no such file or directory\n",
    });
    expect(ssara(["alloc", INPUT, "-o", "gone/out.mir"], { cwd })).toMatchObject({
      status: 1,
      stderr: "cannot write gone/out.mir: no such file or directory\n",
    });
  });
});

describe("the other commands", () => {
  it("run runs only the chosen passes", () => {
    const body = (passes: string) => bodyOf(ssara(["run", "--passes", passes, INPUT, "-o", "-"]).stdout);
    expect(body("none")).not.toContain("PHI");
    expect(body("rebuild-ssa")).toMatch(/%\d+:\w+ = PHI/);
  });

  it("next-use prints distances", () => {
    const { status, stdout } = ssara(["next-use", INPUT]);
    expect(status).toBe(0);
    expect(stdout).toMatch(/%\d+ -> \d+ instructions/);
  });

  it("check accepts a right allocation and rejects a wrong one", () => {
    const right = ssara(["alloc", INPUT, "-o", "-"]).stdout;
    expect(ssara(["check", INPUT, "-"], { input: right })).toMatchObject({
      status: 0,
      stdout: "1 function proved right\n",
    });
    const wrong = right.replace(/\$vgpr\d+( = .*V_FMA_F32_e64)/, "$$vgpr40$1");
    const { status, stderr } = ssara(["check", INPUT, "-"], { input: wrong });
    expect(status).toBe(1);
    expect(stderr).toMatch(/^<stdin>:\d+: .*saxpy/);
  });

  it("report prints a summary or JSON, and writes a page", () => {
    const cwd = emptyFolder();
    expect(ssara(["report", INPUT, "--vgprs", "5"], { cwd }).stdout).toMatch(/^saxpy \(gfx900\).*It spills/s);
    expect(readdirSync(cwd)).toEqual([]);
    const { stdout } = ssara(["report", INPUT, "--json", "-o", "r.html"], { cwd });
    expect(JSON.parse(stdout)).toMatchObject({ version: 1, functions: [{ name: "saxpy", waves: 10 }] });
    expect(readFileSync(join(cwd, "r.html"), "utf8")).toMatch(/^<!doctype html>.*data-function="saxpy"/s);
  });
});

describeWithLlvm("with LLVM", () => {
  it("llc finishes the example", () => {
    const { stdout } = ssara(["alloc", INPUT, "-o", "-"]);
    expect(llc(stdout, "-mcpu=gfx900", "-start-before=greedy", "-verify-machineinstrs")).toContain("v_fma");
  });

  it("report takes HIP", () => {
    const input = 'extern "C" __attribute__((global)) void fill(int *out) { *out = 1; }';
    const args = ["report", "-", "-x", "hip", "--mcpu", "gfx942:xnack-", "--", "-nogpuinc", "-nogpulib"];
    expect(ssara(args, { input }).stdout).toMatch(/^fill \(gfx942\)/);
  });

  it("report takes source, shows its lines, and agrees with llc on the occupancy", () => {
    const args = [join(EXAMPLES, "kernels/divergence.cl"), "--mcpu", "gfx942"];
    const [report] = JSON.parse(ssara(["report", ...args, "--json"]).stdout).functions;
    expect(report.banks[1].peakAt.source).toMatch(/divergence\.cl:\d+/);
    const assembly = ssara(["compile", ...args, "-o", "-"]).stdout;
    expect(report.waves).toBe(Number(/; Occupancy: (\d+)/.exec(assembly)?.[1]));
  });
});
