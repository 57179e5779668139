import { Char, Scanner } from "./scanner.js";

/** A top-level key of a YAML document, or a `---` line, with the more deeply indented lines that follow it. */
export interface Section {
  /** The first line, without its indentation. */
  readonly head: string;
  readonly indent: number;
  /** Offsets of whole lines. */
  readonly start: number;
  end: number;
  readonly line: number;
}

/** The embedded IR module, which is one section, or a function's fields. */
export type Document = { readonly ir: Section } | { readonly fields: Section[] };

const MARKER = /^(---|\.\.\.)(\s|$)/;
const BARE_MARKER = /^(---|\.\.\.)\s*(#.*)?$/;
const BLOCK_SCALAR = /^\s*\|[-+\d]*\s*(#.*)?$/;

/** Whether the rest of a line opens a YAML literal block, as `body: |` does. */
export function opensBlock(rest: string): boolean {
  return BLOCK_SCALAR.test(rest);
}

/**
 * Cuts the text, which ends with a line break, at YAML's document markers and top-level keys. A general YAML reader
 * would copy the bodies, lose their positions, and take longer than all the rest of parsing.
 */
export function* documentsOf(text: string): Generator<Document> {
  const unindented = /\n[^ \n]/g;
  let document: Document | undefined;
  let section: Section | undefined;
  /** How far this document's keys are indented. Lines that are indented further belong to the latest key. */
  let keyIndent = Number.MAX_SAFE_INTEGER;
  for (let start = 0, line = 1, end = 0; start < text.length; start = end, line++) {
    if (section && keyIndent === 0 && text.charCodeAt(start) === Char.Space) {
      // Nearly all of a file is such lines.
      unindented.lastIndex = start;
      section.end = end = (unindented.exec(text)?.index ?? text.length - 1) + 1;
      line += countLines(text, start, end) - 1;
      continue;
    }
    end = text.indexOf("\n", start) + 1;
    let at = start;
    while (text.charCodeAt(at) === Char.Space) at++;
    const indent = at - start;
    while (text.charCodeAt(at) === Char.Tab || text.charCodeAt(at) === Char.Space) at++;
    const code = text.charCodeAt(at);
    if (code === Char.Newline) continue;
    if (section && indent > keyIndent) {
      section.end = end;
      continue;
    }
    if (code === Char.Hash) continue;

    const head = text.slice(at, end - 1);
    const fail = (reason: string): never => new Scanner(text, at, line).fail(reason);
    if (at > start + indent) fail("YAML does not allow a tab in the indentation");
    if (indent === 0 && MARKER.test(head)) {
      if (document) yield document;
      const isIr = head.startsWith("---") && opensBlock(head.slice(3));
      if (!isIr && !BARE_MARKER.test(head)) fail(`expected nothing more on the line of '${head.slice(0, 3)}'`);
      section = isIr ? { head, indent, start, end, line } : undefined;
      document = section && { ir: section };
      keyIndent = isIr ? 0 : Number.MAX_SAFE_INTEGER;
      continue;
    }
    if (document && "ir" in document) {
      // llc lets the first function follow the module without a marker.
      if (!/^\w+:/.test(head)) fail("the lines of the IR module must be indented");
      yield document;
      document = section = undefined;
    }
    if (section && indent === keyIndent && /^-(\s|$)/.test(head)) section.end = end;
    else if (document || !head.startsWith("%YAML")) {
      if (section && indent < keyIndent) fail("this line is indented less than the keys before it");
      section = { head, indent, start, end, line };
      keyIndent = indent;
      document ??= { fields: [] };
      document.fields.push(section);
    }
  }
  if (document) yield document;
}

function countLines(text: string, start: number, end: number): number {
  let count = 0;
  for (let at = start; at < end; at = text.indexOf("\n", at) + 1) count++;
  return count;
}
