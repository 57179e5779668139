import { checkAllocation } from "@ssara/checker";
import { defineTarget, MirError, printFunction } from "@ssara/mir-ir";
import { allocateFunction } from "@ssara/pipeline";
import { assigns, describeError, passesOf, STANDARD } from "../fuzz/trial.js";
import { type AnyMachine, build } from "./build.js";
import { describe } from "./describe.js";
import type { Hardware } from "./hardware.js";
import { type Code, IllegalCode, Processor } from "./run-code.js";
import { runSource } from "./run-source.js";
import type { Source } from "./source.js";

/** Each takes other paths through the function. */
const RUNS = 2;

/** Shrinking tries many functions for one machine. */
const machines = new WeakMap<Hardware, AnyMachine>();

export function machineFor(hardware: Hardware): AnyMachine {
  const machine = machines.get(hardware) ?? defineTarget(describe(hardware));
  machines.set(hardware, machine);
  return machine;
}

/** How allocated code differs from its source when both are run, if it does. */
export function faultInRunning(source: Source, code: Code): string | undefined {
  const processor = new Processor(source.hardware);
  try {
    for (let seed = 1; seed <= RUNS; seed++) {
      const [expected, found] = [runSource(source, seed), processor.run(code, seed)];
      const at = [...expected, undefined].findIndex((effect, index) => effect !== found[index]);
      if (at >= 0) return `ran wrongly\neffect ${at} of run ${seed}: expected ${expected[at]}, found ${found[at]}`;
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
    const { fn, target } = build(machine, source);
    stage = "";
    allocateFunction(fn, { target: () => target, verify: true, passes: passesOf(passes) });
    const requirePhysical = assigns(passes);
    const fault = requirePhysical ? faultInRunning(source, machine.read(fn)) : undefined;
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
