import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describeWithTools } from "@ssara/test-support";
import { expect, it } from "vitest";
import { EXAMPLES, emptyFolder } from "../testing/command.js";
import { compiler, describeWithPlugin, plugin } from "../testing/plugin.js";

const HIP = `struct dim3 { unsigned x, y, z; };
extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);
extern "C" __attribute__((global)) void twice(float *x) { x[__builtin_amdgcn_workitem_id_x()] *= 2; }
int host(int x) { return x + 1; }`;
const HIP_FLAGS = ["-nogpuinc", "-nogpulib", "-O2", "--offload-arch=gfx942", "--offload-arch=gfx1100"];
const RISCV = ["--target=riscv64-linux-gnu", "-O2"];

/** Runs clang in a folder with these files, and returns the functions that ssara made remarks on. */
function project(files) {
  const folder = emptyFolder();
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
  return (...args) => {
    const { status, stdout, stderr } = compiler(["env", "-C", folder, "clang-22", "-Rpass=ssara", ...args], "");
    expect(stderr).not.toMatch(/error|warning: ssara/);
    expect(status).toBe(0);
    return Array.from((stdout + stderr).matchAll(/(\w+): \d+ s?gprs?, /g), ([, name]) => name).sort();
  };
}

describeWithPlugin("clang with the plugin", () => {
  const flag = () => `-fpass-plugin=${plugin()}`;

  it("allocates OpenCL, C and C++", () => {
    const clang = project({
      "a.cl": "kernel void k(global int *x) { *x += 1; }",
      "b.c": "int f(int x) { return 3 * x; }",
      "c.cpp": "template <int N> int g(int x) { return N * x; } template int g<5>(int);",
    });
    expect(clang("--target=amdgcn-amd-amdhsa", "-mcpu=gfx900", "-nogpulib", flag(), "-c", "a.cl")).toContain("k");
    expect(clang(...RISCV, "-g", flag(), "-c", "b.c", "c.cpp")).toEqual(["_Z1gILi5EEii", "f"]);
  });

  it.each([
    ["attention", true],
    ["divergence", false],
  ])("keeps LLVM's post-RA scheduler from %s: %s", (name, isSkipped) => {
    const gpu = ["--target=amdgcn-amd-amdhsa", "-mcpu=gfx942", "-nogpulib", "-O3"];
    const assemblyWith = (...flags) => {
      const command = ["clang-22", ...gpu, flag(), ...flags, "-S", "-o-", join(EXAMPLES, `kernels/${name}.cl`)];
      const { status, stdout } = compiler(command, "");
      expect(status).toBe(0);
      return stdout;
    };
    expect(assemblyWith() === assemblyWith("-mllvm", "-enable-post-misched=0")).toBe(isSkipped);
  });

  it.each([[[]], [["-g", "-save-temps"]]])("allocates each GPU's code of a HIP file, with %j", (more) => {
    expect(project({ "a.hip": HIP })(...HIP_FLAGS, ...more, flag(), "-c", "a.hip")).toEqual(["twice", "twice"]);
  });

  it.each(["-flto", "-flto=thin"])("allocates in the threads of lld, with %s", (lto) => {
    const names = ["a", "b", "c", "d"];
    const clang = project(Object.fromEntries(names.map((name) => [`${name}.c`, `int ${name}(int x) { return -x; }`])));
    const link = ["-fuse-ld=lld", `-Wl,--load-pass-plugin=${plugin()},--thinlto-jobs=4,--lto-partitions=4`];
    const sources = names.map((name) => `${name}.c`);
    expect(clang(...RISCV, lto, "-fPIC", "-shared", "-nostdlib", ...link, ...sources)).toEqual(names);
  });
});

describeWithTools(["llvm-config-22", "clang-linker-wrapper-22"], "device code that is generated at link time", () => {
  const link = () => ["-Xoffload-linker", `--load-pass-plugin=${plugin()}`, "-r"];

  it("is allocated with -fgpu-rdc", () => {
    const clang = project({ "a.hip": HIP });
    clang(...HIP_FLAGS, "-fgpu-rdc", "-c", "a.hip");
    expect(clang(...HIP_FLAGS, "-fgpu-rdc", "--hip-link", "-no-hip-rt", ...link(), "a.o")).toEqual(["twice", "twice"]);
  });

  it("is allocated for OpenMP", () => {
    const clang = project({ "a.c": "void f(int *x) {\n#pragma omp target map(tofrom: x[0:1])\n*x += 1;\n}" });
    // The device's runtime is not needed to generate code.
    const withoutRuntime = ["-nogpulib", "-Xoffload-linker", "--unresolved-symbols=ignore-all"];
    expect(clang("-fopenmp", "--offload-arch=gfx942", "-O2", ...withoutRuntime, ...link(), "a.c")).toEqual([
      expect.stringMatching(/^__omp_offloading_/),
    ]);
  });
});
