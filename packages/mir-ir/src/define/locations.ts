import { computeBlockOrder } from "../analysis/block-order.js";
import { assignmentIn } from "../build/tracking.js";
import type { Block } from "../ir/block.js";
import type { MachineFunction } from "../ir/function.js";
import { FunctionError } from "../ir/function-error.js";
import type { Instruction } from "../ir/instruction.js";
import { Op } from "../ir/opcode.js";
import type { VirtualOperand } from "../ir/operand.js";
import { type StackObject, VirtualRegister } from "../ir/register.js";
import { type Content, Contents } from "./contents.js";
import { DescribedParts } from "./described-parts.js";
import { type InstructionTable, kindAt } from "./instruction-table.js";
import type { Decoded, Decoder } from "./read.js";
import { MOST_LANES, type NamedClass, type RegisterTable } from "./register-table.js";
import type { Location } from "./typed.js";

/** A register that the builder tracked, a part of one, or the position of one of the instruction's own `uses`. */
export type LocatedValue = VirtualRegister | VirtualOperand | number;

/** A walk through a block, which has not yet run `next`. */
interface Cursor {
  readonly block: Block;
  readonly contents: Contents;
  /** By variable, the latest of its assignments that the walk has passed. */
  readonly orders: Map<number, number>;
  next: Instruction | undefined;
}

/** What a question is about, lane by lane, and how to name its registers. */
interface Subject {
  readonly lanes: readonly (Content | undefined)[];
  readonly regClass: NamedClass | undefined;
}

const variableOf = (registerId: number, lane: number): number => -1 - registerId * MOST_LANES - lane;

/**
 * Where values are in an allocated function. It follows each value through the copies, spills and reloads of the final
 * code, and gives every register and spill slot that holds it on all paths. Questions are quickest in the order of the
 * code. {@link Machine.locate} gives it.
 */
export class Locations {
  private readonly entries = new Map<Block, Contents>();
  private readonly parts: DescribedParts;
  private readonly trackedIds = new Set<number>();
  private cursor: Cursor | undefined = undefined;

  /** @internal */
  constructor(
    private readonly fn: MachineFunction,
    private readonly registers: RegisterTable,
    private readonly instructions: InstructionTable,
    private readonly decoder: Decoder,
  ) {
    this.parts = new DescribedParts(registers, instructions.moves);
    const { blocks } = computeBlockOrder(fn);
    const exits = new Map<Block, Contents>();
    for (const stale = new Set(blocks); stale.size > 0; ) {
      for (const block of blocks) {
        if (!stale.delete(block)) continue;
        const earlier = this.entries.get(block);
        const known = block.index === 0 ? [] : block.predecessors.flatMap((from) => exits.get(from) ?? []);
        const entry = Contents.meet(earlier ? [earlier, ...known] : known);
        if (earlier && entry.equals(earlier)) continue;
        this.entries.set(block, entry);
        const cursor = this.start(block);
        while (cursor.next) this.advance(cursor);
        exits.set(block, cursor.contents);
        for (const next of block.successors) stale.add(next);
      }
    }
  }

  /**
   * The places that hold a value just before an instruction: registers first, then slots. There are none where the value
   * has been overwritten or is computed again on demand, nor in a prologue or an epilogue.
   *
   * @param instr - The `source` of one of the instructions that {@link Machine.read} gives.
   * @throws {@link FunctionError} if the value is a register that was not tracked, or an input that is no register or slot.
   */
  before(instr: Instruction, value: LocatedValue): Location[] {
    const cursor = this.seek(instr);
    return cursor ? this.placesOf(cursor.contents, this.subjectOf(cursor.contents, instr, value)) : [];
  }

  /** Of the places that {@link before} gives, those that the instruction leaves alone. For a call, they hold the value while the callee runs. */
  across(instr: Instruction, value: LocatedValue): Location[] {
    const written = new Set(this.writtenBy(instr));
    return this.before(instr, value).filter(
      (location) => !this.placesIn(location, 1).some((place) => written.has(place)),
    );
  }

  private subjectOf(contents: Contents, instr: Instruction, value: LocatedValue): Subject {
    if (typeof value === "number") return this.inputOf(contents, instr, value);
    const operand = value instanceof VirtualRegister ? { register: value, subreg: undefined } : value;
    const { register, subreg } = operand;
    const [whole, regClass] = [this.parts.classNamed(register.className), this.parts.classOf(operand)];
    if (!this.trackedIds.has(register.id) || !whole || !regClass)
      throw new FunctionError(this.fn, `${value} was not tracked; give its register to the builder's track`);
    const first = (subreg && this.parts.subreg(whole, subreg)?.lanes.first) || 0;
    const lanes: (Content | undefined)[] = [];
    for (let lane = first; lane < first + regClass.lanes; lane++)
      lanes.push(contents.places.get(variableOf(register.id, lane)));
    return { lanes, regClass };
  }

  private inputOf(contents: Contents, instr: Instruction, position: number): Subject {
    const { registers } = this;
    const [line] = this.decoder.decode(instr);
    const opcode = this.instructions.opcodes.get(line?.opcode);
    const operand = opcode && instr.operands[opcode.defCount + position];
    if (!opcode || line.uses[position] === undefined || (operand?.kind !== "physical" && operand?.kind !== "stack"))
      throw new FunctionError(this.fn, `input ${position} is no register or slot`, instr);
    const location = line.uses[position] as Location;
    const lists = ({ names }: NamedClass): boolean => [...names.values()].includes(location as string);
    const naming = [...registers.classes.values()].filter(lists);
    const regClass =
      registers.classes.get(kindAt(opcode, opcode.defCount + position) ?? "") ?? naming.sort(byWidthThenSize)[0];
    const lanes = this.placesIn(location, 1).map((place) => narrowed(contents.at(place), regClass?.bits));
    return { lanes, regClass };
  }

