import type { OutlineRow } from "../listing.js";
import type { Line } from "./debug-info.js";

/** Of a longer stretch without code, only the lines next to its ends are shown. */
const LONGEST_GAP = 30;
const GAP_CONTEXT = 3;
const LONGEST_TEXT = 400;

export interface Outline {
  readonly rows: OutlineRow[];
  readonly rowOf: ReadonlyMap<Line, number>;
}

export function textOf({ file, number }: Pick<Line, "file" | "number">): string | undefined {
  const text = file.lines[number - 1];
  return text && text.length > LONGEST_TEXT ? `${text.slice(0, LONGEST_TEXT)}…` : text;
}

/** Lays out a function's source: its own lines in full, and under each call the inlined lines that left code. */
export function outlineOf(used: Iterable<Line>): Outline {
  const children = new Map<Line | undefined, Line[]>();
  const lines = new Set(used);
  // A set's iterator also visits what is added meanwhile.
  for (const line of lines) {
    if (line.caller) lines.add(line.caller);
    const siblings = children.get(line.caller) ?? [];
    children.set(line.caller, siblings);
    siblings.push(line);
  }
  const rows: OutlineRow[] = [];
  const rowOf = new Map<Line, number>();
  const waiting = withLinesBetween(inOrder(children.get(undefined))).reverse();
  for (let line = waiting.pop(); line; line = waiting.pop()) {
    rowOf.set(line, rows.length);
    rows.push({
      file: line.file.name,
      line: line.number,
      text: textOf(line) ?? "",
      depth: line.depth,
      routine: line.routine.name,
      parent: line.caller ? (rowOf.get(line.caller) ?? -1) : -1,
    });
    for (const child of inOrder(children.get(line)).reverse()) waiting.push(child);
  }
  return { rows, rowOf };
}

/** Keeps each function's lines together. */
function inOrder(lines: readonly Line[] = []): Line[] {
  const partOf = ({ routine, file }: Line): string => `${routine.name} ${file.name}`;
  const ranks = new Map([...new Set(lines.map(partOf))].map((part, rank) => [part, rank]));
  const rankOf = (line: Line): number => ranks.get(partOf(line)) ?? 0;
  return lines.toSorted((a, b) => rankOf(a) - rankOf(b) || a.number - b.number);
}

function withLinesBetween(lines: readonly Line[]): Line[] {
  return lines.flatMap((line, at) => {
    const { file, routine } = line;
    const previous = lines[at - 1];
    const opening = routine.file.name === file.name && routine.line > 0 ? routine.line : line.number;
    const from = previous?.file.name === file.name && previous.number > 0 ? previous.number + 1 : opening;
    const to = Math.min(line.number, file.lines.length + 1);
    const stretch = (start: number, end: number): Line[] =>
      Array.from({ length: Math.max(0, end - start) }, (_, offset) => ({ ...line, number: start + offset }));
    return to - from > LONGEST_GAP
      ? [...stretch(from, from + GAP_CONTEXT), ...stretch(to - GAP_CONTEXT, to), line]
      : [...stretch(from, to), line];
  });
}
