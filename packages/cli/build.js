// The packages are bundled from source and compiled ahead of time, since finding, loading and parsing hundreds of
// modules would take longer than allocating a small kernel. Libraries that only `compile` loads stay dependencies.
import { createHash } from "node:crypto";
import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { setFlagsFromString } from "node:v8";
import { build } from "esbuild";
import { BUNDLE, BYTECODE, compile } from "./bin/load.js";

const { dependencies } = JSON.parse(readFileSync("package.json", "utf8"));
const common = {
  bundle: true,
  platform: "node",
  target: "node20",
  conditions: ["@ssara/source"],
  external: Object.keys(dependencies).filter((name) => !name.startsWith("@ssara/")),
  logLevel: "warning",
};

rmSync("dist", { recursive: true, force: true });
cpSync("node_modules/@ssara/llvm-plugin/src", "dist/plugin", { recursive: true });
await build({ ...common, entryPoints: ["src/compile/worker.ts"], outfile: "dist/worker.js", format: "esm" });
await build({ ...common, entryPoints: ["src/tables/packer.ts"], outfile: "dist/packer.js", format: "esm" });
await build({ ...common, entryPoints: ["src/server/main.ts"], outfile: "dist/server.js", format: "esm" });
await build({
  ...common,
  entryPoints: ["src/main.ts"],
  outfile: BUNDLE,
  format: "cjs",
  // Without comments the bundle is ASCII, which loads without decoding.
  minifyWhitespace: true,
  minifySyntax: true,
  legalComments: "linked",
  supported: { "dynamic-import": false },
  define: { "import.meta.url": "bundleUrl" },
  banner: { js: '(function (module, require, bundleUrl) { "use strict";' },
  footer: { js: "})" },
});

// It names the server and the plugin, so that neither is taken for that of other code.
const filesIn = (folder) => readdirSync(folder).map((name) => `${folder}/${name}`);
const code = [BUNDLE, "dist/server.js", ...[...filesIn("bin"), ...filesIn("dist/plugin")].sort()].map((path) =>
  readFileSync(path, "utf8"),
);
writeFileSync("dist/code-hash", createHash("sha256").update(JSON.stringify(code)).digest("hex"));

// V8 compiles a function only when it first runs, unless told otherwise. The flags must be as in a run when saving.
setFlagsFromString("--no-lazy");
const script = compile();
setFlagsFromString("--lazy");
writeFileSync(BYTECODE, script.createCachedData());
