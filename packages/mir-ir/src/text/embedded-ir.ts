/** What the embedded LLVM IR says of one function. */
export interface IrFunction {
  /** The calling convention as written, such as `amdgpu_kernel`, or `ccc`. */
  readonly callingConvention: string;
  /** The function attributes. One without a value maps to the empty string. */
  readonly attributes: ReadonlyMap<string, string>;
  /** The text between the parentheses. */
  readonly parameters: string;
}

/** One function of the embedded LLVM IR, as it is written. */
export interface IrSource {
  /** The words between `define` or `declare` and the name: the linkage, the result's type and so on. */
  readonly prefix: string;
  /** How the IR refers to it, such as `@main` or `@"a b"`. */
  readonly symbol: string;
  /** The parameters and all that follows them, up to the closing brace of a definition. */
  readonly rest: string;
}

/** Where a function is in the module's text. */
interface Header {
  readonly prefix: string;
  readonly symbol: string;
  /** Just past the opening parenthesis. */
  readonly at: number;
  /** Where the next function or attribute group starts. */
  end: number;
}

const ENTITY =
  /^[ \t]*(?:(?:define|declare)\s([^@\n]*)@("[^"\n]*"|[\w$.-]+)\s*\(|attributes\s+(#\d+)\s*=\s*\{|target\s+triple\s*=\s*"([^"\n]*)")/gm;
const CONVENTION = /(?:^|\s)((?:amdgpu|spir|ptx)_\w+|\w+(?:cc|_pcs)|ccc|cc ?\d+|riscv_vls_cc\(\d+\))(?=\s)/;
/** A string, a comment, a name with its sigil, or any other character that is not blank. */
const TOKEN = /"[^"\n]*"|;.*|[#@!%$]?[\w$.-]+|[^ \t]/g;
/** Each of these takes the next token as its argument, and is no attribute. */
const CLAUSES = ["section", "partition", "gc", "align"];

/** Finds the triple and the functions' headers in a module's text, in one pass, without parsing the rest. */
export class EmbeddedIr {
  readonly triple: string | undefined;
  private readonly headers = new Map<string, Header>();
  /** By `#N`, the offset just past its opening brace. */
  private readonly groups = new Map<string, number>();
  private readonly functions = new Map<string, IrFunction>();

  constructor(private readonly text: string) {
    let header: Header | undefined;
    for (const match of text.matchAll(ENTITY)) {
      const [whole, prefix, name, group, triple] = match;
      if (header) header.end = match.index;
      header = name ? { prefix, symbol: `@${name}`, at: match.index + whole.length, end: text.length } : undefined;
      if (header) this.headers.set(unquote(name), header);
      else if (group) this.groups.set(group, match.index + whole.length);
      else this.triple = triple || undefined;
    }
  }

  functionNamed(name: string): IrFunction | undefined {
    const header = this.headers.get(name);
    if (!header) return undefined;
    const fn = this.functions.get(name) ?? this.readFunction(header.prefix, header.at);
    this.functions.set(name, fn);
    return fn;
  }

  sourceOf(name: string): IrSource | undefined {
    const header = this.headers.get(name);
    if (!header) return undefined;
    const rest = this.text.slice(header.at, header.end);
    return { prefix: header.prefix, symbol: header.symbol, rest: rest.slice(0, /\n *\}/.exec(rest)?.index) };
  }

  private readFunction(prefix: string, start: number): IrFunction {
    const tokens = new Tokens(this.text, start);
    const parameters = tokens.toClosingParenthesis();
    const attributes = new Map<string, string>();
    this.readAttributes(tokens, attributes, false);
    return { callingConvention: CONVENTION.exec(prefix)?.[1] ?? "ccc", attributes, parameters };
  }

  /** Up to the end of a group, or of a header. A header goes on over lines that start with an attribute. */
  private readAttributes(tokens: Tokens, attributes: Map<string, string>, inGroup: boolean): void {
    for (let token = tokens.next(); token && token !== "{" && token !== "}"; token = tokens.next()) {
      if (token === "\n" && !inGroup && !/^["#\n;]/.test(tokens.peek())) return;
      if (token === "personality" || token === "prefix" || token === "prologue") return;
      const group = inGroup ? undefined : this.groups.get(token);
      if (group !== undefined) this.readAttributes(new Tokens(this.text, group), attributes, true);
      else if (CLAUSES.includes(token) && !inGroup) tokens.next();
      else if (/^["a-z]/.test(token)) {
        const opener = /^[=(]$/.test(tokens.peek()) ? tokens.next() : "";
        const value = opener === "(" ? tokens.toClosingParenthesis() : opener && unquote(tokens.next());
        attributes.set(unquote(token), value);
      }
    }
  }
}

class Tokens {
  private readonly pattern = new RegExp(TOKEN);

  constructor(
    private readonly text: string,
    private at: number,
  ) {}

  /** Empty at the end of the text. */
  next(): string {
    this.pattern.lastIndex = this.at;
    const token = this.pattern.exec(this.text)?.[0] ?? "";
    this.at = token ? this.pattern.lastIndex : this.text.length;
    return token;
  }

  peek(): string {
    const { at } = this;
    const token = this.next();
    this.at = at;
    return token;
  }

  /** The text up to the parenthesis that closes the one just read. */
  toClosingParenthesis(): string {
    const start = this.at;
    for (let depth = 1; depth > 0; ) {
      const token = this.next();
      if (!token) return this.text.slice(start);
      depth += token === "(" ? 1 : token === ")" ? -1 : 0;
    }
    return this.text.slice(start, this.at - 1);
  }
}

/** LLVM writes each byte that is not printable ASCII as a backslash and two hexadecimal digits. */
function unquote(token: string): string {
  if (!token.startsWith('"')) return token;
  return token.slice(1, -1).replace(/\\\\|(?:\\[\da-f]{2})+/gi, (escapes) => {
    if (escapes === "\\\\") return "\\";
    try {
      return decodeURIComponent(escapes.replaceAll("\\", "%"));
    } catch {
      return escapes;
    }
  });
}
