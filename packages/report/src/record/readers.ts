import { type Block, type FunctionContext, type Instruction, Op, type Operand, OperandFlag } from "@ssara/mir-ir";
import type { Snapshot } from "./snapshot.js";

interface Access {
  readonly reads: readonly number[];
  readonly writes: readonly number[];
  /** If it only copies: by unit that it reads, the unit that gets the value. */
  readonly copies: ReadonlyMap<number, number>;
}

/**
 * Finds the instruction of the input that an added one serves. Its place says little of that, since a reload is started
 * long before it is needed. So its registers are followed through the allocated code, and through copies.
 */
export class Readers {
  private readonly accesses = new Map<Instruction, Access>();
  private readonly rowOfLine = new Map<number, number>();

  constructor(
    private readonly context: FunctionContext,
    private readonly snapshot: Snapshot,
  ) {
    for (const [row, line] of snapshot.listing.lines.entries()) if (line > 0) this.rowOfLine.set(line, row);
  }

  /**
   * The row of the nearest instruction that reads the result. One that names the value itself goes before others, since
   * an undefined part of a tuple may lie on any register. A copy counts only if nothing else does.
   */
  of(added: Instruction, block: Block, namesIt: (row: number) => boolean): number | undefined {
    const { flow } = this.snapshot;
    const visits = [{ block, first: added.next, units: new Set(this.resultOf(added)) }];
    const visited = new Set<Block>();
    let other: number | undefined;
    let copy: number | undefined;
    // An array's iterator also visits what is added meanwhile.
    for (const { block: current, first, units } of visits) {
      for (let instr = first; instr && units.size > 0; instr = instr.next) {
        const { reads, writes, copies } = this.accessOf(instr);
        const read = reads.filter((unit) => units.has(unit));
        const row = read.length > 0 ? this.rowOf(instr) : undefined;
        if (row !== undefined && !(flow.isCopy(row) && flow.resultsAt(row).length > 0)) {
          if (namesIt(row)) return row;
          other ??= row;
        }
        copy ??= row;
        for (const unit of writes) units.delete(unit);
        for (const unit of read) if (copies.has(unit)) units.add(copies.get(unit) ?? unit);
      }
      for (const next of units.size > 0 ? current.successors : []) {
        if (!visited.has(next)) visits.push({ block: next, first: next.first, units: new Set(units) });
        visited.add(next);
      }
    }
    return other ?? copy;
  }

  /** Without what it writes by the way, such as a condition code or the rest of a tuple. */
  private resultOf(added: Instruction): readonly number[] {
    const results = added.operands.filter(
      (each) => each.kind === "physical" && each.isDef && !each.has(OperandFlag.Implicit),
    );
    return results.flatMap((operand) => this.unitsOf(operand));
  }

  private unitsOf(operand: Operand): readonly number[] {
    return (operand.kind === "physical" && this.context.target.registerUnits(operand.name)) || [];
  }

  /** A clone has the line of its original. */
  private rowOf(instr: Instruction): number | undefined {
    return this.snapshot.rows.get(instr) ?? this.rowOfLine.get(instr.line);
  }

  private accessOf(instr: Instruction): Access {
    const known = this.accesses.get(instr);
    if (known) return known;
    const { target } = this.context;
    const unitsOf = (operand: Operand): readonly number[] => this.unitsOf(operand);
    const isCode = !instr.isDebug && instr.opcodeId !== Op.Bundle;
    const operands = isCode ? instr.operands.filter((operand) => operand.kind === "physical") : [];
    const copies = new Map<number, number>();
    for (const { source, destination } of (isCode && target.movesOf(instr)) || []) {
      const targets = unitsOf(destination);
      for (const [at, unit] of unitsOf(source).entries()) copies.set(unit, targets[at] ?? unit);
    }
    const access = {
      reads: operands.filter(({ isRead }) => isRead).flatMap(unitsOf),
      writes: [...operands.filter(({ isDef }) => isDef).flatMap(unitsOf), ...target.clobberedUnits(instr)],
      copies,
    };
    this.accesses.set(instr, access);
    return access;
  }
}
