import { readFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { assembly } from "./assembly.js";
import { compile, entryPoint } from "./compile.js";
import { compareGenerated, runNatively } from "./native.js";
import { parse } from "./parse.js";

/** Programs are linked this many at a time, which spares runs of the assembler. */
const BATCH = 100;

const { values, positionals } = parseArgs({
  options: { run: { type: "boolean" }, check: { type: "boolean" }, programs: { type: "string" } },
  allowPositionals: true,
});
const check = values.check === true;

if (values.programs === undefined) {
  const [path = new URL("sample.fn", import.meta.url)] = positionals;
  const prefix = "fn_";
  const code = assembly([...compile(parse(readFileSync(path, "utf8")), { prefix, check }), entryPoint([prefix])]);
  console.log(values.run ? runNatively(code).join("\n") : code);
} else {
  const count = Number(values.programs);
  if (!Number.isInteger(count) || count < 1)
    throw new RangeError(`--programs takes a number, not '${values.programs}'`);
  let compared = 0;
  for (let first = 1; first <= count; first += BATCH) {
    const seeds = Array.from({ length: Math.min(BATCH, count + 1 - first) }, (_, at) => first + at);
    compared += compareGenerated(seeds, check).values;
  }
  console.log(`${count} programs printed natively the ${compared} values that the interpreter gives`);
}
