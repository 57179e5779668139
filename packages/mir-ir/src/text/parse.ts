import { MachineFunction } from "../ir/function.js";
import { MirModule } from "../ir/module.js";
import { parseBody } from "./parse-body.js";
import { Scanner } from "./scanner.js";
import { readStack } from "./stack.js";

/** A line that starts in the first column and is no comment, with all up to the next such line. */
interface Section {
  readonly head: string;
  readonly start: number;
  readonly line: number;
  end: number;
}

/**
 * Reads a `.mir` file of any target.
 *
 * @throws {@link MirSyntaxError} with the line and column of the first mistake.
 */
export function parseMir(source: string): MirModule {
  const text = `${source.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n")}\n`;
  let module = new MirModule();
  let document: Section[] = [];
  const flush = (): void => {
    if (document.length > 0) module.add(parseFunction(text, document));
    document = [];
  };
  for (const section of sectionsOf(text)) {
    if (!/^(---|\.\.\.)/.test(section.head)) document.push(section);
    else {
      flush();
      if (/^---\s*\|/.test(section.head)) {
        module = new MirModule(text.slice(section.start + section.head.length + 1, section.end));
      }
    }
  }
  flush();
  return module;
}

function sectionsOf(text: string): Section[] {
  const sections: Section[] = [];
  for (let start = 0, line = 1; start < text.length; line++) {
    const end = text.indexOf("\n", start);
    const code = text.charCodeAt(start);
    if (code > 32 && code !== 35 /* # */ && !text.startsWith("- ", start)) {
      sections.push({ head: text.slice(start, end), start, line, end: end + 1 });
    } else if (code !== 35 && end > start && sections.length > 0) sections[sections.length - 1].end = end + 1;
    start = end + 1;
  }
  return sections;
}

function parseFunction(text: string, sections: readonly Section[]): MachineFunction {
  const fail = ({ start, line }: Section, reason: string): never => new Scanner(text, start, line).fail(reason);
  const keyed = new Map<string, Section>();
  for (const section of sections) {
    keyed.set(/^([\w-]+)\s*:/.exec(section.head)?.[1] ?? fail(section, "expected a key, such as 'name:'"), section);
  }
  const header = new MachineFunction("").fields;
  const nameSection = keyed.get("name") ?? fail(sections[0], "the function has no 'name:'");
  header.setText("name", text.slice(nameSection.start, nameSection.end), nameSection.line);
  const fn = new MachineFunction(String(header.get("name")));
  for (const [key, { start, end, line }] of keyed) {
    if (key !== "name" && key !== "body") fn.fields.setText(key, text.slice(start, end), line);
  }
  readStack(fn);
  const body = keyed.get("body");
  if (body) parseBody(fn, new Scanner(text, body.start + body.head.length, body.line), body.end);
  return fn;
}
