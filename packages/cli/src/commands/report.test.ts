import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { describeWithLlvm, describeWithTools, launchChromium } from "@ssara/test-support";
import { describe, expect, it, onTestFinished } from "vitest";
import { EXAMPLES, emptyFolder, SAXPY, ssara } from "../testing/command.js";
import { compiler, describeWithPlugin, plugin } from "../testing/plugin.js";

const CPP = `long step(long);
template <int N> long mix(long *in) {
  long saved[N], sum = 0;
  _Pragma("unroll") for (int i = 0; i < N; i++) saved[i] = in[i];
  long factor = step(0);
  _Pragma("unroll") for (int i = 0; i < N; i++) sum ^= saved[i] * factor;
  return sum;
}
template long mix<16>(long *);
`;
/** The source of the first release's report. */
const SUMS = `kernel __attribute__((amdgpu_waves_per_eu(10))) void sums(global float *out, global const float *in, int n) {
  int t = __builtin_amdgcn_workitem_id_x();
  float4 total = 0;
  for (int i = 0; i < n; i++) total += ((global const float4 *)in)[i * 64 + t];
  ((global float4 *)out)[t] = total;
}`;
const RISCV = "riscv64-linux-gnu";
const ACROSS =
  /^long mix<16>\(long\*\) .*\n {2}16 gprs across the call at mix.cpp:5: saved 16\n.*call of step\(long\) .*only 12 survive/;

describe("report --baseline", () => {
  it("fails on what got worse, and still writes the page and the JSON", () => {
    const cwd = emptyFolder();
    const report = (...args: string[]) => ssara(["report", "-", "--no-budgets", ...args], { cwd, input: SAXPY });
    writeFileSync(join(cwd, "old.json"), report("--json").stdout);
    expect(report("--baseline", "old.json")).toMatchObject({
      status: 0,
      stdout: "Nothing is worse than in old.json.\n",
    });
    const worse = report("--baseline", "old.json", "--vgprs", "5", "--json", "-o", "r.html");
    expect(worse.status).toBe(1);
    expect(worse.stderr).toMatch(/^Worse than in old.json:\nsaxpy \(gfx900\): spills to memory rose from 0 to \d/);
    expect(JSON.parse(worse.stdout).version).toBe(1);
    expect(report("--baseline", "r.html").stderr).toMatch(/^r.html is not what 'ssara report --json' prints: /);
    expect(report("--baseline", "old.json", "-o", "old.json").status).toBe(2);
  });
});

describe("report on a folder", () => {
  it("refuses one that is empty or damaged, and options that come too late", () => {
    const cwd = emptyFolder();
    expect(ssara(["report", "."], { cwd }).stderr).toContain("holds no reports");
    expect(ssara(["report", ".", "--vgprs", "8"], { cwd }).stderr).toContain("--vgprs has no effect");
    writeFileSync(join(cwd, "f.ssara-report"), "ssara report 1\n{");
    expect(ssara(["report", "."], { cwd })).toMatchObject({ status: 1, stderr: expect.stringContaining("is damaged") });
  });
});

describe("what the first release wrote", () => {
  const folder = fileURLToPath(new URL("../testing/first-reports", import.meta.url));
  const printed = join(folder, "printed.txt");

  it("opens whole", () => {
    const cwd = emptyFolder();
    const { stdout } = ssara(["report", folder, "-o", "r.html"], { cwd });
    for (const part of [
      "at the peak, sums.cl:4: total 5",
      "It spills",
      "Estimated cycles",
      "amdgpu_waves_per_eu(",
      "together",
    ])
      expect(stdout).toContain(part);
    expect(stdout).not.toMatch(/undefined|NaN/);
    expect(readFileSync(join(cwd, "r.html"), "utf8")).toContain("float4 total = 0;");
    expect(JSON.parse(ssara(["report", folder, "--json"]).stdout)).toEqual(JSON.parse(readFileSync(printed, "utf8")));
    expect(ssara(["report", folder, "--baseline", printed]).status).toBe(0);
  });

  describeWithTools(["chromium"], "in a browser", () => {
    it("has each part of the page, in both views", async () => {
      const page = join(emptyFolder(), "r.html");
      ssara(["report", folder, "-o", page]);
      const browser = await launchChromium();
      onTestFinished(() => browser.close());
      const tab = await browser.newPage();
      const errors: Error[] = [];
      tab.on("pageerror", (error) => errors.push(error));
      await tab.goto(String(pathToFileURL(page)));
      await tab.click("#events-0");
      const source = await tab.innerText("main");
      await tab.getByRole("button", { name: "Machine IR" }).click();
      expect(source).toMatch(/Why it spills.*Budgets.*Cheapest.*Pressure.*total \+=.*Live here.*reload from memory/s);
      expect(await tab.innerText("main")).toContain("GLOBAL_LOAD");
      expect(source + (await tab.innerText("main"))).not.toMatch(/undefined|NaN/);
      expect(errors).toEqual([]);
    });
  });

  describeWithLlvm("as JSON", () => {
    const fieldsOf = (value: unknown, path = ""): string[] =>
      value instanceof Object
        ? Object.entries(value).flatMap(([key, part]) => fieldsOf(part, Array.isArray(value) ? path : `${path}.${key}`))
        : [`${path}: ${typeof value}`];

    it("has no field that today's lacks", () => {
      const args = ["report", "-", "-x", "cl", "--mcpu", "gfx900", "--vgprs", "9", "--json"];
      const today = new Set(fieldsOf(JSON.parse(ssara(args, { input: SUMS }).stdout)));
      const lost = new Set(fieldsOf(JSON.parse(readFileSync(printed, "utf8"))).filter((field) => !today.has(field)));
      // Only the reports of a build name their file.
      expect([...lost]).toEqual([".functions.unit: string"]);
    });
  });
});

