// The packages are bundled from source, since finding and loading hundreds of modules would take longer than
// allocating a small kernel. Libraries that only `compile` loads stay ordinary dependencies.
import { readFileSync, rmSync } from "node:fs";
import { build } from "esbuild";

const { dependencies } = JSON.parse(readFileSync("package.json", "utf8"));

rmSync("dist", { recursive: true, force: true });
await build({
  entryPoints: { main: "src/main.ts", worker: "src/compile/worker.ts" },
  outdir: "dist",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20",
  conditions: ["@ssara/source"],
  external: Object.keys(dependencies).filter((name) => !name.startsWith("@ssara/")),
  logLevel: "warning",
});
