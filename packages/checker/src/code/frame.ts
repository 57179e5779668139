import type { MachineFunction } from "@ssara/mir-ir";

const FIXED_OBJECT = /%fixed-stack\.(\d+)/g;

/** Names for a function's frame objects that outlast llc, which numbers them anew each time that it prints. */
export class Frame {
  private readonly positions: Map<number, number>;
  private readonly fixedObjects = new Map<string, string>();

  constructor(private readonly fn: MachineFunction) {
    this.positions = new Map(fn.stack.map(({ id }, position) => [id, position]));
    for (const { id, offset = 0, size = 0 } of fn.fields.list("fixedStack")) {
      this.fixedObjects.set(String(id), `${size} bytes at ${offset}`);
    }
  }

  /** An allocator adds its slots at the end, so the original's objects keep their positions. */
  positionOf(id: number): number {
    return this.positions.get(id) ?? -1;
  }

  nameOf(id: number): string {
    const position = this.positionOf(id);
    return `object ${position} of ${this.fn.stack[position]?.size} bytes`;
  }

  /** The text, with each fixed object named by its place. */
  rename(text: string): string {
    if (this.fixedObjects.size === 0) return text;
    return text.replace(FIXED_OBJECT, (name, id) => this.fixedObjects.get(id) ?? name);
  }
}
