// Copies the manual into the package in the working directory, before that is packed. Links out of it become plain text.
import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";

const source = new URL("../../../docs/", import.meta.url);

rmSync("docs", { recursive: true, force: true });
cpSync(new URL("images", source), "docs/images", { recursive: true });
for (const name of readdirSync(source).filter((each) => each.endsWith(".md")))
  writeFileSync(
    `docs/${name}`,
    readFileSync(new URL(name, source), "utf8").replace(/\[([^\]]*)\]\(\.\.\/[^)]*\)/g, "$1"),
  );
