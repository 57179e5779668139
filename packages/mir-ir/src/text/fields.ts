import { dump, FAILSAFE_SCHEMA, load, YAMLException } from "js-yaml";
import { MirSyntaxError } from "../ir/errors.js";

/** A YAML value. Every scalar is a string, as LLVM gives it a type only when it reads the field. */
export type FieldValue = string | null | readonly FieldValue[] | FieldMap;

/** A YAML mapping. */
export interface FieldMap {
  /** The value under a key. */
  readonly [key: string]: FieldValue | undefined;
}

interface Field {
  text: string;
  line: number;
  value?: FieldValue;
}

/**
 * The top-level fields of a function's YAML document. Each is parsed only when asked for, and printed as it was
 * written unless it is set.
 */
export class Fields {
  private readonly entries = new Map<string, Field>();

  /** The value of a field. */
  get(key: string): FieldValue | undefined {
    const field = this.entries.get(key);
    if (!field) return undefined;
    field.value ??= parseField(key, field);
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
    else {
      const options = { schema: FAILSAFE_SCHEMA, flowLevel: 2, lineWidth: -1, noRefs: true, noCompatMode: true };
      this.entries.set(key, { text: dump({ [key]: withoutNulls(value) }, options), line: 0, value });
    }
  }

  /** @internal The field as written, from its key to its last line break. */
  text(key: string): string | undefined {
    return this.entries.get(key)?.text;
  }

  /** @internal */
  setText(key: string, text: string, line: number): void {
    this.entries.set(key, { text, line });
  }

  /** The keys, in the order in which they are printed. */
  keys(): string[] {
    return [...this.entries.keys()];
  }
}

function isMap(value: FieldValue | undefined): value is FieldMap {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** The failsafe schema cannot write an empty value, and LLVM reads a missing key the same way. */
function withoutNulls(value: FieldValue): unknown {
  return JSON.parse(JSON.stringify(value, (_key, inner: unknown) => inner ?? undefined) ?? '""');
}

function parseField(key: string, { text, line }: Field): FieldValue {
  try {
    return (load(text, { schema: FAILSAFE_SCHEMA, json: true }) as FieldMap)[key] ?? null;
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    const { mark, reason } = error;
    throw new MirSyntaxError(
      `in ${key}: ${reason}`,
      line + mark.line,
      mark.column + 1,
      text.split("\n")[mark.line] ?? "",
    );
  }
}
