import { readFileSync } from "node:fs";
import { Block } from "@ssara/mir-ir";
import { compile } from "./compile.js";
import { simulate } from "./simulate.js";
import { parse } from "./syntax.js";

const [path = new URL("sums.toy", import.meta.url), input = "10"] = process.argv.slice(2);
const code = compile(parse(readFileSync(path, "utf8")));
for (const [block, instructions] of code) {
  console.log(`L${block.number}:`);
  for (const { opcode, defs, uses } of instructions) {
    const operands = [...defs, ...uses].map((each) => {
      if (typeof each !== "object") return each;
      return each instanceof Block ? `L${each.number}` : `[${each.id}]`;
    });
    console.log(`  ${opcode} ${operands.join(", ")}`.trimEnd());
  }
}
console.log(`\nWith input ${input} it prints: ${simulate(code, Number(input) | 0).join(" ")}`);
