import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import ts from "typescript";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { pages, samplesIn } from "./samples.js";
import { LIBRARIES, ROOT, read, sourcesOf } from "./workspace.js";

describe("the samples, against the built packages", () => {
  const samples = [...pages(), ...LIBRARIES.flatMap(sourcesOf)].flatMap(samplesIn);
  // From here every package can be imported.
  const cache = join(ROOT, ".cache");
  let folder: string;
  let program: ts.Program;
  const fileOf = (index: number) => join(folder, `sample-${index}.ts`);

  beforeAll(() => {
    mkdirSync(cache, { recursive: true });
    folder = mkdtempSync(join(cache, "samples-"));
    for (const [index, { code }] of samples.entries()) writeFileSync(fileOf(index), code);
    program = ts.createProgram([...samples.keys()].map(fileOf), {
      strict: true,
      skipLibCheck: true,
      target: ts.ScriptTarget.ES2023,
      module: ts.ModuleKind.NodeNext,
      lib: ["lib.es2023.d.ts"],
      types: ["node"],
      typeRoots: [join(ROOT, "node_modules/@types")],
    });
  });
  afterAll(() => rmSync(folder, { recursive: true, force: true }));

  it.each(samples.map((sample, index) => [sample.place, sample, index] as const))(
    "%s compiles and runs",
    (_, sample, index) => {
      const file = program.getSourceFile(fileOf(index));
      const faults = [...program.getSyntacticDiagnostics(file), ...program.getSemanticDiagnostics(file)];
      expect(faults.map(({ messageText }) => ts.flattenDiagnosticMessageText(messageText, "\n"))).toEqual([]);
      // The test of installing runs these.
      if (/^packages\/[^/]+\/README/.test(sample.place)) return;
      program.emit(file);
      const script = fileOf(index).replace(/ts$/, "js");
      // Private tools are never built.
      const loader = sample.place.startsWith("tools/") ? ["--import", "tsx"] : [];
      const { status, stdout, stderr } = spawnSync(process.execPath, [...loader, script], {
        cwd: ROOT,
        encoding: "utf8",
      });
      expect(status, stderr).toBe(0);
      if (sample.output !== undefined) expect(stdout.trimEnd()).toBe(sample.output.trimEnd());
    },
  );
});

it("each way of extending the pipeline takes under 30 lines", () => {
  const lengths = samplesIn("docs/extending-the-pipeline.md").map(({ code }) => code.trimEnd().split("\n").length);
  expect(lengths.length).toBeGreaterThanOrEqual(2);
  expect(Math.max(...lengths)).toBeLessThan(30);
});

it("every link between pages leads somewhere", () => {
  const proseOf = (page: string) => read(page).replace(/^```.*?^```/gms, "");
  const anchorsOf = (page: string) =>
    Array.from(proseOf(page).matchAll(/^#+ (.+)/gm), ([, heading]) =>
      heading
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  const broken = pages().flatMap((page) =>
    [
      ...proseOf(page)
        .replace(/`[^`\n]*`/g, "")
        .matchAll(/\]\((?![a-z]+:)([^)#]*)(?:#([^)]+))?\)/g),
    ]
      .filter(([, path, anchor]) => {
        const target = path ? join(dirname(page), path) : page;
        return !existsSync(join(ROOT, target)) || (anchor && !anchorsOf(target).includes(anchor));
      })
      .map(([link]) => `${page}: ${link}`),
  );
  expect(broken).toEqual([]);
});
