import type { Line } from "./debug-info.js";

/** A declaration is looked for within this many lines of the function's name. */
const REACH = 12;
/** Attributes in other branches of an `#if` may not apply, so a directive ends the search as a statement does. */
const BOUNDARY = /[;}]|^[ \t]*#(?:.*\\\n)*.*/gm;

/** The text that declares a function of C or its relatives, from its first attribute up to its body, on one line. */
export function declarationOf({ file, line }: Line["routine"]): string | undefined {
  if (line < 1 || line > file.lines.length) return undefined;
  const codeOf = (lines: readonly string[]): string => lines.join("\n").replace(/\/\*.*?\*\/|\/\/[^\n]*/gs, " ");
  const before = codeOf(file.lines.slice(Math.max(0, line - 1 - REACH), line - 1))
    .split(BOUNDARY)
    .at(-1);
  const [rest, body] = codeOf(file.lines.slice(line - 1, line + REACH)).split("{", 2);
  return body === undefined ? undefined : `${before} ${rest}`.replace(/\s+/g, " ").trim();
}
