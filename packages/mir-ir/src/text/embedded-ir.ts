/** What the embedded LLVM IR says of one function. */
export interface IrFunction {
  /** The calling convention as written, such as `amdgpu_kernel`, or `ccc`. */
  readonly callingConvention: string;
  /** The function attributes. One without a value maps to the empty string. */
  readonly attributes: ReadonlyMap<string, string>;
  /** The text between the parentheses. */
  readonly parameters: string;
}

export function readTriple(ir: string): string | undefined {
  return /^\s*target\s+triple\s*=\s*"([^"]*)"/m.exec(ir)?.[1] || undefined;
}

export function readIrFunction(ir: string, name: string): IrFunction | undefined {
  for (const match of ir.matchAll(/^ *(?:define|declare) ([^@\n]*)@("[^"]*"|[\w$.-]+)\(/gm)) {
    if (match[2].replaceAll('"', "") !== name) continue;
    const start = match.index + match[0].length;
    let end = start;
    for (let depth = 1; depth > 0 && end < ir.length; end++) depth += ir[end] === "(" ? 1 : ir[end] === ")" ? -1 : 0;
    const tail = ir.slice(end, ir.indexOf("\n", end));
    const text = tail.replace(/#\d+/g, (id) => new RegExp(`attributes ${id} *= *\\{([^}]*)\\}`).exec(ir)?.[1] ?? "");
    const attributes = new Map<string, string>();
    for (const [, key, value, word] of text.matchAll(/"([^"]*)"(?:\s*=\s*"([^"]*)")?|([a-z_]+)/g)) {
      attributes.set(key ?? word, value ?? "");
    }
    const callingConvention = /\b(amdgpu_\w+|spir_kernel|\w*cc|cc ?\d+)\b/.exec(match[1])?.[1] ?? "ccc";
    return { callingConvention, attributes, parameters: ir.slice(start, end - 1) };
  }
  return undefined;
}
