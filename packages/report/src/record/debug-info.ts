import type { Instruction, MirModule } from "@ssara/mir-ir";
import type { SourceLine } from "../listing.js";

const NODE = /^\s*(!\d+) = (?:distinct )?(!DI.*)$/gm;
const LOCATION = /debug-location (!\d+|!DILocation\(.*)/;

/** Reads source positions and variable names from the metadata of a module's IR. */
export class DebugInfo {
  private readonly nodes = new Map<string, string>();
  private readonly files = new Map<string, { name: string; lines: readonly string[] }>();

  constructor(module: MirModule | undefined) {
    for (const [, id, node] of (module?.ir ?? "").matchAll(NODE)) this.nodes.set(id, node);
  }

  sourceOf(instr: Instruction): SourceLine | undefined {
    const reference = LOCATION.exec(instr.annotations)?.[1];
    if (!reference) return undefined;
    const node = this.nodes.get(reference) ?? reference;
    const line = Number(fieldOf(node, "line") ?? 0);
    // Line 0 marks code that belongs to no one line.
    if (line === 0) return undefined;
    const column = fieldOf(node, "column");
    const file = this.fileOf(fieldOf(this.nodes.get(fieldOf(node, "scope") ?? ""), "file") ?? "");
    return { location: `${file.name}:${line}${column ? `:${column}` : ""}`, text: file.lines[line - 1]?.trim() };
  }

  /** The name of the variable that a debug instruction describes. */
  variableOf(instr: Instruction): string | undefined {
    const node = instr.operands
      .map((operand) => (operand.kind === "text" ? this.nodes.get(operand.text) : undefined))
      .find((text) => text?.startsWith("!DILocalVariable"));
    return stringOf(node, "name");
  }

  private fileOf(id: string): { name: string; lines: readonly string[] } {
    const node = this.nodes.get(id);
    const file = this.files.get(id) ?? {
      name: stringOf(node, "filename") ?? "?",
      lines: stringOf(node, "source")?.split("\n") ?? [],
    };
    this.files.set(id, file);
    return file;
  }
}

function fieldOf(node: string | undefined, name: string): string | undefined {
  // Each match takes a whole field, so that nothing inside a string is taken for one.
  for (const [, key, value] of (node ?? "").matchAll(/(\w+): ("[^"]*"|[^,)]*)/g)) if (key === name) return value;
  return undefined;
}

/** LLVM writes each byte that is not printable ASCII as a backslash and two hexadecimal digits. */
function stringOf(node: string | undefined, name: string): string | undefined {
  return fieldOf(node, name)
    ?.slice(1, -1)
    .replace(/\\\\|(?:\\[\da-f]{2})+/gi, (escapes) => {
      if (escapes === "\\\\") return "\\";
      const bytes = escapes.split("\\").slice(1);
      return new TextDecoder().decode(Uint8Array.from(bytes, (byte) => Number.parseInt(byte, 16)));
    });
}

// Node and browsers both have it, but the language's own library does not declare it.
declare const TextDecoder: new () => { decode(bytes: Uint8Array): string };
