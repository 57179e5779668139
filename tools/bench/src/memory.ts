import { readdirSync, readFileSync } from "node:fs";

/** What Linux says of a process. One that has ended says nothing. */
function orEmpty<Item>(read: () => Item[]): Item[] {
  try {
    return read();
  } catch {
    return [];
  }
}

function childrenOf(pid: string): string[] {
  const threads = orEmpty(() => readdirSync(`/proc/${pid}/task`));
  const listedBy = (thread: string): string[] =>
    readFileSync(`/proc/${pid}/task/${thread}/children`, "utf8").split(" ");
  return threads.flatMap((thread) => orEmpty(() => listedBy(thread))).filter(Boolean);
}

/** The peak resident memory of each process that a program consists of, as far as sampling has seen it. */
export class Peaks {
  private readonly kibibytes = new Map<string, number>();

  /** @param wrappers How many generations of processes, from `root` on, only start the program. */
  sample(root: number, wrappers: number): void {
    let generation = [String(root)];
    for (let depth = 0; generation.length > 0; depth++, generation = generation.flatMap(childrenOf)) {
      for (const pid of depth < wrappers ? [] : generation) {
        const [status = ""] = orEmpty(() => [readFileSync(`/proc/${pid}/status`, "utf8")]);
        const peak = /^VmHWM:\s+(\d+)/m.exec(status)?.[1];
        if (peak) this.kibibytes.set(pid, Number(peak));
      }
    }
  }

  /** The sum of the peaks in KiB, given the largest, which the system knows exactly. */
  total(largest: number): number {
    const others = [...this.kibibytes.values()].sort((a, b) => b - a).slice(1);
    return others.reduce((sum, peak) => sum + peak, largest);
  }
}
