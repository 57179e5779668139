import { parseMir, targetFor } from "@ssara/pipeline";
import ts from "typescript";
import { describe, expect, it } from "vitest";
import { ANALYSIS_NAMES } from "../../../packages/mir-ir/src/pass/analysis-names.js";
import { LIBRARIES, PACKAGES, read, sourcesOf } from "./workspace.js";

function allowedFor(name: string): string[] {
  if (name === "mir-ir" || name === "llvm-plugin") return [];
  if (name === "cli") return ["llvm-plugin", "pipeline"];
  return name === "pipeline" ? LIBRARIES.filter((other) => other !== name) : ["mir-ir"];
}

const manifestOf = (name: string) => JSON.parse(read(`packages/${name}/package.json`));

describe.each(PACKAGES)("%s", (name) => {
  const manifest = manifestOf(name);
  const dependencies = Object.keys({ ...manifest.dependencies, ...manifest.peerDependencies });

  it("depends on its layer's packages only", () => {
    const inRepository = dependencies.filter((dependency) => dependency.startsWith("@ssara/"));
    expect(inRepository).toEqual(allowedFor(name).map((other) => `@ssara/${other}`));
  });

  it.runIf(allowedFor(name).join() === "mir-ir")("shares mir-ir with its user, as a peer", () => {
    expect(Object.keys(manifest.peerDependencies)).toEqual(["@ssara/mir-ir"]);
  });

  it("imports only its own files and its dependencies", () => {
    const isAllowed = (module: string) =>
      module.startsWith(".")
        ? !/\/src\/|\/testing\//.test(module)
        : dependencies.includes(module.replace(/\/internal$/, "")) || (name === "cli" && module.startsWith("node:"));
    const strays = sourcesOf(name).flatMap((path) =>
      ts
        .preProcessFile(read(path))
        .importedFiles.filter(({ fileName }) => !isAllowed(fileName))
        .map(({ fileName }) => `${path}: ${fileName}`),
    );
    expect(strays).toEqual([]);
  });

  it("is ready to publish", () => {
    expect(manifest).toMatchObject({
      name: `@ssara/${name}`,
      type: "module",
      sideEffects: false,
      license: "Apache-2.0 WITH LLVM-exception",
    });
    expect(Object.keys(manifest)).toEqual(expect.arrayContaining(["description", "exports", "files", "engines"]));
    expect(read(`packages/${name}/LICENSE`)).toBe(read("LICENSE"));
    expect(read(`packages/${name}/README.md`)).toContain("```");
    expect(read(`packages/${name}/CHANGELOG.md`)).toContain(`\n## ${manifest.version}\n`);
  });
});

it("the root's manifest suits an install from git", () => {
  const root = JSON.parse(read("package.json"));
  expect(read("package.json")).not.toContain("workspace:");
  const bundled = { "@ssara/llvm-plugin": "workspace:^", "@ssara/pipeline": "workspace:^" };
  expect({ ...root.dependencies, ...bundled }).toEqual(manifestOf("cli").dependencies);
  expect(root.packageManager).toBe(`pnpm@${root.devDependencies.pnpm}`);
  expect(root.scripts.setup).toContain(root.packageManager);
});

it("the option 'analyses' knows the name of every analysis", () => {
  const sources = LIBRARIES.flatMap(sourcesOf).map(read).join("");
  const names = [...sources.matchAll(/: Analysis<.*> = \{\s*name: "([\w-]+)"/g)].map(([, name]) => name);
  expect(ANALYSIS_NAMES.toSorted()).toEqual(names.toSorted());
});

// V8 makes such a closure among the old objects, where it keeps the whole function alive until a full collection.
describe("a function literal assigned to a property", () => {
  function assignedIn(source: string): string[] {
    const file = ts.createSourceFile("source.ts", source, ts.ScriptTarget.Latest);
    const found: string[] = [];
    const visit = (node: ts.Node): void => {
      const isAssignment =
        ts.isBinaryExpression(node) &&
        ts.isPropertyAccessExpression(node.left) &&
        node.operatorToken.kind === ts.SyntaxKind.EqualsToken;
      const value = ts.isPropertyDeclaration(node) ? node.initializer : isAssignment ? node.right : undefined;
      if (value && ts.isFunctionLike(value)) found.push(node.getText(file));
      ts.forEachChild(node, visit);
    };
    visit(file);
    return found;
  }

  it("is found in fields and in statements", () => {
    expect(assignedIn("class A { a = () => 1; b = f(() => 2); m() { this.c = function () {}; } }")).toEqual([
      "a = () => 1;",
      "this.c = function () {}",
    ]);
  });

  it("is in no library", () => {
    expect(LIBRARIES.flatMap(sourcesOf).map(read).flatMap(assignedIn)).toEqual([]);
  });
});

describe("passes", () => {
  const [fn] = parseMir("name: f\n").functions;
  const targets = [
    ...["gfx942", "gfx1100"].map((cpu) => targetFor(fn, { triple: "amdgcn-amd-amdhsa", cpu })),
    targetFor(fn, { triple: "riscv64-linux-gnu", features: "+m,+a,+f,+d,+c" }),
    targetFor(fn, { triple: "x86_64-linux-gnu" }),
  ];
  /** Every target has LLVM's own opcodes, and only those. */
  const isOfOneTarget = (word: string) => new Set(targets.map((target) => target.opcode(word) === undefined)).size > 1;
  const namesMachine = (word: string) =>
    isOfOneTarget(word) ||
    /^(S|V|SI|DS)_|^Pseudo/.test(word) ||
    targets.some(
      (target) => target.registerUnits(word) || target.regClass(word) || target.banks.some(({ name }) => name === word),
    );

  function machineNamesIn(source: string): string[] {
    const words: string[] = [];
    const visit = (node: ts.Node): void => {
      if (ts.isStringLiteralLike(node) || ts.isTemplateLiteralToken(node) || ts.isRegularExpressionLiteral(node)) {
        const text = ts.isRegularExpressionLiteral(node) ? node.text.replace(/\w*$/, "") : node.text;
        words.push(...(text.match(/\w+/g) ?? []).filter((word) => !/ /.test(text) || /[\d_]/.test(word)));
      }
      ts.forEachChild(node, visit);
    };
    visit(ts.createSourceFile("pass.ts", source, ts.ScriptTarget.Latest));
    // x86-64 has a bank and a register of these names, which are also those of several members and of a language.
    return words.filter((word) => !["mask", "hip"].includes(word) && namesMachine(word));
  }

  it("are searched by something that finds names", () => {
    const source = 'f("COPY", "V_MOV_B32_e32", /^ADDI$/, "$exec", "x10", "vgpr_32", "the mode of a pass") // S_NOP';
    expect(machineNamesIn(source)).toEqual(["V_MOV_B32_e32", "ADDI", "exec", "x10", "vgpr_32"]);
  });

  const passes = LIBRARIES.filter((name) => !/^(target-|mir-ir$|pipeline$)/.test(name));
  it.each(passes)("%s names no opcode, register or class of a target", (name) => {
    const written = sourcesOf(name).filter((path) => !path.includes("/generated/"));
    expect(written.flatMap((path) => machineNamesIn(read(path)).map((word) => `${path}: ${word}`))).toEqual([]);
  });
});
