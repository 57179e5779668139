import { NO_ENTRIES, withRoom } from "../support/arrays.js";

/**
 * One row for each virtual operand of a function. An instruction's rows are consecutive, and those that name one
 * register form a chain. The columns are replaced as they grow, so read them afresh after an edit.
 */
export class OperandRows {
  /** The {@link VirtualRegister.id} of the register. */
  registers: Int32Array = NO_ENTRIES;
  /** The number of the lowest lane that the operand names. An `undef` definition ends, and so names, all lanes. */
  lanes: Int32Array = NO_ENTRIES;
  /** How many lanes it names. */
  widths: Int32Array = NO_ENTRIES;
  /** Its {@link OperandFlag} bits `Def` and `Undef`. With neither, it is a read. */
  flags: Int32Array = NO_ENTRIES;
  /** Its position among its instruction's operands. */
  indices: Int32Array = NO_ENTRIES;
  /** The {@link Instruction.id} of its instruction. */
  owners: Int32Array = NO_ENTRIES;
  /** The {@link Block.index} of the block in which it is read or written: for a PHI's input, the predecessor. */
  places: Int32Array = NO_ENTRIES;
  /** The next row in its register's chain, or -1. */
  next: Int32Array = NO_ENTRIES;
  /** By {@link VirtualRegister.id}, the first row of its chain, or -1. */
  heads: Int32Array = NO_ENTRIES;
  /** The row before it in the chain. That of the first is the last. */
  private previous: Int32Array = NO_ENTRIES;
  private count = 0;

  /** @internal Makes room for so many more rows. */
  reserve(count: number): void {
    const length = this.count + count;
    if (length <= this.next.length) return;
    this.registers = withRoom(this.registers, length);
    this.lanes = withRoom(this.lanes, length);
    this.widths = withRoom(this.widths, length);
    this.flags = withRoom(this.flags, length);
    this.indices = withRoom(this.indices, length);
    this.owners = withRoom(this.owners, length);
    this.places = withRoom(this.places, length);
    this.next = withRoom(this.next, length);
    this.previous = withRoom(this.previous, length);
  }

  /** @internal Adds rows that are in no chain, and returns the first. */
  append(count: number): number {
    this.reserve(count);
    this.count += count;
    return this.count - count;
  }

  /** @internal Puts a row at the end of a register's chain. */
  link(row: number, register: number): void {
    const { next, previous, heads } = this;
    const head = heads[register];
    this.registers[row] = register;
    next[row] = -1;
    if (head < 0) heads[register] = previous[row] = row;
    else {
      previous[row] = previous[head];
      next[previous[head]] = previous[head] = row;
    }
  }

  /** @internal */
  unlink(row: number): void {
    const { next, previous, heads } = this;
    const register = this.registers[row];
    previous[next[row] < 0 ? heads[register] : next[row]] = previous[row];
    if (heads[register] === row) heads[register] = next[row];
    else next[previous[row]] = next[row];
  }
}
