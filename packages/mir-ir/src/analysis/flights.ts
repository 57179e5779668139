import type { Block } from "../ir/block.js";
import type { Instruction } from "../ir/instruction.js";
import { isInlineAsm, Op } from "../ir/opcode.js";
import { isRegister, type Operand, type RegisterOperand } from "../ir/operand.js";
import type { Analysis, FunctionContext } from "../pass/context.js";
import type { LaneTable } from "../table/lane-table.js";
import type { LateLoads, LoadEvent } from "../target/late-loads.js";
import { tiedDefOf } from "../target/queries.js";
import type { Target } from "../target/target.js";
import { blockOrder } from "./block-order.js";
import { laneTable } from "./lanes.js";

/** A place where registers stop being in flight. */
export interface Landing {
  /** The instruction. */
  readonly instr: Instruction;
  /**
   * Why. It waits for the load; or it reads the result, so the program takes it to be there; or it copies, stores or
   * overwrites the register, which is a fault.
   */
  readonly cause: "wait" | "read" | "move" | "write";
  /** The instruction that started the load. */
  readonly load: Instruction;
  /** The load's counter. */
  readonly counter: string;
  /** The values of virtual registers that land, as {@link LaneTable.values} numbers them. */
  readonly values: readonly number[];
  /** The physical units that land. */
  readonly units: readonly number[];
}

/** Where the results of a function's {@link LateLoads} are in flight. */
export interface Flights {
  /** The values that are in flight somewhere. PHIs, ties and copies of virtual registers pass that on. */
  readonly values: ReadonlySet<number>;
  /** Block by block, in order. */
  readonly landings: readonly Landing[];
}

interface Flight {
  readonly load: Instruction;
  readonly counter: string;
  readonly isOrdered: boolean;
  /** The fewest accesses of its counter that have started since, on any path. */
  readonly later: number;
}

/** By place: a unit, or a value plus the number of units. */
type InFlight = Map<number, Flight>;

const NO_FLIGHTS: Flights = { values: new Set(), landings: [] };
const NO_PLACE = -1;
const EXCLUSIVE_OR = 0b0110;

/** Follows late loads from their instructions to their waits, in virtual and physical registers alike. */
export const flights: Analysis<Flights> = {
  name: "flights",
  compute: (context) => (context.target.lateLoads ? new Tracker(context, context.target.lateLoads).run() : NO_FLIGHTS),
};

class Tracker {
  private readonly lanes: LaneTable;
  private values = new Set<number>();
  private landings: Landing[] = [];
  private state: InFlight = new Map();

  constructor(
    private readonly context: FunctionContext,
    private readonly loads: LateLoads,
  ) {
    this.lanes = context.get(laneTable);
  }

  run(): Flights {
    const { blocks } = this.context.get(blockOrder);
    const entering = blocks.map((): InFlight => new Map());
    for (let changed = true; changed; ) {
      changed = false;
      this.values = new Set();
      this.landings = [];
      for (const block of blocks) {
        this.state = new Map(entering[block.index]);
        for (let instr = block.firstNonPhi(); instr; instr = instr.next) this.visit(instr);
        for (const next of block.successors) if (merge(entering[next.index], this.along(block, next))) changed = true;
      }
    }
    return { values: this.values, landings: this.landings };
  }

  private along(from: Block, to: Block): InFlight {
    if (this.state.size === 0 || !to.first?.isPhi) return this.state;
    const merged: InFlight = new Map();
    const rest = new Map(this.state);
    for (const { operands } of to.phis()) {
      const results = this.placesOf(operands[0]);
      const input = operands[operands.findIndex((each) => each.kind === "block" && each.block === from) - 1];
      for (const place of results) rest.delete(place);
      this.placesOf(input).forEach((place, lane) => {
        const flight = this.state.get(place);
        if (flight) merged.set(results[lane], flight);
        rest.delete(place);
      });
    }
    this.noteValues(merged.keys());
    return new Map([...rest, ...merged]);
  }

  private visit(instr: Instruction): void {
    if (instr.isDebug || instr.opcodeId === Op.Bundle || instr.opcodeId === Op.ImplicitDef || this.lanes.isAlias(instr))
      return;
    const events = this.loads.eventsOf(instr);
    if (this.state.size > 0) this.access(instr, events);
    const { state } = this;
    for (const event of events) {
      const { counter } = event;
      if (event.kind === "wait") {
        const isDone = ({ isOrdered, later }: Flight): boolean => event.outstanding <= (isOrdered ? later : 0);
        this.land(instr, "wait", (flight) => flight.counter === counter && isDone(flight));
        continue;
      }
      for (const [place, flight] of state)
        if (flight.counter === counter) state.set(place, { ...flight, later: flight.later + 1 });
      for (const place of this.placesOf(event.result))
        state.set(place, { load: instr, counter, isOrdered: event.isOrdered, later: 0 });
    }
    for (const operand of state.size > 0 ? instr.operands : [])
      if (isRegister(operand) && operand.isDef) this.noteValues(this.placesOf(operand).filter((at) => state.has(at)));
  }

