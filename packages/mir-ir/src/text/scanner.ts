import { MirSyntaxError } from "../ir/errors.js";
import { MIR_LIMITS } from "./limits.js";

export enum Char {
  Tab = 9,
  Newline = 10,
  Space = 32,
  Quote = 34,
  Hash = 35,
  Dollar = 36,
  Percent = 37,
  OpenParen = 40,
  CloseParen = 41,
  Star = 42,
  Comma = 44,
  Minus = 45,
  Dot = 46,
  Slash = 47,
  Zero = 48,
  Nine = 57,
  Colon = 58,
  Semicolon = 59,
  Equals = 61,
  Underscore = 95,
  LowerB = 98,
  LowerI = 105,
  LowerL = 108,
  LowerS = 115,
  OpenBrace = 123,
  CloseBrace = 125,
}

export function isDigit(code: number): boolean {
  return code >= 48 && code <= 57;
}

/** Letters, digits, `_` and `-`: what register names, opcodes and keywords are made of. */
export function isWordChar(code: number): boolean {
  return (
    (code >= 97 && code <= 122) ||
    (code >= 48 && code <= 57) ||
    code === 95 ||
    (code >= 65 && code <= 90) ||
    code === 45
  );
}

/** By character code. The scanner's loops look here, since a call for each character would dominate a short run. */
const WORD_CHARS = Uint8Array.from({ length: 1 << 7 }, (_, code) => Number(isWordChar(code)));

/** How many recent names are found without making a string of them. A power of two. */
const RECENT_NAMES = 4096;
/** By a hash of its characters. */
const recentNames: string[] = new Array(RECENT_NAMES).fill("");

/** A cursor over a function's body. The text ends with a line break, so scanning within a line needs no bound. */
export class Scanner {
  private readonly names = new Map<string, string>();

  constructor(
    readonly text: string,
    public at: number,
    public line: number,
  ) {}

  peek(): number {
    return this.text.charCodeAt(this.at);
  }

  /** Skips blanks and comments, and returns the next character. A `;` comment leaves the cursor on the line break. */
  skipBlanks(): number {
    const { text } = this;
    let { at } = this;
    let code = text.charCodeAt(at);
    while (code === Char.Space || code === Char.Tab) code = text.charCodeAt(++at);
    this.at = at;
    return code === Char.Semicolon || code === Char.Slash ? this.skipComments() : code;
  }

  private skipComments(): number {
    for (;;) {
      const code = this.peek();
      if (code === Char.Space || code === Char.Tab) this.at++;
      else if (code === Char.Semicolon) this.at = this.text.indexOf("\n", this.at);
      else if (this.text.startsWith("/*", this.at))
        this.at = this.findOnLine("*/", this.at + 2, "unclosed comment") + 2;
      else return code;
    }
  }

  private findOnLine(token: string, from: number, complaint: string): number {
    let at = from;
    while (!this.text.startsWith(token, at)) if (this.text.charCodeAt(at++) === Char.Newline) this.fail(complaint);
    return at;
  }

  accept(code: number): boolean {
    if (this.skipBlanks() !== code) return false;
    this.at++;
    return true;
  }

  expect(token: string): void {
    if (!this.accept(token.charCodeAt(0))) this.fail(`expected '${token}'`);
  }

  word(): string {
    const { text, at: start } = this;
    let at = start;
    while (isWordChar(text.charCodeAt(at))) at++;
    this.at = at;
    return text.slice(start, at);
  }

  /** A word that is likely to come again. Equal names become one string, which later passes compare quickly. */
  name(): string {
    const { text, at: start } = this;
    let at = start;
    let hash = 0;
    for (let code = text.charCodeAt(at); code < 128 && WORD_CHARS[code]; code = text.charCodeAt(++at)) {
      hash = (hash * 33 + code) & 0xffffff;
    }
    this.at = at;
    const place = hash & (RECENT_NAMES - 1);
    const recent = recentNames[place];
    if (recent.length === at - start && text.startsWith(recent, start)) return recent;
    const word = text.slice(start, at);
    // A slice would keep the whole file alive, and compare slowly: a property key is a flat string of its own.
    const name = this.names.get(word) ?? Object.keys({ [word]: 0 })[0];
    this.names.set(name, name);
    recentNames[place] = name;
    return name;
  }

  /** The number of a register, a block or a stack object. */
  index(): number {
    const start = this.at;
    const value = this.number();
    return value <= MIR_LIMITS.number ? value : this.fail(`the number is above ${MIR_LIMITS.number}`, start);
  }

  number(): number {
    const { text } = this;
    let { at } = this;
    let value = 0;
    for (let code = text.charCodeAt(at); code >= Char.Zero && code <= Char.Nine; code = text.charCodeAt(++at))
      value = value * 10 + code - Char.Zero;
    if (at === this.at) this.fail("expected a number");
    this.at = at;
    return value;
  }

  /** Reads up to the first character outside parentheses and quotes at which `isEnd` holds, or to the line's end. */
  balanced(isEnd: (code: number, next: number) => boolean): string {
    const { text, at: start } = this;
    let depth = 0;
    let at = start;
    for (; ; at++) {
      const code = text.charCodeAt(at);
      if (code === Char.Newline || code === Char.Semicolon) break;
      if (code === Char.Quote) at = this.findOnLine('"', at + 1, "unclosed string");
      else if (code === Char.OpenParen) depth++;
      else if (depth > 0) depth -= code === Char.CloseParen ? 1 : 0;
      else if (isEnd(code, text.charCodeAt(at + 1))) break;
      else if (code === Char.CloseParen) this.fail("unexpected ')'", at);
    }
    if (depth > 0) this.fail("expected ')'", at);
    this.at = at;
    return text.slice(start, at).trimEnd();
  }

  fail(reason: string, at = this.at, line = this.line): never {
    const start = at === 0 ? 0 : this.text.lastIndexOf("\n", at - 1) + 1;
    throw new MirSyntaxError(reason, line, at - start + 1, this.text.slice(start, this.text.indexOf("\n", at)));
  }
}