  private placesOf(contents: Contents, { lanes, regClass }: Subject): Location[] {
    if (lanes.length === 0 || !lanes.every((content) => content !== undefined)) return [];
    const { unitNames } = this.registers;
    const holders = lanes.map((content) => contents.holdersOf(content));
    const starts = holders[0].filter((start) => holders.every((list, at) => list.includes(start + at)));
    return starts.flatMap((place): Location | Location[] => {
      if (place < unitNames.length) return regClass?.names.get(place) ?? (lanes.length === 1 ? unitNames[place] : []);
      return this.decoder.slots.get((place - unitNames.length) / MOST_LANES) ?? [];
    });
  }

  private start(block: Block): Cursor {
    const entry = this.entries.get(block);
    return { block, contents: Contents.meet(entry ? [entry] : []), orders: new Map(), next: block.first };
  }

  private seek(instr: Instruction): Cursor | undefined {
    const { block } = instr;
    if (!(block === undefined || block.parent === this.fn))
      throw new FunctionError(this.fn, "the instruction is not one of its own", instr);
    if (!block) return undefined;
    const isAbove = this.cursor?.block === block && this.cursor.next && !instr.comesBefore(this.cursor.next);
    const cursor = isAbove && this.cursor ? this.cursor : this.start(block);
    while (cursor.next !== instr) this.advance(cursor);
    this.cursor = cursor;
    return cursor;
  }

  private advance(cursor: Cursor): void {
    const instr = cursor.next as Instruction;
    const { contents, orders } = cursor;
    cursor.next = instr.next;
    const assignment = assignmentIn(instr);
    if (assignment) {
      const { location, registerId, lane, order } = assignment;
      const variable = variableOf(registerId, lane);
      this.trackedIds.add(registerId);
      if (order < (orders.get(variable) ?? 0)) return;
      orders.set(variable, order);
      const named =
        location.kind === "physical"
          ? location.name
          : location.kind === "stack"
            ? this.decoder.slots.get(location.id)
            : undefined;
      const [place] = named ? this.placesIn(named, 1) : [];
      const bits = this.parts.classNamed(this.fn.registers[registerId]?.className)?.bits;
      if (place === undefined) contents.places.delete(variable);
      else contents.places.set(variable, narrowed(contents.at(place), bits));
      return;
    }
    const lines = this.decoder.decode(instr);
    const isMove = instr.opcodeId === Op.Copy || this.instructions.moves.byName.has(instr.opcode);
    if (isMove) for (const line of lines) this.move(contents, line);
    else {
      for (const place of this.writtenBy(instr)) contents.places.delete(place);
      const kinds = this.instructions.opcodes.get(instr.opcode)?.kinds ?? [];
      for (const [at, name] of lines[0]?.defs.entries() ?? [])
        for (const place of this.placesIn(name as string, 1))
          contents.define(place, this.registers.classes.get(kinds[at])?.bits ?? Infinity);
    }
  }

  private move(contents: Contents, { opcode, defs, uses }: Decoded): void {
    const { moves } = this.instructions;
    const move = moves.byName.get(opcode);
    if (!move) return;
    const { role, to, from } = move;
    const [written, read] = (role === "spill" ? [[uses[1]], [uses[0]]] : [defs, uses]).map((locations) =>
      (locations as Location[]).flatMap((location) => this.placesIn(location, to.lanes)),
    );
    // Without stated widths, nothing says how much a narrow move keeps.
    const isFollowed = to.bank === from.bank && (to.bits !== undefined || moves.keeps(move, undefined));
    const bits = moves.keeps(move, undefined) ? Infinity : Math.min(to.bits ?? 0, from.bits ?? 0);
    const moved = isFollowed ? read.map((place) => narrowed(contents.at(place), bits)) : [];
    for (const [at, place] of written.entries()) {
      if (moved[at]) contents.places.set(place, moved[at]);
      else contents.places.delete(place);
    }
  }

  private writtenBy(instr: Instruction): number[] {
    const { opcode, operands } = instr;
    const move = this.instructions.moves.byName.get(opcode);
    const slot =
      move?.role === "spill" && operands[1].kind === "stack" ? this.decoder.slots.get(operands[1].id) : undefined;
    return [
      ...(this.instructions.opcodes.get(opcode)?.clobbered ?? []),
      ...operands.flatMap((each) => (each.kind === "physical" && each.isDef ? this.placesIn(each.name, 1) : [])),
      ...(slot && move ? this.placesIn(slot, move.to.lanes) : []),
    ];
  }

  /** A register's units, or the first lanes of a spill slot. Other stack objects can change unseen, so they have none. */
  private placesIn(location: Location, lanes: number): readonly number[] {
    if (typeof location === "string") return this.registers.units.get(location) ?? [];
    const { id, type }: StackObject = location;
    const first = this.registers.unitNames.length + id * MOST_LANES;
    return type === "spill-slot" ? Array.from({ length: lanes }, (_, lane) => first + lane) : [];
  }
}

function narrowed({ value, bits }: Content, most = Infinity): Content {
  return { value, bits: Math.min(bits, most) };
}

function byWidthThenSize(a: NamedClass, b: NamedClass): number {
  return (b.bits ?? 0) - (a.bits ?? 0) || b.names.size - a.names.size;
}
