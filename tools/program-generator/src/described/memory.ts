import type { StackObject } from "@ssara/mir-ir";

/** Where a function's stack objects lie. */
export interface Layout {
  offsetOf(slot: StackObject): number;
}

/** The stack, by address. A store destroys all that it overlaps. */
export class Memory {
  /** Relative to where it was before the call of the function. */
  pointer: number;
  private readonly stored = new Map<number, { readonly bytes: number; readonly chunks: readonly number[] }>();

  constructor(
    private readonly layout: Layout,
    /** Where the stack pointer is when the function starts and ends. */
    readonly top: number,
  ) {
    this.pointer = top;
  }

  addressOf(slot: StackObject): number {
    return this.pointer + this.layout.offsetOf(slot);
  }

  store(address: number, bytes: number, chunks: readonly number[]): void {
    this.destroy(address, address + bytes);
    this.stored.set(address, { bytes, chunks });
  }

  load(address: number): readonly number[] | undefined {
    return this.stored.get(address)?.chunks;
  }

  destroy(start: number, end: number): void {
    for (const [address, { bytes }] of this.stored)
      if (address < end && start < address + bytes) this.stored.delete(address);
  }
}
