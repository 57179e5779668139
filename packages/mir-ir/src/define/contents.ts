/** What a place holds. */
export interface Content {
  /** Places with the same number hold the same value. */
  readonly value: number;
  /** How many of the value's low bits it holds. For a variable, how many make it up. */
  readonly bits: number;
}

/**
 * Which places hold equal values at one point. A place is a number: from 0 up for registers and slots, and below 0 for
 * variables. One that is not listed holds a value that no other does.
 */
export class Contents {
  readonly places = new Map<number, Content>();
  private nextValue = 0;

  /** What is true after every one of these. It leaves out what is of no use: lone places, and variables that are nowhere. */
  static meet([first, ...others]: readonly Contents[]): Contents {
    const groups = new Map<string, [number, number][]>();
    for (const [place, own] of first?.places ?? []) {
      const all = [own, ...others.map((other) => other.places.get(place))];
      if (!all.every((each) => each !== undefined)) continue;
      const bits = all.reduce((known, each) => (place < 0 ? Math.max : Math.min)(known, each.bits), own.bits);
      const key = all.map(({ value }) => value).join();
      if (!groups.get(key)?.push([place, bits])) groups.set(key, [[place, bits]]);
    }
    const met = new Contents();
    for (const group of groups.values()) {
      if (group.every(([place]) => place < 0) || (group.length === 1 && group[0][1] === Infinity)) continue;
      const value = met.nextValue++;
      for (const [place, bits] of group) met.places.set(place, { value, bits });
    }
    return met;
  }

  /** For the result of a meet that included `earlier`: whether it knows all that that did. */
  equals(earlier: Contents): boolean {
    const hasSameBits = ([place, { bits }]: [number, Content]): boolean => earlier.places.get(place)?.bits === bits;
    return (
      this.nextValue === earlier.nextValue &&
      this.places.size === earlier.places.size &&
      [...this.places].every(hasSameBits)
    );
  }

  at(place: number): Content {
    return this.places.get(place) ?? this.define(place, Infinity);
  }

  /** The place gets a new value. */
  define(place: number, bits: number): Content {
    const content = { value: this.nextValue++, bits };
    this.places.set(place, content);
    return content;
  }

  /** The registers and slots that hold at least as much. */
  holdersOf({ value, bits }: Content): number[] {
    const holders: number[] = [];
    for (const [place, held] of this.places)
      if (place >= 0 && held.value === value && held.bits >= bits) holders.push(place);
    return holders.sort((a, b) => a - b);
  }
}
