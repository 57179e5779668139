// Gives each entry of the package in the working directory a CommonJS face. Node can require an ES module, so there is
// one copy of the code. But TypeScript before 5.8, and any with `"module": "node16"`, refuses to unless the types say CommonJS.
import { readFileSync, writeFileSync } from "node:fs";
import { basename } from "node:path";

for (const entry of Object.values(JSON.parse(readFileSync("package.json", "utf8")).exports)) {
  const module = JSON.stringify(`./${basename(entry.default.default)}`);
  writeFileSync(entry.require.default, `module.exports = require(${module});\n`);
  writeFileSync(entry.require.types, `// @ts-ignore Node can require this ES module.\nexport * from ${module};\n`);
}
