import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** Faults with one cause mostly differ only in their numbers and registers. */
export function kindOf(fault: string): string {
  const [first, second = ""] = fault.split("\n");
  const text = fault.startsWith("crashed") || first.endsWith(":") ? `${first} ${second}` : first;
  return text.replace(/[%$][\w.]+|\b[A-Z]+_\w+|\d+/g, "_").slice(0, 200);
}

/** Counts faults by kind, and saves the first of each. */
export class Findings {
  private readonly counts = new Map<string, number>();

  constructor(private readonly directory: string) {}

  /** Returns whether the fault is the first of its kind. */
  note(fault: string): boolean {
    const count = this.counts.get(kindOf(fault)) ?? 0;
    this.counts.set(kindOf(fault), count + 1);
    return count === 0;
  }

  save(name: string, text: string, explanation: string): void {
    mkdirSync(this.directory, { recursive: true });
    const path = join(this.directory, `${name}.mir`);
    writeFileSync(path, text);
    writeFileSync(join(this.directory, `${name}.txt`), `${explanation}\n`);
    console.log(`\n${path}\n${explanation}`);
  }

  /** Prints the totals, and returns the exit status. */
  summarize(tried: string, seconds: number): number {
    let total = 0;
    for (const [kind, count] of this.counts) {
      console.log(`${count}\t${kind}`);
      total += count;
    }
    console.log(`${tried} in ${seconds.toFixed(0)} s: ${total} failed`);
    return total === 0 ? 0 : 1;
  }
}