  private access(instr: Instruction, events: readonly LoadEvent[]): void {
    const { state } = this;
    const { target } = this.context;
    const passed: InFlight = new Map();
    const waits = events.some(({ kind }) => kind === "wait");
    const moves =
      target.movesOf(instr) !== undefined || target.slotAccessOf(instr) !== undefined || maySwap(target, instr);
    const sources: number[] = [];
    instr.operands.forEach((operand, index) => {
      if (!isRegister(operand) || !operand.isRead) return;
      const heirs = this.placesOf(this.heirOf(instr, index));
      const places = this.placesOf(operand);
      // A physical tuple may cover a register in flight with a lane that it does not need.
      const isNeeded = instr.opcodeId !== Op.Kill && places.every((place) => state.has(place));
      const isRead = !waits && (operand.kind === "virtual" || isNeeded);
      places.forEach((place, lane) => {
        const flight = state.get(place);
        if (!flight) return;
        if (heirs.length > 0) {
          passed.set(heirs[lane], flight);
          sources.push(place);
        } else if (moves) this.land(instr, "move", ({ load }) => load === flight.load);
        else if (isRead) this.land(instr, "read", ({ load }) => load === flight.load);
      });
    });
    for (const place of sources) state.delete(place);
    for (const operand of instr.operands) {
      for (const place of isRegister(operand) && operand.isDef ? this.placesOf(operand) : []) {
        const flight = state.get(place);
        if (!flight || (operand.kind === "physical" && follows(operand, flight, events))) continue;
        this.land(instr, "write", ({ load }) => load === flight.load);
      }
    }
    for (const [place, flight] of passed) state.set(place, flight);
  }

  /** The result that is, or should become, the same register as a use, and so takes over its flight. */
  private heirOf(instr: Instruction, index: number): Operand | undefined {
    const { target } = this.context;
    const { opcodeId, operands } = instr;
    if (isInlineAsm(instr)) return operands[tiedDefOf(target, instr, index)];
    if (opcodeId !== Op.Copy || index !== 1 || operands.every(({ kind }) => kind !== "virtual")) return undefined;
    const [to, from] = operands.map((operand) => this.placesOf(operand));
    return to.length === from.length && this.bankOf(to[0]) === this.bankOf(from[0]) ? operands[0] : undefined;
  }

  private bankOf(place: number): number {
    const { unitCount, banks } = this.context.target;
    return place >= unitCount
      ? this.lanes.banks[place - unitCount]
      : banks.findIndex((bank) => place >= bank.firstUnit && place < bank.firstUnit + bank.unitCount);
  }

  private land(instr: Instruction, cause: Landing["cause"], lands: (flight: Flight) => boolean): void {
    const { unitCount } = this.context.target;
    const byLoad = new Map<Instruction, Landing & { values: number[]; units: number[] }>();
    for (const [place, flight] of this.state) {
      if (!lands(flight)) continue;
      this.state.delete(place);
      const { load, counter } = flight;
      if (load === instr && cause === "wait") continue;
      const landing = byLoad.get(load) ?? { instr, cause, load, counter, values: [], units: [] };
      byLoad.set(load, landing);
      if (place < unitCount) landing.units.push(place);
      else landing.values.push(place - unitCount);
    }
    for (const landing of byLoad.values()) this.landings.push(landing);
  }

  private noteValues(places: Iterable<number>): void {
    const { unitCount } = this.context.target;
    for (const place of places) if (place >= unitCount) this.values.add(place - unitCount);
  }

  private placesOf(operand: Operand | undefined): readonly number[] {
    const { target } = this.context;
    if (operand?.kind === "physical") return target.registerUnits(operand.name) ?? [];
    if (operand?.kind !== "virtual") return [];
    const first = this.lanes.firstOf(operand);
    const values = [...this.lanes.values.subarray(first, first + this.lanes.widthOf(operand))];
    return values.map((value) => (value < 0 ? NO_PLACE : target.unitCount + value));
  }
}

/** Whether a new load into the register is sure to finish after the one in flight. */
function follows(result: RegisterOperand, { counter, isOrdered }: Flight, events: readonly LoadEvent[]): boolean {
  return (
    isOrdered && events.some((event) => event.kind === "issue" && event.result === result && event.counter === counter)
  );
}

/** Whether it is an exclusive or of physical registers into one of its inputs, of which three make a swap. */
function maySwap(target: Target, instr: Instruction): boolean {
  const [result] = target.bitwiseResultsOf?.(instr) ?? [];
  if (result?.table !== EXCLUSIVE_OR) return false;
  const { destination, inputs } = result;
  return inputs.some(
    (input) => input?.kind === "physical" && destination.kind === "physical" && input.nameId === destination.nameId,
  );
}

/** Returns whether `into` changed. */
function merge(into: InFlight, from: InFlight): boolean {
  let changed = false;
  for (const [place, flight] of from) {
    if ((into.get(place)?.later ?? Infinity) <= flight.later) continue;
    into.set(place, flight);
    changed = true;
  }
  return changed;
}
