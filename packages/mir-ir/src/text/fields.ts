import { dump, FAILSAFE_SCHEMA, load, YAMLException } from "js-yaml";
import { MirSyntaxError } from "../ir/errors.js";

/** A YAML value. Every scalar is a string, as LLVM gives it a type only when it reads the field. */
export type FieldValue = string | null | readonly FieldValue[] | FieldMap;

/** A YAML mapping. */
export interface FieldMap {
  /** The value under a key. */
  readonly [key: string]: FieldValue | undefined;
}

const YAML_STYLE = { schema: FAILSAFE_SCHEMA, flowLevel: 2, lineWidth: -1, noRefs: true, noCompatMode: true };
/** Most fields are as plain as these, and YAML's reader would be much of a small function's time. */
const ONE_WORD = /^\w+: +(\w[\w.]*)\n$/;
const MAP_OF_WORDS = /^\w+:\n(?: {2}[a-z]\w*: +\w+\n){1,32}$/;
const ENTRY = / (\w+): +(\w+)/g;

/** It has its text, its value or both. Neither ever changes, so copies of a function share their fields. */
interface Field {
  text?: string;
  line: number;
  value?: FieldValue;
}

/**
 * The top-level fields of a function's YAML document. Each is parsed only when asked for, and printed as it was
 * written unless it is set.
 */
export class Fields {
  private readonly entries = new Map<string, Field>();
  /** @internal Keys that are never printed, because the LLVM that is to read the file does not know them. */
  unknownKeys: readonly string[] = [];

  /** The value of a field. */
  get(key: string): FieldValue | undefined {
    const field = this.entries.get(key);
    if (!field) return undefined;
    if (field.value === undefined) {
      const value = parseField(key, field);
      if (field.text?.includes("*") && repeatsNode(value)) this.fail(key, "MIR has no YAML aliases");
      field.value = value;
    }
    return field.value;
  }

  /** A field that is a mapping. Empty if it is absent. */
  map(key: string): FieldMap {
    const value = this.get(key);
    return isMap(value) ? value : {};
  }

  /** A field that is a list of mappings. Empty if it is absent. */
  list(key: string): FieldMap[] {
    const value = this.get(key);
    return Array.isArray(value) ? value.filter(isMap) : [];
  }

  /** Gives a field a value, or with `undefined` removes it. */
  set(key: string, value: FieldValue | undefined): void {
    if (value === undefined) this.entries.delete(key);
    else this.entries.set(key, { line: 0, value });
  }

  /** @internal The field as written, from its key to its last line break. */
  text(key: string): string | undefined {
    const field = this.entries.get(key);
    if (field) field.text ??= dump({ [key]: withoutNulls(field.value ?? null) }, YAML_STYLE);
    return field?.text;
  }

  /** @internal */
  copyFrom(other: Fields): void {
    this.unknownKeys = other.unknownKeys;
    for (const [key, field] of other.entries) this.entries.set(key, field);
  }

  /** @internal */
  setText(key: string, text: string, line: number): void {
    this.entries.set(key, { text, line });
  }

  /** @internal Reports a mistake in a field's value. */
  fail(key: string, reason: string): never {
    const [text, line] = [this.text(key) ?? "", this.entries.get(key)?.line ?? 0];
    throw new MirSyntaxError(`in ${key}: ${reason}`, line, 1, text.slice(0, text.indexOf("\n")));
  }

  /** The keys, in the order in which they are printed. */
  keys(): string[] {
    return [...this.entries.keys()];
  }
}

function isMap(value: FieldValue | undefined): value is FieldMap {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** An alias can make a value cyclic, or exponentially larger than its text. */
function repeatsNode(value: FieldValue): boolean {
  const seen = new Set<FieldValue | undefined>([value]);
  for (const node of seen) {
    for (const child of typeof node === "object" && node ? Object.values(node) : []) {
      if (typeof child !== "object" || !child) continue;
      if (seen.has(child)) return true;
      seen.add(child);
    }
  }
  return false;
}

/** The failsafe schema cannot write an empty value, and LLVM reads a missing key the same way. */
function withoutNulls(value: FieldValue): unknown {
  return JSON.parse(JSON.stringify(value, (_key, inner: unknown) => inner ?? undefined) ?? '""');
}

/** llc writes a block list inside a flow mapping, which only its own reader takes. Columns and lines stay as they are. */
function withFlowLists(text: string): string {
  return text.replace(/(?<=fwdArgRegs:)(?:\s*- \{[^{}]*\})+(?=\s*[,}])/g, (list) =>
    list.replaceAll("- {", ", {").replace(",", "[").concat("]"),
  );
}

function parseField(key: string, { text = "", line }: Field): FieldValue {
  const word = ONE_WORD.exec(text)?.[1];
  if (word) return word;
  if (MAP_OF_WORDS.test(text))
    return Object.fromEntries(Array.from(text.matchAll(ENTRY), ([, name, own]) => [name, own]));
  try {
    return (
      (
        load(key === "callSites" ? withFlowLists(text) : text, { schema: FAILSAFE_SCHEMA, json: true }) as
          | FieldMap
          | undefined
      )?.[key] ?? null
    );
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    const { mark = { line: 0, column: 0 }, reason } = error;
    throw new MirSyntaxError(
      `in ${key}: ${reason}`,
      line + mark.line,
      mark.column + 1,
      text.split("\n")[mark.line] ?? "",
    );
  }
}
