/**
 * Finds a key in a generated table, without decoding the rest of it.
 *
 * Entries are sorted by key, and separated by spaces and line breaks. Each is a digit in base 36 that tells how many
 * characters its key shares with the one before it on the line, the rest of the key, `=` and the value.
 */
export function lookUp(table: string, key: string): string | undefined {
  let low = 0;
  for (let high = table.length; high - low > 1; ) {
    const middle = (low + high) >>> 1;
    const start = table.lastIndexOf("\n", middle) + 1;
    if (table.slice(start + 1, table.indexOf("=", start)) > key) high = Math.min(start, middle);
    else {
      const end = table.indexOf("\n", start);
      low = end < 0 ? table.length - 1 : Math.max(end - 1, middle);
    }
  }
  const start = table.lastIndexOf("\n", low) + 1;
  const end = table.indexOf("\n", start);
  let current = "";
  for (const entry of table.slice(start, end < 0 ? undefined : end).split(" ")) {
    const equals = entry.indexOf("=");
    current = current.slice(0, Number.parseInt(entry[0], 36)) + entry.slice(1, equals);
    if (current >= key) return current === key ? entry.slice(equals + 1) : undefined;
  }
  return undefined;
}

/** The `;`-separated fields of an entry. Empty if there is no such entry. */
export function fieldsOf(table: string, key: string): string[] {
  return lookUp(table, key)?.split(";") ?? [];
}

/** The items of a comma-separated list, which may be empty. */
export function listOf(text: string | undefined): string[] {
  return text ? text.split(",") : [];
}

/** The numbers from `first` to `last`, `step` apart. */
export type Run = readonly [first: number, last: number, step: number];

export function runsOf(text: string | undefined): Run[] {
  return listOf(text).map((run) => {
    const [first, last, step] = run.split(":");
    return [Number(first), Number(last), Number(step)];
  });
}

export function runsInclude(runs: readonly Run[], value: number): boolean {
  for (const run of runs) if (value >= run[0] && value <= run[1] && (value - run[0]) % run[2] === 0) return true;
  return false;
}

/** Whether each number of `inner`, plus `shift`, is in `outer`. */
export function runsCover(outer: readonly Run[], inner: readonly Run[], shift: number): boolean {
  return inner.every(([first, last, step]) => {
    if (outer.length === 1 && step % outer[0][2] === 0) {
      return runsInclude(outer, first + shift) && runsInclude(outer, last + shift);
    }
    for (let value = first; value <= last; value += step) if (!runsInclude(outer, value + shift)) return false;
    return true;
  });
}

/** A function that computes its result once for each key, `undefined` included. */
export function memoized<Key, Value>(compute: (key: Key) => Value): (key: Key) => Value {
  const known = new Map<Key, Value>();
  return (key) => {
    const found = known.get(key);
    if (found !== undefined || known.has(key)) return found as Value;
    const value = compute(key);
    known.set(key, value);
    return value;
  };
}
