import { checkAllocation } from "@ssara/checker";
import {
  defineTarget,
  type Instruction,
  type Location,
  type MachineFunction,
  MirError,
  printFunction,
} from "@ssara/mir-ir";
import { allocateFunction } from "@ssara/pipeline";
import { assigns, describeError, passesOf, STANDARD } from "../fuzz/trial.js";
import { type AnyMachine, build } from "./build.js";
import { describe } from "./describe.js";
import type { Hardware, RegisterClass } from "./hardware.js";
import { type Code, type CodeLine, IllegalCode, Processor } from "./run-code.js";
import { type Lanes, lowChunks, runSource } from "./run-source.js";
import type { Source } from "./source.js";

type VariablePlace = readonly [variable: number, place: Location];

/** Each takes other paths through the function. */
const RUNS = 2;

/** Shrinking tries many functions for one machine. */
const machines = new WeakMap<Hardware, AnyMachine>();

export function machineFor(hardware: Hardware): AnyMachine {
  const machine = machines.get(hardware) ?? defineTarget(describe(hardware));
  machines.set(hardware, machine);
  return machine;
}

function isSame(found: readonly number[], lanes: Lanes, { chunks }: RegisterClass): boolean {
  return lowChunks(lanes, chunks).every((chunk, at) => chunk === found[at]);
}

/** Tells where the machine says that the variables are before an instruction. Loops ask about the same ones again. */
function variablePlaces(
  { hardware, variables }: Source,
  fn: MachineFunction,
): (instr: Instruction) => readonly VariablePlace[] {
  const locations = machineFor(hardware).locate(fn);
  const known = new Map<Instruction, VariablePlace[]>();
  return (instr) => {
    const places =
      known.get(instr) ??
      variables.flatMap((_, variable) =>
        locations.before(instr, fn.registers[variable]).map((place): VariablePlace => [variable, place]),
      );
    known.set(instr, places);
    return places;
  };
}

/** How allocated code differs from its source when both are run, if it does. `code` may stand in for the function's own. */
export function faultInRunning(source: Source, fn: MachineFunction, code?: Code): string | undefined {
  const machine = machineFor(source.hardware);
  const processor = new Processor(source.hardware, machine.frame(fn));
  const placesBefore = variablePlaces(source, fn);
  try {
    for (let seed = 1; seed <= RUNS; seed++) {
      const states: (readonly Lanes[])[] = [];
      const expected = runSource(source, seed, (state) => states.push([...state]));
      let misplaced: string | undefined;
      const checkLocations = (line: CodeLine): void => {
        const { source: instr } = line as CodeLine & { source: Instruction };
        const state = states.shift();
        if (!state) return;
        for (const [variable, place] of placesBefore(instr)) {
          const regClass = source.variables[variable];
          if (!isSame(processor.readAt(place, regClass), state[variable], regClass))
            misplaced ??= `misplaced\n${fn.registers[variable]} is not in ${JSON.stringify(place)} at ${instr}`;
        }
      };
      const found = processor.run(code ?? machine.read(fn), seed, code ? undefined : checkLocations);
      const at = [...expected, undefined].findIndex((effect, index) => effect !== found[index]);
      if (at >= 0) return `ran wrongly\neffect ${at} of run ${seed}: expected ${expected[at]}, found ${found[at]}`;
      if (misplaced) return misplaced;
    }
    return undefined;
  } catch (error) {
    if (error instanceof IllegalCode) return `illegal: ${error.message}`;
    throw error;
  }
}

/**
 * Allocates a function for a described machine, with the verifier after each pass. Then runs it before and after,
 * and has the checker prove it too.
 *
 * @returns What went wrong, if anything. Every generated function can be allocated, so a refusal is a fault too.
 */
export function faultInDescribed(source: Source, passes: string = STANDARD): string | undefined {
  let stage = "not built";
  try {
    const machine = machineFor(source.hardware);
    const context = build(machine, source);
    stage = "";
    const { fn } = allocateFunction(context, { verify: true, passes: passesOf(passes) });
    const requirePhysical = assigns(passes);
    const fault = requirePhysical ? faultInRunning(source, fn) : undefined;
    const before = build(machine, source);
    const [error] = checkAllocation(before.fn, fn, before.target, { requirePhysical, maxErrors: 1 });
    if (fault) return `${error ? "" : "passed the checker, but "}${fault}`;
    return error && `rejected: ${error.message}`;
  } catch (error) {
    return `${stage && `${stage}: `}${describeError(error)}`;
  }
}

/** The description and the function before and after each pass, for people. */
export function explainDescribed(source: Source, passes: string = STANDARD): string {
  const description = describe(source.hardware);
  const machine = machineFor(source.hardware);
  const pages: string[] = [];
  try {
    const { fn, target } = build(machine, source);
    pages.push(printFunction(fn));
    allocateFunction(fn, {
      target: () => target,
      passes: passesOf(passes),
      onPass: ({ name }) => {
        const text = printFunction(fn);
        if (!pages[pages.length - 1].endsWith(text)) pages.push(`# after ${name}\n${text}`);
      },
    });
  } catch (error) {
    pages.push(`# ${error instanceof MirError ? "refused" : "crashed"}`);
  }
  const { instructions, ...registers } = description;
  const isSaid = (_key: string, value: unknown): unknown =>
    Array.isArray(value) && value.length === 0 ? undefined : value;
  const used = Object.entries(instructions).filter(([name]) =>
    pages.some((page) => new RegExp(`\\b${name}\\b`).test(page)),
  );
  const limits = source.hardware.banks.map(({ limit }) => limit);
  const header = [...Object.entries(registers), ["limits", limits], ...used];
  return [...header.map(([key, value]) => `# ${key}: ${JSON.stringify(value, isSaid)}`), ...pages].join("\n");
}
