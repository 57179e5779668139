/** A block under construction. */
export interface Label {
  readonly number: number;
  readonly lines: string[];
  liveIns?: string;
  /** A conditional branch, with `@` for its destination. */
  branch?: { readonly text: string; readonly to: Label };
  /** Where control goes otherwise. */
  next?: Label;
  /** Whether it reaches `next` by a jump even where it could fall through. */
  jumps?: boolean;
}

/** The blocks of one function, as text. */
export class Listing {
  current: Label;
  private readonly started: Label[];
  private labels = 0;

  constructor() {
    this.current = this.label();
    this.started = [this.current];
  }

  label(): Label {
    return { number: this.labels++, lines: [] };
  }

  /** Ends the current block with an edge to `to`, and goes on in `then`. */
  jump(to: Label, then: Label = to): void {
    this.current.next = to;
    this.current = then;
    this.started.push(then);
  }

  /** Ends the current block with a conditional branch. Control otherwise goes to `otherwise`. */
  branch(text: string, to: Label, otherwise: Label = this.label(), then: Label = otherwise): void {
    this.current.branch = { text, to };
    this.current.jumps = true;
    this.jump(otherwise, then);
  }

  /** The body in MIR. Blocks for which `isMoved` holds are laid out last. */
  print(isMoved: (label: Label) => boolean): string {
    const [entry, ...rest] = this.started;
    const layout = [entry, ...rest.filter((label) => !isMoved(label)), ...rest.filter(isMoved)];
    const blocks = layout.map(({ number, lines, liveIns, branch, next, jumps }, at) => {
      const successors = [...new Set([branch?.to, next])].flatMap((label) => (label ? [` %bb.${label.number}`] : []));
      const head = [`successors:${successors.join(",")}`, ...(liveIns ? [`liveins: ${liveIns}`] : [])];
      const tail = branch ? [branch.text.replace("@", `%bb.${branch.to.number}`)] : [];
      if (next && (jumps || layout[at + 1] !== next)) tail.push(`S_BRANCH %bb.${next.number}`);
      return `  bb.${number}:\n    ${head.concat(lines, tail).join("\n    ")}\n`;
    });
    return blocks.join("\n");
  }
}
