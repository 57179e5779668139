import type { Instruction, MirModule } from "@ssara/mir-ir";
import { Metadata, numberIn, stringIn } from "./metadata.js";

const LOCATION = /debug-location (!\d+|!DILocation\(.*)/;
/** The parts of an expression that leave a value as it is: an address space, and which part of the variable it is. */
const NEUTRAL_PARTS =
  /DW_OP_constu, \d+, DW_OP_swap, DW_OP_xderef|DW_OP_LLVM_(fragment, \d+, \d+|arg, 0)|DW_OP_stack_value/g;

/** A source file, as debug information names it. */
export interface SourceFileName {
  /** The path, which may be relative to `directory`. */
  readonly name: string;
  /** Where the compiler ran. */
  readonly directory: string;
  /** The MD5 sum of the file as it was compiled, in hexadecimal. */
  readonly md5?: string;
}

export interface SourceFile {
  readonly name: string;
  /** Empty if the text is not to be had. */
  readonly lines: readonly string[];
}

/** A line of one inlined copy of a function. There is one object for each. */
export interface Line {
  readonly file: SourceFile;
  readonly number: number;
  /** The function that it is in, and the line on which that begins. */
  readonly routine: { readonly name: string; readonly line: number; readonly file: SourceFile };
  /** The line that the function is inlined into. */
  readonly caller: Line | undefined;
  readonly depth: number;
}

export interface Location {
  readonly line: Line;
  /** From 1, or 0 for none. */
  readonly column: number;
  readonly caller: Location | undefined;
}

export interface Variable {
  readonly name: string;
  /** How deep its function is inlined. */
  readonly depth: number;
}

/** Reads source positions and variable names from the metadata of a module's IR. */
export class DebugInfo {
  private readonly metadata: Metadata;
  private readonly locations = new Map<string, Location>();
  private readonly files = new Map<string, SourceFile>();
  private readonly routines = new Map<string, Line["routine"]>();
  private readonly linesUnder = new Map<Line | undefined, Map<string, Line>>();

  /** @param readSource Gives the lines of a file that the debug information does not hold. */
  constructor(
    module: MirModule | undefined,
    private readonly readSource?: (file: SourceFileName) => readonly string[] | undefined,
  ) {
    this.metadata = new Metadata(module?.ir ?? "");
  }

  locationOf(instr: Instruction): Location | undefined {
    let location = this.resolve(LOCATION.exec(instr.annotations)?.[1]);
    // Line 0 marks code that belongs to no one line of its function. It still belongs to the call of that function.
    while (location?.line.number === 0) location = location.caller;
    return location;
  }

  /** The variable whose value a debug instruction's register holds, unless it is only computed from that. */
  variableOf(instr: Instruction): Variable | undefined {
    const texts = instr.operands.flatMap((operand) => (operand.kind === "text" ? [operand.text] : []));
    const expression = texts.find((text) => text.startsWith("!DIExpression"));
    if (expression?.replace(NEUTRAL_PARTS, "").includes("DW_OP")) return undefined;
    const name = stringIn(this.metadata.get(texts.find((text) => this.metadata.isA("DILocalVariable", text))), "name");
    return name ? { name, depth: this.resolve(LOCATION.exec(instr.annotations)?.[1])?.line.depth ?? 0 } : undefined;
  }

  private resolve(reference: string | undefined): Location | undefined {
    // A set also ends a chain that runs in a circle.
    const unknown = new Set<string>();
    let next = reference;
    for (; next && !this.locations.has(next) && !unknown.has(next); next = this.metadata.get(next).get("inlinedAt"))
      unknown.add(next);
    let location = this.locations.get(next ?? "");
    for (const each of [...unknown].reverse()) {
      location = this.read(each, location);
      this.locations.set(each, location);
    }
    return location;
  }

  private read(reference: string, inlinedAt: Location | undefined): Location {
    const node = this.metadata.get(reference);
    const scope = node.get("scope") ?? "";
    const routine = this.routineOf(scope);
    const file = this.fileOf(scope);
    const number = numberIn(node, "line");
    // clang makes an OpenCL kernel a stub that calls its body, under the same name. The source has no such call.
    const outer = inlinedAt?.line.routine;
    const isStub = !inlinedAt?.caller && outer?.name === routine.name && outer.line === routine.line;
    const caller = isStub ? undefined : inlinedAt;

    const lines = this.linesUnder.get(caller?.line) ?? new Map<string, Line>();
    this.linesUnder.set(caller?.line, lines);
    const key = `${number} ${routine.line} ${routine.name} ${file.name}`;
    const depth = caller ? caller.line.depth + 1 : 0;
    const line = lines.get(key) ?? { file, number, routine, caller: caller?.line, depth };
    lines.set(key, line);
    return { line, column: numberIn(node, "column"), caller };
  }

  private routineOf(scope: string): Line["routine"] {
    const { metadata, routines } = this;
    const blocks = new Set<string>();
    let at = scope;
    for (; at && !routines.has(at) && !blocks.has(at) && !metadata.isA("DISubprogram", at); ) {
      blocks.add(at);
      at = metadata.get(at).get("scope") ?? "";
    }
    const node = metadata.get(at);
    const name = stringIn(node, "name") ?? "";
    const routine = routines.get(at) ?? { name, line: numberIn(node, "line"), file: this.fileOf(at) };
    for (const each of blocks.add(at)) routines.set(each, routine);
    return routine;
  }

  private fileOf(scope: string): SourceFile {
    const reference = this.metadata.get(scope).get("file") ?? "";
    const known = this.files.get(reference);
    if (known) return known;
    const node = this.metadata.get(reference);
    const name = stringIn(node, "filename");
    const md5 = node.get("checksumkind") === "CSK_MD5" ? stringIn(node, "checksum") : undefined;
    const directory = stringIn(node, "directory") ?? "";
    const text = stringIn(node, "source");
    const lines = text ? text.split(/\r\n?|\n/) : name && this.readSource?.({ name, directory, md5 });
    const file = { name: name ?? "?", lines: lines || [] };
    this.files.set(reference, file);
    return file;
  }
}

/** `file:line:column`. */
export function positionOf({ line, column }: Location): string {
  return `${line.file.name}:${line.number}${column ? `:${column}` : ""}`;
}

/** The location itself, or the call that leads to it from the function that is inlined `depth` deep. */
export function frameAt(location: Location, depth: number): Location {
  let frame = location;
  while (frame.caller && frame.line.depth > depth) frame = frame.caller;
  return frame;
}
