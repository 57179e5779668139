import { defineTarget, type MachineFunction } from "@ssara/mir-ir";
import { allocateFunction } from "@ssara/pipeline";

const REGISTERS = Array.from({ length: 8 }, (_, at) => `r${at}`);

const machine = defineTarget({
  name: "small",
  banks: { gpr: { registers: REGISTERS, bits: 32 } },
  classes: { word: REGISTERS },
  instructions: {
    READ: { defs: ["word"] },
    WRITE: { uses: ["word"] },
    ADD: { defs: ["word"], uses: ["word", "word"], pure: true },
    MUL: { defs: ["word"], uses: ["word", "word"], pure: true },
    REPEAT: { role: "branch", uses: ["word", "block"] },
    JUMP: { role: "jump", uses: ["block"] },
    RETURN: { role: "return" },
    MOVE: { role: "copy", defs: ["word"], uses: ["word"] },
    STORE: { role: "spill", uses: ["word", "slot"] },
    LOAD: { role: "reload", defs: ["word"], uses: ["slot"] },
  },
});

/** The size of the function below, as a just-in-time compiler might make it. */
export const SMALL_SIZE = 40;
const INPUTS = 4;
const TERMS = 15;

/** A loop that evaluates a polynomial and adds it to a sum. It fits the registers. */
function build(): MachineFunction {
  const b = machine.build("polynomial");
  const inputs = Array.from({ length: INPUTS }, () => b.ops.READ());
  const sum = b.ops.READ();
  const loop = b.enter(b.createBlock());
  let value = sum;
  for (let term = 0; term < TERMS; term++) value = b.ops.ADD(b.ops.MUL(value, inputs[0]), inputs[term % INPUTS]);
  b.copy(sum, b.ops.ADD(sum, value));
  b.ops.REPEAT(sum, loop);
  b.enter(b.createBlock());
  b.ops.WRITE(sum);
  b.ops.RETURN();
  return b.finish().fn;
}

/** The mean milliseconds that allocating the function takes, without building it. */
export function timeSmallFunction(runs: number): number {
  let total = 0;
  for (let run = 0; run < runs; run++) {
    const fn = build();
    const start = performance.now();
    allocateFunction(fn, { target: (each) => machine.targetFor(each) });
    total += performance.now() - start;
  }
  return total / runs;
}
