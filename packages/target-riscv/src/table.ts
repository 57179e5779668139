/** The `;`-separated fields under a key, in a generated table whose rows are ` KEY KEY ... =VALUE`. */
export function fieldsOf(table: string, key: string): string[] | undefined {
  const at = /^[\w.-]+$/.test(key) ? table.indexOf(` ${key} `) : -1;
  return at < 0 ? undefined : table.slice(table.indexOf("=", at) + 1, table.indexOf("\n", at)).split(";");
}

/** The items of a comma-separated list, which may be empty. */
export function listOf(text: string | undefined): string[] {
  return text ? text.split(",") : [];
}

/** The positions of the ones in a hexadecimal word. */
export function numbersOf(word: string): number[] {
  const bits = Number.parseInt(word, 16);
  return Array.from({ length: 32 }, (_, number) => number).filter((number) => (bits >>> number) & 1);
}

/** Computes the answer for each name once. */
export function byName<Value>(compute: (name: string) => Value): (name: string) => Value {
  const answers = new Map<string, { readonly value: Value }>();
  return (name) => {
    let answer = answers.get(name);
    if (!answer) {
      answer = { value: compute(name) };
      answers.set(name, answer);
    }
    return answer.value;
  };
}
