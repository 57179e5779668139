import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describeWithLlvm, describeWithTools, runTool } from "@ssara/test-support";
import { describe, expect, it } from "vitest";
import { BIN, EXAMPLES, emptyFolder, ssara } from "../testing/command.js";

const SAXPY = join(EXAMPLES, "kernels/saxpy.cl");
const MANY = Array.from(
  { length: 6 },
  (_, n) =>
    `kernel void k${n}(global float *x) { for (int i = 0; i <= ${n}; i++) x[i + __builtin_amdgcn_workitem_id_x()] *= x[${n}]; }`,
).join("\n");

function script(path: string, text: string): string {
  writeFileSync(path, `#!/bin/sh\n${text}\n`, { mode: 0o755 });
  return path;
}

describe("compile without the right programs", () => {
  const args = ["compile", SAXPY, "--mcpu", "gfx900", "-o", "-"];

  it("says which package to install", () => {
    const { status, stderr } = ssara(args, { env: { PATH: emptyFolder() } });
    expect(status).toBe(1);
    expect(stderr).toMatch(/clang-22 is not on PATH.*\nInstall the package clang-22/);
  });

  it("refuses another version", () => {
    const PATH = emptyFolder();
    script(join(PATH, "llc"), 'echo "Debian LLVM version 19.1.7"');
    const { status, stderr } = ssara(["compile", join(EXAMPLES, "kernels/calls.ll"), "-o", "-"], { env: { PATH } });
    expect(status).toBe(1);
    expect(stderr).toMatch(/llc is version 19\nInstall the package llvm-22/);
  });

  it("names a chosen program that is not there", () => {
    expect(ssara([...args, "--clang", "./gone"]).stderr).toContain("./gone: no such file or directory");
  });
});

describeWithLlvm("compile", () => {
  it("gives the same bytes on one thread, on three, and by hand", () => {
    const cwd = emptyFolder();
    const ir = runTool(
      "clang-22",
      "-x cl --target=amdgcn-amd-amdhsa -mcpu=gfx942 -nogpulib -O3 -S -emit-llvm - -o -".split(" "),
      MANY,
    );
    writeFileSync(join(cwd, "many.ll"), ir);
    const compiled = (jobs: string) =>
      ssara(["compile", "many.ll", "--mcpu", "gfx942", "-o", "-", "--via", "text", "-j", jobs], { cwd });
    const flags = ["-mcpu=gfx942", "-relocation-model=pic", "-o", "-"];
    const allocated = ssara(["alloc", "-", "-o", "-"], {
      input: runTool("llc-22", [...flags, "-stop-before=greedy"], ir),
    });
    const stdout = runTool(
      "llc-22",
      [...flags, "-x=mir", "-start-before=greedy", "-enable-ipra=false"],
      allocated.stdout,
    );
    expect(compiled("1")).toMatchObject({ status: 0, stdout, stderr: "" });
    expect(compiled("3")).toMatchObject({ status: 0, stdout, stderr: "" });
  });

  it("makes the same complaint on any number of threads", () => {
    const [one, three] = ["1", "3"].map((jobs) =>
      ssara(["compile", "-", "-x", "cl", "--mcpu", "gfx900", "--vgprs", "1", "-o", "-", "--via", "text", "-j", jobs], {
        input: MANY,
      }),
    );
    expect(one.stderr).toMatch(/^<stdin>: in \w*k0/);
    expect(three).toMatchObject({ status: 1, stdout: "", stderr: one.stderr });
  });

  it("passes names and clang's arguments on as they are", () => {
    const cwd = emptyFolder();
    const name = "a b's $HOME.c";
    writeFileSync(join(cwd, name), "int f(int x) { return x * FACTOR; }");
    const { stdout } = ssara(["compile", name, "--mcpu", "gfx900", "-o", "-", "--", "-DFACTOR=(4000 + 660)"], { cwd });
    expect(stdout).toContain("0x1234");
  });

  it("takes bitcode to an object, checks it, and compares with Greedy", () => {
    const cwd = emptyFolder();
    const clang =
      "--target=amdgcn-amd-amdhsa -mcpu=gfx900 -nogpulib -O3 -mllvm -amdgpu-internalize-symbols -c -emit-llvm";
    runTool("clang-22", [...clang.split(" "), SAXPY, "-o", join(cwd, "k.bc")]);
    const { stdout } = ssara(["compile", "k.bc", "--vgprs", "5", "-o", "k.o", "--compare", "--verify"], { cwd });
    expect(readFileSync(join(cwd, "k.o"), "latin1").slice(1, 4)).toBe("ELF");
    expect(stdout).toMatch(/^saxpy\n +ssara +Greedy\n +VGPRs +5 +\d+\n.*occupancy +10 +10\n/s);
    expect(stdout).toMatch(/\n {2}spills +[1-9]\d* +0\n/);
    expect(stdout).toContain("Greedy was not held to the limits");
  });

  it.each(["plugin", "text"])("compares the cycles of a hot loop with Greedy's, via %s", (via) => {
    const input = "kernel void k(global float *x, int n) { for (int i = 1; i < n; i++) x[i] += x[i / 2]; }";
    const args = ["compile", "-", "-x", "cl", "--mcpu", "gfx942", "--via", via, "-o", "-", "--compare"];
    const { stderr } = ssara([...args, "--", "-fno-unroll-loops"], { input });
    expect(stderr).toMatch(/\n {2}est. cycles +[1-9]\d* +[1-9]\d*\n {4}for spills +0 +0\n/);
    expect(stderr).toMatch(
      /\n {2}loop 1, at bb\..*\n {4}cycles\/round +[1-9]\d* +[1-9]\d*\n(.*\n){2} {4}for waits +[1-9]/,
    );
  });

  it("takes the processor from the IR, and a RISC-V file's extensions too", () => {
    const clang = "-x cl --target=amdgcn-amd-amdhsa -mcpu=gfx942 -nogpulib -O3 -S -emit-llvm -o -".split(" ");
    const input = runTool("clang-22", [...clang, SAXPY]);
    expect(ssara(["compile", "-", "-x", "ll", "-o", "-"], { input }).stdout).toContain("amdgcn-amd-amdhsa--gfx942");
    const riscv = ssara(["compile", "-", "-x", "c", "--mtriple", "riscv64-linux-gnu", "--emit", "o", "-o", "-"], {
      input: "double square(double x) { return x * x; }",
    });
    expect(riscv).toMatchObject({ status: 0, stderr: "" });
  });

  it("shows clang's errors, and writes nothing", () => {
    const cwd = emptyFolder();
    writeFileSync(join(cwd, "bad.cl"), "kernel void k() { x; }");
    const { status, stderr } = ssara(["compile", "bad.cl", "--mcpu", "gfx900", "-o", "bad.s"], { cwd });
    expect(status).toBe(1);
    expect(stderr).toMatch(/^bad.cl:1:19: error:.*clang-22 failed\n$/s);
    expect(readdirSync(cwd)).toEqual(["bad.cl"]);
  });

  it("shows an error of clang's driver without the driver's commands", () => {
    const args = ["compile", "-", "-x", "cl", "--mcpu", "gfx900", "-o", "-", "--", "-fno-such-flag"];
    expect(ssara(args).stderr).toMatch(/^clang-22: error: .*'-fno-such-flag'.*\nclang-22 failed\n$/);
  });
});

