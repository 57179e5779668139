const NODE = /^\s*(!\d+) = (?:distinct )?(!DI.*)$/gm;

/** The fields of one node of debug metadata, as they are written. */
export type Node = ReadonlyMap<string, string>;

/** The debug metadata in the text of an IR module. A node is read when it is first asked for. */
export class Metadata {
  private readonly texts = new Map<string, string>();
  private readonly nodes = new Map<string, Node>();

  constructor(ir: string) {
    for (const [, id, text] of ir.matchAll(NODE)) this.texts.set(id, text);
  }

  /** Whether the reference leads to a node of this kind, such as `DISubprogram`. */
  isA(kind: string, reference: string): boolean {
    return (this.texts.get(reference) ?? reference).startsWith(`!${kind}(`);
  }

  /** @param reference `!12`, or a node that is written out in place. An unknown one has no fields. */
  get(reference = ""): Node {
    const known = this.nodes.get(reference);
    if (known) return known;
    const node = new Map<string, string>();
    // Each match takes a whole field, so that nothing inside a string, or a node within this one, is taken for one.
    const fields = (this.texts.get(reference) ?? reference).matchAll(/(\w+): ("[^"]*"|!DILocation\(.*|[^,)]*)/g);
    for (const [, key, value] of fields) if (!node.has(key)) node.set(key, value);
    this.nodes.set(reference, node);
    return node;
  }
}

export function numberIn(node: Node, field: string): number {
  return Number(node.get(field)) || 0;
}

/** LLVM writes each byte that is not printable ASCII as a backslash and two hexadecimal digits. */
export function stringIn(node: Node, field: string): string | undefined {
  return node
    .get(field)
    ?.slice(1, -1)
    .replace(/\\\\|(?:\\[\da-f]{2})+/gi, (escapes) => {
      if (escapes === "\\\\") return "\\";
      const bytes = escapes.split("\\").slice(1);
      return new TextDecoder().decode(Uint8Array.from(bytes, (byte) => Number.parseInt(byte, 16)));
    });
}

// Node and browsers both have it, but the language's own library does not declare it.
declare const TextDecoder: new () => { decode(bytes: Uint8Array): string };
