import type { Instruction } from "@ssara/mir-ir";
import type { Effect } from "./places.js";

/** A variable, or a fragment of one, with its current value. */
export interface Binding {
  /** The debug instruction that gave it the value. */
  readonly description: Instruction;
  /** Bindings with the same form differ in nothing but their values. */
  readonly form: string;
  /** For each lane, the number of its value. */
  readonly values: readonly number[];
  /** Where the last debug instruction said that each lane is. */
  readonly shown: readonly number[];
}

/** Which places hold equal values at one point, and which of those values are variables'. */
export class Holdings {
  /** A place that is not listed holds a value that nothing else does. */
  private readonly values = new Map<number, number>();
  private readonly holders = new Map<number, readonly number[]>();
  private nextValue = 0;
  /** By variable. */
  readonly bindings = new Map<string, readonly Binding[]>();

  /** What holds after every one of these. A binding is shown where the first shows it. */
  static meet(all: readonly Holdings[]): Holdings {
    const met = new Holdings();
    const [first] = all;
    const numbers = new Map<string, number>();
    for (const place of first?.values.keys() ?? []) {
      const values = all.map((each) => each.values.get(place));
      if (values.includes(undefined)) continue;
      const value = numbers.get(`${values}`) ?? met.nextValue++;
      numbers.set(`${values}`, value);
      met.put(place, value);
    }
    for (const [variable, bindings] of first?.bindings ?? []) {
      const kept = bindings.flatMap((binding) => {
        const twins = all.map((each) => each.bindingLike(variable, binding));
        const values = binding.values.map((_, lane) => numbers.get(`${twins.map((twin) => twin?.values[lane])}`) ?? -1);
        return values.includes(-1) ? [] : [{ ...binding, values }];
      });
      if (kept.length > 0) met.bindings.set(variable, kept);
    }
    return met;
  }

  /** How many equalities it knows. A meet can only lower this. */
  get knowledge(): number {
    let count = 2 * this.values.size - this.holders.size;
    for (const bindings of this.bindings.values()) count += bindings.length;
    return count;
  }

  bindingLike(variable: string, { form }: Binding): Binding | undefined {
    return this.bindings.get(variable)?.find((other) => other.form === form);
  }

  holds(place: number, value: number): boolean {
    return this.values.get(place) === value;
  }

  holdersOf(value: number): readonly number[] {
    return this.holders.get(value) ?? [];
  }

  valueIn(place: number): number {
    return this.values.get(place) ?? this.put(place, this.nextValue++);
  }

  /** Returns whether a listed place was overwritten. */
  apply({ written, copied }: Effect): boolean {
    const values = copied.map(([, from]) => this.valueIn(from));
    const isLoss = written.some((place) => this.values.has(place));
    for (const place of written) this.clear(place);
    for (const [at, [to]] of copied.entries()) this.put(to, values[at]);
    return isLoss;
  }

  private put(place: number, value: number): number {
    this.clear(place);
    this.values.set(place, value);
    this.holders.set(value, [...this.holdersOf(value), place]);
    return value;
  }

  private clear(place: number): void {
    const value = this.values.get(place);
    if (value === undefined) return;
    this.values.delete(place);
    const others = this.holdersOf(value).filter((other) => other !== place);
    if (others.length > 0) this.holders.set(value, others);
    else this.holders.delete(value);
  }
}
