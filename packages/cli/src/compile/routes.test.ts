import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describeWithTools, llc, runTool } from "@ssara/test-support";
import { describe, expect, it } from "vitest";
import { emptyFolder, ssara } from "../testing/command.js";

const TOOLS = ["clang-22", "llc-22", "ld.lld-22", "llvm-config-22"];
const KERNEL = "kernel void scale(global float *x, float by) { x[__builtin_amdgcn_workgroup_id_x()] *= by; }";
const HIP = `template <int N> __attribute__((global)) void add(int *x) { *x += N; }
  template __attribute__((global)) void add<77>(int *);`;
const NO_ROCM = ["-nogpuinc", "-nogpulib"];
/** The caller keeps a value across the call, in a low register if it knows that the callee leaves that alone. */
const CALLS = `target triple = "amdgcn-amd-amdhsa"
  define hidden void @idle() noinline { ret void }
  define i32 @keep(i32 %x) { call void @idle()\n ret i32 %x }`;

const linesOf = (assembly, pattern) => assembly.split("\n").filter((line) => pattern.test(line));

function compileText(input, language, own, passed = [], options = {}) {
  return ssara(["compile", "-", "-x", language, "-o", "-", ...own, "--", ...passed], { input, ...options });
}

describeWithTools(TOOLS, "compile", () => {
  describe.each(["plugin", "text"])("--via %s", (route) => {
    const via = ["--via", route, "--verify"];

    it("honours a target ID and clang's flags for the back end", () => {
      const cpu = "gfx942:sramecc+:xnack-";
      const flags = [
        "-nogpulib",
        "-ffunction-sections",
        "-fstack-size-section",
        "-mllvm",
        "-amdgpu-kernarg-preload-count=3",
      ];
      const clang = ["-x", "cl", "--target=amdgcn-amd-amdhsa", `-mcpu=${cpu}`, "-O3", ...flags, "-S", "-", "-o", "-"];
      const settled = /amdgcn_target|user_sgpr|\.section/;
      const wanted = linesOf(runTool("clang-22", clang, KERNEL), settled);
      expect(wanted.join()).toMatch(/\.text\.scale.*preload_length 3.*stack_sizes/);
      const { stdout, stderr } = compileText(KERNEL, "cl", [...via, "--mcpu", cpu], flags);
      expect(stderr).toBe("");
      expect(linesOf(stdout, settled)).toEqual(wanted);
    });

    it("takes HIP to a code object, with extensions in upper case", () => {
      const cwd = emptyFolder();
      writeFileSync(join(cwd, "ADD.HIP"), HIP);
      const args = ["compile", "ADD.HIP", ...via, "--mcpu", "gfx1100", "-o", "ADD.HSACO", "--", ...NO_ROCM];
      expect(ssara(args, { cwd })).toMatchObject({ status: 0, stderr: "" });
      expect(readFileSync(join(cwd, "ADD.HSACO"), "latin1")).toMatch(/^.ELF.*_Z3addILi77EEvPi\.kd/s);
    });

    it("uses the registers that are free where the stated LDS keeps the launch below its hint", () => {
      const kernel = (annotation) => `__attribute__((amdgpu_waves_per_eu(8)${annotation}))
        kernel void held(volatile global int *x, local int *tile) {
          int kept[90];
          _Pragma("unroll") for (int i = 0; i < 90; i++) kept[i] = x[i];
          _Pragma("unroll") for (int i = 0; i < 90; i++) x[i] = kept[89 - i];
        }`;
      const scratchOf = (annotation, ...own) => {
        const { stdout, stderr } = compileText(
          kernel(annotation),
          "cl",
          [...via, "--mcpu=gfx942", ...own],
          ["-nogpulib"],
        );
        expect(stderr).toBe("");
        return Number(/\.amdhsa_private_segment_fixed_size (\d+)/.exec(stdout)[1]);
      };
      expect(scratchOf("")).toBeGreaterThan(0);
      expect(scratchOf(', annotate("ssara-dynamic-lds", 2 * 8192)')).toBe(0);
      expect(scratchOf("", "--dynamic-lds=16384")).toBe(0);
    });

    it("takes C++, and keeps to a limit", () => {
      const source =
        "long mix(long *p) { long a = p[0], b = p[1], c = p[2], d = p[3], e = p[4], f = p[5], g = p[6];" +
        'asm volatile("" ::: "memory"); return ((a * b ^ c) * d ^ e) * f ^ g; }';
      const own = [...via, "--mtriple", "riscv64-linux-gnu"];
      expect(compileText(source, "cpp", own).stdout).toMatch(/^(?!.*Spill).*_Z3mixPl:/s);
      expect(compileText(source, "c++", [...own, "--limit", "gpr=4"]).stdout).toContain("Spill");
    });

    it("honours the assembler's flags in an object", () => {
      const own = [...via, "--mtriple", "riscv64-linux-gnu", "--emit", "o"];
      const flags = ["-Wa,--crel,--allow-experimental-crel"];
      const { stdout, stderr } = compileText("int g(void); int f(void) { return g() + 1; }", "c", own, flags);
      expect(stderr).toBe("");
      expect(stdout).toContain(".crel.text");
    });

    it("passes flags on to llc", () => {
      const { stdout } = compileText(CALLS, "ll", [...via, "--mcpu", "gfx900"], ["-function-sections"]);
      expect(stdout).toContain(".text.keep");
    });

    it("compares with one uninterrupted run of LLVM", () => {
      const plain = llc(CALLS, "-x=ir", "-mcpu=gfx900");
      const vgprs = /; NumVgprs: (\d+)/.exec(plain.slice(plain.indexOf("\nkeep:")))[1];
      const { stderr } = compileText(CALLS, "ll", [...via, "--mcpu", "gfx900", "--compare"]);
      const [, ours, greedy] = /^keep\n.*\n +VGPRs +(\d+) +(\d+)/m.exec(stderr);
      expect(greedy).toBe(vgprs);
      // Only inside LLVM is it known what the callee clobbers.
      expect(Number(ours) > 40).toBe(route === "text");
    });

    it("says when it has no description of the target", () => {
      const outcome = compileText("int one(void) { return 1; }", "c", [...via, "--mtriple", "m68k-linux-gnu"]);
      expect(outcome).toMatchObject({ status: 1, stdout: "", stderr: expect.stringMatching(/no description.*m68k/) });
    });
  });

  it.each([
    ["-fstack-usage", ["-fstack-usage"]],
    ["-gsplit-dwarf", ["-g", "-gsplit-dwarf"]],
    ["-fsave-optimization-record", ["-fsave-optimization-record"]],
    ["-gz", ["-g", "-gz"]],
    ["-Wa,--noexecstack", ["-Wa,--noexecstack"]],
    ["-vgpr-regalloc=basic", ["-mllvm", "-vgpr-regalloc=basic"]],
  ])("refuses %s through text", (name, flags) => {
    const cwd = emptyFolder();
    const own = ["--via", "text", "--mcpu", "gfx900", "--emit", "o"];
    const { status, stderr } = compileText(KERNEL, "cl", own, flags, { cwd });
    expect({ status, stderr }).toEqual({
      status: 1,
      stderr: `${name} cannot be honoured through MIR text; use --via plugin\n`,
    });
    expect(readdirSync(cwd)).toEqual([]);
  });

  it("refuses flags with which clang makes no machine code", () => {
    const { status, stderr } = compileText(KERNEL, "cl", ["--mcpu", "gfx900"], ["-flto"]);
    expect(status).toBe(1);
    expect(stderr).toContain("stop short of machine code");
  });

  it("goes through text when the plugin cannot be built, and says so", () => {
    const env = { LLVM_CONFIG: join(emptyFolder(), "gone") };
    const chosen = compileText(KERNEL, "cl", ["--mcpu", "gfx900"], [], { env });
    expect(chosen.stdout).toContain("s_endpgm");
    expect(chosen.stderr).toMatch(/^note: compiling through MIR text.*llvm-22-dev/s);
    const forced = compileText(KERNEL, "cl", ["--mcpu", "gfx900", "--via", "plugin"], [], { env });
    expect(forced).toMatchObject({ status: 1, stdout: "", stderr: expect.stringContaining("llvm-22-dev") });
  });

  it("leaves -O0 to LLVM, with clang's warnings, unless text is asked for", () => {
    const compiled = (...own) =>
      compileText(`#warning hello\n${KERNEL}`, "cl", ["--mcpu", "gfx900", "--print-after=assign", ...own], ["-O0"]);
    const { stdout, stderr } = compiled();
    expect(stdout).toContain("s_endpgm");
    expect(stderr).toMatch(/^note: code at -O0 is left to LLVM.*warning: hello/s);
    expect(stderr).not.toContain("After assign");
    expect(compiled("--verify")).toMatchObject({ status: 1, stderr: expect.stringContaining("--via text") });
    expect(compiled("--via=text")).toMatchObject({ status: 0, stderr: expect.stringContaining("After assign") });
  });

  it("leaves a function to Greedy with a warning, unless it must verify or keep a limit", () => {
    const vectors =
      "define <vscale x 2 x i32> @twice(<vscale x 2 x i32> %x) {\n" +
      "%y = add <vscale x 2 x i32> %x, %x\n ret <vscale x 2 x i32> %y }";
    const compiled = (...own) => compileText(vectors, "ll", ["--mtriple", "riscv64", "--mattr", "+v", ...own]);
    expect(compiled()).toMatchObject({ status: 0, stderr: expect.stringMatching(/warning.*vector/s) });
    for (const own of [["--verify"], ["--limit", "gpr=20"]])
      expect(compiled(...own)).toMatchObject({
        status: 1,
        stdout: "",
        stderr: expect.stringMatching(/error.*vector/s),
      });
  });
});
