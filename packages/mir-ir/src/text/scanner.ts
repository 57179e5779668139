import { MirSyntaxError } from "../ir/errors.js";

export const Char = {
  Tab: 9,
  Newline: 10,
  Space: 32,
  Quote: 34,
  Dollar: 36,
  Percent: 37,
  OpenParen: 40,
  CloseParen: 41,
  Star: 42,
  Comma: 44,
  Minus: 45,
  Dot: 46,
  Slash: 47,
  Zero: 48,
  Nine: 57,
  Colon: 58,
  Semicolon: 59,
  Equals: 61,
  Underscore: 95,
  OpenBrace: 123,
  CloseBrace: 125,
} as const;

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

/** A cursor over a function's body. The text ends with a line break, so scanning within a line needs no bound. */
export class Scanner {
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

  number(): number {
    const { text } = this;
    let { at } = this;
    let value = 0;
    for (let code = text.charCodeAt(at); isDigit(code); code = text.charCodeAt(++at))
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
    const start = this.text.lastIndexOf("\n", at - 1) + 1;
    throw new MirSyntaxError(reason, line, at - start + 1, this.text.slice(start, this.text.indexOf("\n", at)));
  }
}
