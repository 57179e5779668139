import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";
import { describeWithTools, runTool } from "@ssara/test-support";
import { expect, it, onTestFinished } from "vitest";

const HERE = fileURLToPath(new URL(".", import.meta.url));
const ROOT = join(HERE, "../..");
/** Where `.ci/install-conda-tools` puts Triton and ROCm. */
const CONDA = join(ROOT, "node_modules/.cache/conda");
const PYTHON = join(CONDA, "bin/python");

/** A folder in which `ssara` is on PATH, may leave no function to Greedy, and keeps those that it allocates. */
function workplace() {
  const folder = mkdtempSync(join(tmpdir(), "ssara-recipe-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  mkdirSync(join(folder, "bin"));
  symlinkSync(join(ROOT, "packages/cli/bin/ssara.js"), join(folder, "bin/ssara"));
  const env = {
    ...process.env,
    PATH: `${join(folder, "bin")}${delimiter}${process.env.PATH}`,
    SSARA_OPTIONS: `--strict --save-temps ${join(folder, "allocated")}`,
    TRITON_CACHE_DIR: join(folder, "cache"),
  };
  return {
    folder,
    run(program, ...args) {
      const { status, stderr } = spawnSync(program, args, { cwd: folder, env, encoding: "utf8" });
      expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
    },
    allocated: () => readdirSync(join(folder, "allocated")).filter((name) => name.endsWith(".after.mir")),
  };
}

it.each(["cmake-hip/CMakeLists.txt", "triton/ssara_triton.py"])("%s is short, and in the docs as it is", (name) => {
  const recipe = readFileSync(join(HERE, name), "utf8");
  expect(recipe.trimEnd().split("\n").length).toBeLessThan(20);
  expect(readFileSync(join(ROOT, "docs/recipes.md"), "utf8")).toContain(recipe);
});

describeWithTools(["cmake", "make", "clang++-22", "llvm-config-22", PYTHON], "the CMake project", () => {
  it("has ssara allocate its kernel for each architecture", () => {
    const { run, allocated } = workplace();
    // The HIP headers are Debian 12's. They need a macro that clang no longer has.
    const flags = `--rocm-device-lib-path=${CONDA}/lib/amdgcn/bitcode -D__AMDGCN_WAVEFRONT_SIZE=64`;
    const settings = {
      CMAKE_HIP_COMPILER: "clang++-22",
      CMAKE_HIP_ARCHITECTURES: "gfx90a;gfx942",
      CMAKE_BUILD_TYPE: "Release",
      CMAKE_HIP_COMPILER_ROCM_ROOT: CONDA,
      CMAKE_HIP_FLAGS: flags,
      // Linking a program would take the whole runtime.
      CMAKE_TRY_COMPILE_TARGET_TYPE: "STATIC_LIBRARY",
    };
    const definitions = Object.entries(settings).map(([name, value]) => `-D${name}=${value}`);
    run("cmake", "-S", join(HERE, "cmake-hip"), "-B", "build", ...definitions);
    run("cmake", "--build", "build");
    expect(allocated().filter((name) => name.startsWith("scale_kernel-"))).toHaveLength(2);
  });
});

describeWithTools(["llc-22", "llvm-config-22", "llvm-objdump-22", PYTHON], "the Triton hook", () => {
  it.each(["gfx942", "gfx1100"])("has ssara allocate a kernel for %s, which Triton then links", (gpu) => {
    const { folder, run, allocated } = workplace();
    run(PYTHON, "-B", join(HERE, "triton/softmax.py"), gpu, "softmax.hsaco");
    expect(allocated()).toEqual([expect.stringMatching(/^softmax-/)]);
    expect(runTool("llvm-objdump-22", ["-d", join(folder, "softmax.hsaco")])).toMatch(
      /<softmax>:.*v_exp_f32.*s_endpgm/s,
    );
  });
});
