/**
 * Finds the variable that a statement assigns, from its text. LLVM keeps no name for most arrays on GPUs, and Triton
 * keeps none at all, but the position of the instruction that makes a value leads to the name:
 *
 *     for (int i = 0; i < 4; i++) sums[i].x += a * b;
 *                                                ^ sums
 *
 * It reads C, its relatives and Python alike, and knows only of brackets, separators and assignment operators.
 */

/** A statement is looked for over at most this many lines and characters. */
const MOST_LINES = 8;
const MOST_CHARACTERS = 2000;

const NAME = /^[\p{L}_$][\p{L}\p{N}_$]*$/u;
const TOKEN =
  /\/\*.*?\*\/|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|[\p{L}\p{N}_$]+|[=!]=|(?:<<|>>|\*\*|\/\/|[-+*/%&|^@<>])?=|\+\+|--|->|\S/gsu;
const ASSIGNS = /^(?:<<|>>|\*\*|\/\/|[-+*/%&|^@])?=$/;
const ENDS_OPEN = /(?:[-+*/%&|^<=,([?\\]|\s[>:])$/;
const STARTS_OPEN = /^\s*(?:[-+*/%&|^?:] |[.)\]]|&&|\|\||<<|>>)/;
const CONDITIONS = ["if", "while", "switch"];

export interface Assignment {
  readonly variable: string;
  /** The line on which the variable stands, from 1. */
  readonly line: number;
  /** Whether the statement also reads the variable, as `x += y` and `x = f(x)` do. */
  readonly isUpdate: boolean;
  /** Whether the position is within a subscript. */
  readonly isIndex: boolean;
}

interface Token {
  readonly text: string;
  readonly line: number;
  /** Its offset in its line. */
  readonly start: number;
}

/** The outermost assignment around a position. Lines and columns count from 1, and column 0 means the whole line. */
export function assignmentAt(lines: readonly string[], line: number, column: number): Assignment | undefined {
  if (line > lines.length) return undefined;
  let first = line;
  const codeOf = (number: number): string => withoutComment(lines[number - 1].slice(0, MOST_CHARACTERS));
  const continues = (number: number): boolean => ENDS_OPEN.test(codeOf(number - 1)) || STARTS_OPEN.test(codeOf(number));
  while (first > 1 && line - first < MOST_LINES && continues(first)) first--;
  const tokens: Token[] = [];
  for (let number = first; number <= line; number++) {
    for (const { 0: text, index } of codeOf(number).matchAll(TOKEN))
      if (!text.startsWith("/*")) tokens.push({ text, line: number, start: index });
  }
  // Columns count bytes.
  const offset =
    column > 0 ? offsetOfByte(lines[line - 1], column - 1) : codeOf(line).replace(/[;\s]+$/, "").length - 1;
  const position = tokens.findLastIndex((token) => token.line < line || token.start <= offset);
  if (offset >= MOST_CHARACTERS || position < 0) return undefined;

  const target = outermostTarget(tokens, position);
  if (!target) return undefined;
  const rest = tokens.slice(tokens.indexOf(target) + 1);
  const end = rest.findIndex(({ text }) => text === ";");
  const statement = end < 0 ? rest : rest.slice(0, end);
  const operator = statement.find(({ text }) => ASSIGNS.test(text));
  const before = tokens.slice(0, position + 1);
  const count = (bracket: string): number => before.filter(({ text }) => text === bracket).length;
  return {
    variable: target.text,
    line: target.line,
    isUpdate: operator?.text !== "=" || statement.some(({ text }) => text === target.text),
    isIndex: count("[") > count("]"),
  };
}

/** The first line from `from` on that has the name in it. */
export function firstMention(lines: readonly string[], name: string, from: number): number {
  const mentions = (line: string, at: number): boolean =>
    at + 1 >= from &&
    line.includes(name) &&
    withoutComment(line.slice(0, MOST_CHARACTERS)).match(TOKEN)?.includes(name) === true;
  return lines.findIndex(mentions) + 1;
}

function outermostTarget(tokens: readonly Token[], position: number): Token | undefined {
  // By depth of brackets, the assignment that is under way.
  const open: { opener: string; target?: Token }[] = [{ opener: "" }];
  for (const [at, { text }] of tokens.entries()) {
    const level = open[open.length - 1];
    const endsLevel = /^[)\]}]$/.test(text);
    // Past the position, only an operator whose left side holds the position still counts.
    if (at > position && (level.target || text === ";" || (text === "," && open.length === 1))) break;
    if (/^[([{]$/.test(text)) open.push({ opener: tokens[at - 1]?.text ?? "" });
    else if (endsLevel && open.length > 1) open.pop();
    else if (text === ";" || text === ",") level.target = undefined;
    else if (ASSIGNS.test(text) || text === "++" || text === "--") {
      const start = startOfTarget(tokens, at) ?? (ASSIGNS.test(text) ? undefined : at + 1);
      // Within a call's brackets, `name=` is an argument in Python.
      const isArgument = NAME.test(level.opener) && !CONDITIONS.includes(level.opener) && isKeyword(tokens, at);
      const holdsPosition = start !== undefined && Math.min(start, at) <= position;
      if (holdsPosition && !isArgument && NAME.test(tokens[start]?.text ?? "")) level.target ??= tokens[start];
    }
  }
  return open.find(({ target }) => target)?.target;
}

/** Whether the operator at `at` follows a lone name that begins an argument. */
function isKeyword(tokens: readonly Token[], at: number): boolean {
  return tokens[at].text === "=" && /^[(,]$/.test(tokens[at - 2]?.text ?? "");
}

/** Walks back from an operator over subscripts and members, to the variable: `a` in `a[i].b =`. */
function startOfTarget(tokens: readonly Token[], operator: number): number | undefined {
  let depth = 0;
  for (let at = operator - 1; at >= 0; at--) {
    const { text } = tokens[at];
    if (text === "]") depth++;
    else if (text === "[") depth--;
    else if (depth > 0) continue;
    else if (!NAME.test(text)) return undefined;
    else if (/^(\.|->)$/.test(tokens[at - 1]?.text ?? "") && !/^(this|self)$/.test(tokens[at - 2]?.text ?? "")) at--;
    else return at;
  }
  return undefined;
}

/** `//` is also Python's division, so it ends a line only where it is no operator: alone, or after a statement. */
function withoutComment(line: string): string {
  return line.replace(/(^|[;{},]|\s)\s#.*|^#.*|(?<=^|[;{},])\s*\/\/.*/, "$1").trimEnd();
}

function offsetOfByte(text: string, byte: number): number {
  let offset = 0;
  for (let bytes = 0; bytes < byte && offset < MOST_CHARACTERS; offset++) {
    const code = text.charCodeAt(offset);
    // Each half of a surrogate pair stands for two of its four bytes.
    bytes += code >= 0x800 && (code & 0xf800) !== 0xd800 ? 3 : code >= 0x80 ? 2 : 1;
  }
  return offset;
}