describeWithTools(["clang-22", "llc-22", "script"], "compile on a terminal", () => {
  it("draws a progress bar", () => {
    const cwd = emptyFolder();
    writeFileSync(join(cwd, "many.cl"), MANY);
    const command = `cd '${cwd}' && '${process.execPath}' '${BIN}' compile many.cl --mcpu gfx900 --via text -o many.s`;
    expect(runTool("script", ["--quiet", "--return", "--command", command, "/dev/null"])).toMatch(
      /allocating .* \d+\/12 functions/,
    );
  });
});

describeWithTools(["clang-22", "llc-22", "ld.lld-22", "llvm-objdump-22"], "compile to a code object", () => {
  const setUp = () => {
    const cwd = emptyFolder();
    const TMPDIR = join(cwd, "tmp");
    mkdirSync(TMPDIR);
    return { cwd, env: { ...process.env, TMPDIR } };
  };

  it("makes one that disassembles, and leaves no other file", () => {
    const options = setUp();
    expect(ssara(["compile", SAXPY, "--mcpu", "gfx942", "-o", "k.hsaco"], options)).toMatchObject({
      status: 0,
      stderr: "",
    });
    expect(readdirSync(options.cwd, { recursive: true }).sort()).toEqual(["k.hsaco", "tmp"]);
    expect(runTool("llvm-objdump-22", ["-d", join(options.cwd, "k.hsaco")])).toMatch(/<saxpy>:.*v_fma.*s_endpgm/s);
  });

  it("links OpenCL's built-in functions, or says where to get them", () => {
    const input = "kernel void k(global float *x) { x[get_global_id(0)] = 1; }";
    const { status, stderr } = ssara(["compile", "-", "-x", "cl", "--mcpu", "gfx900", "-o", "k.hsaco"], {
      ...setUp(),
      input,
    });
    if (existsSync("/usr/lib/clc/amdgcn-amd-amdhsa.bc")) expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
    else expect(stderr).toContain("install the package libclc-22");
  });

  it("cleans up when the link fails", () => {
    const options = { ...setUp(), input: "void gone(void); kernel void k() { gone(); }" };
    const { status, stderr } = ssara(["compile", "-", "-x", "cl", "--mcpu", "gfx900", "-o", "k.hsaco"], options);
    expect(status).toBe(1);
    expect(stderr).toMatch(/undefined .*symbol: gone/);
    expect(readdirSync(options.cwd, { recursive: true })).toEqual(["tmp"]);
  });

  it("cleans up when it is interrupted", async () => {
    const options = setUp();
    const slow = script(
      join(options.cwd, "slow"),
      '[ "$1" = --version ] && exec echo LLD 22.0; : > started; exec sleep 600',
    );
    const child = spawn(
      process.execPath,
      [BIN, "compile", SAXPY, "--mcpu", "gfx900", "-o", "k.hsaco", "--lld", slow],
      options,
    );
    await expect.poll(() => existsSync(join(options.cwd, "started")), { timeout: 120_000 }).toBe(true);
    child.kill("SIGINT");
    expect(await once(child, "exit")).toEqual([null, "SIGINT"]);
    expect(readdirSync(options.cwd, { recursive: true }).sort()).toEqual(["slow", "started", "tmp"]);
  });
});