describeWithLlvm("report on source", () => {
  it("names the arrays of a kernel that LLVM keeps no names for", () => {
    const args = [join(EXAMPLES, "kernels/attention.cl"), "--mcpu", "gfx942", "--vgprs", "96", "--no-budgets"];
    expect(ssara(["report", ...args]).stdout).toMatch(
      /^attention .*\n {2}\d+ vgprs at the peak, attention.cl:\d+: result 64, queries 32, scores \d+, addresses \d+/,
    );
  });

  it("demangles names, or says why it cannot", () => {
    const cwd = emptyFolder();
    writeFileSync(join(cwd, "mix.cpp"), CPP);
    const args = ["report", "mix.cpp", "--mtriple", RISCV];
    expect(ssara(args, { cwd }).stdout).toMatch(ACROSS);
    const { status, stdout, stderr } = ssara([...args, "--cxxfilt", "./absent"], { cwd });
    expect([status, stdout.slice(0, 6)]).toEqual([0, "_Z3mix"]);
    expect(stderr).toContain("warning: names stay mangled");
  });
});

describeWithPlugin("the plugin's --report", () => {
  const clang = (cwd: string, options: string, ...args: string[]) => {
    const flags = [`--target=${RISCV}`, "-O3", "-g", "-S", "-o", "-", `-fpass-plugin=${plugin()}`];
    return compiler(["env", "-C", cwd, "clang-22", ...flags, ...args], "", options);
  };

  it("collects a build's functions, replaces those that are compiled again, and changes no code", () => {
    const cwd = emptyFolder();
    mkdirSync(join(cwd, "sub"));
    writeFileSync(join(cwd, "mix.cpp"), CPP);
    for (const name of ["f.c", "sub/f.c"]) writeFileSync(join(cwd, name), "int f(int x) { return 3 * x; }");
    for (const name of ["f.c", "sub/f.c"]) clang(cwd, "--strict --report out", name);
    clang(cwd, "--strict --report out", "f.c", "-Dx=y");
    const built = clang(cwd, "--strict --report=out", "mix.cpp");
    expect(built).toMatchObject({ status: 0, stderr: "", stdout: clang(cwd, "--strict", "mix.cpp").stdout });
    expect(readdirSync(join(cwd, "out"))).toHaveLength(3);

    const { stdout } = ssara(["report", "out", "-o", "all.html"], { cwd });
    expect(stdout).toMatch(ACROSS);
    expect(stdout.match(/^f \(.*?,/gm)?.sort()).toEqual(["f (f.c,", "f (sub/f.c,"]);
    expect(readFileSync(join(cwd, "all.html"), "utf8")).toContain("long factor = step(0);");
  });

  it("warns of a report that cannot be written, and allocates all the same", () => {
    const cwd = emptyFolder();
    writeFileSync(join(cwd, "f.c"), "int f(int x) { return 3 * x; }");
    const { status, stderr } = clang(cwd, "--report f.c/out", "f.c", "-Rpass=ssara");
    expect(status).toBe(0);
    expect(stderr).toMatch(/warning: ssara: f has no report: cannot make the folder f.c\/out.*f: \d+ gprs/s);
  });
});
