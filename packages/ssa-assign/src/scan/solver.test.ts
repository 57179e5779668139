import { demandModel, FunctionContext, parseMir } from "@ssara/mir-ir";
import { amdgpuTarget } from "@ssara/target-amdgpu";
import { amdgpuKernel } from "@ssara/test-support";
import { expect, test } from "vitest";
import { Job } from "../job.js";
import { computeLifetimes } from "../plan/lifetimes.js";
import { Timeline } from "../plan/timeline.js";
import { def, lines, pair, use } from "../testing/assigned.js";
import { UnitPool } from "../units.js";
import { RegisterFile } from "./register-file.js";
import { Solver } from "./solver.js";

/**
 * Solves the first instruction of `code` that makes a step. `held` names the value in each VGPR, or has "" for a free
 * one. `planned` gives values registers in the plan, and `soonTaken` lists those that it gives to others next.
 */
function solved(held, code, { planned = {}, soonTaken = [], pinned = [] } = {}) {
  const names = held.filter(Boolean);
  const [fn] = parseMir(amdgpuKernel(lines("bb.0:", ...names.map((name) => def(name)), ...code), "gfx90a")).functions;
  const context = new FunctionContext(fn, amdgpuTarget(fn));
  const { target } = context;
  const model = context.get(demandModel);
  const bank = target.banks[1];
  const unitOf = (register) => bank.firstUnit + register;
  const valueNamed = (name) => model.lanes.baseOf(fn.registers.find((register) => `%${register.name}` === name));
  const step = model.firstStepOf(fn.blocks[0]) + names.length;
  const pool = new UnitPool(target, bank, [...held.keys()].map(unitOf));
  const job = new Job(context, [new UnitPool(target, target.banks[0], []), pool]);

  const timeline = new Timeline(pool, 2 * model.steps.count);
  for (const register of soonTaken) timeline.markAt(unitOf(register), 2 * step + 2);
  const units = new Int32Array(model.lanes.count).fill(-1);
  for (const [name, register] of Object.entries(planned)) units[valueNamed(name)] = unitOf(register);
  const lifetimes = computeLifetimes(job);
  const plan = { units, lifetimes, timelines: [timeline, timeline], registers: [0, held.length] };
  const file = new RegisterFile(job, plan);
  file.reach(step);
  for (const [register, name] of held.entries()) if (name) file.put(unitOf(register), valueNamed(name));

  const starts = new Int32Array(model.steps.uses[step + 1]);
  const pins = pinned.map((register) => [unitOf(register), valueNamed(held[register])]);
  const solution = new Solver(job, pool, file, starts).solve(step, pins);
  const moves = solution?.copies.filter(([unit, value]) => file.holders[unit] !== value);
  return (
    solution && {
      starts: [...starts.subarray(model.steps.uses[step])].map((unit) => unit - bank.firstUnit),
      moves: moves.map(([unit, value]) => `v${unit - bank.firstUnit} = ${model.lanes.nameOf(value)}`),
    }
  );
}

const ALIGNED = "vreg_64_align2";

test("a tuple is built around the part that is already in place", () => {
  const code = [pair("%t", "%a", "%b", ALIGNED), use("%t")];
  expect(solved(["%b", "", "%a", ""], code)).toEqual({ starts: [2], moves: ["v3 = %b"] });
});

test("of two values in a result's way, the one that is not in its planned register moves", () => {
  const code = [def("%t", ALIGNED), use("%t", "%a", "%b")];
  expect(solved(["%a", "", "%b", ""], code, { planned: { "%a": 0 } })).toEqual({ starts: [2], moves: ["v1 = %b"] });
  expect(solved(["%a", "", "%b", ""], code, { planned: { "%b": 2 } })).toEqual({ starts: [0], moves: ["v3 = %a"] });
});

test("a result without a plan avoids the register that the plan needs next", () => {
  const code = [def("%r"), "S_NOP 0", use("%r")];
  expect(solved(["", ""], code).starts).toEqual([0]);
  expect(solved(["", ""], code, { soonTaken: [0] }).starts).toEqual([1]);
});

test("a pinned value stays, and where that leaves no room there is no solution", () => {
  const code = [def("%t", ALIGNED), use("%t", "%a", "%b")];
  expect(solved(["%a", "", "%b", ""], code, { pinned: [0] }).starts).toEqual([2]);
  expect(solved(["%a", "", "%b", ""], code, { pinned: [0, 2] })).toBeUndefined();
});
