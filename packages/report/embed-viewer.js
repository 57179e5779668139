// Turns viewer/ into a module of strings, so that the package can write a page without reading a file.
import { createHash } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { buildSync } from "esbuild";

const bundle = (entry) =>
  buildSync({ entryPoints: [entry], bundle: true, minify: true, write: false }).outputFiles[0].text;

const SCRIPT = bundle("viewer/main.ts");
const SCRIPT_HASH = `sha256-${createHash("sha256").update(SCRIPT).digest("base64")}`;
const constants = Object.entries({ SCRIPT, SCRIPT_HASH, STYLE: bundle("viewer/style.css") });
mkdirSync("src/generated", { recursive: true });
writeFileSync(
  "src/generated/viewer.ts",
  constants.map(([name, text]) => `export const ${name}: string = ${JSON.stringify(text)};\n`).join(""),
);
