import { describeWithLlvm } from "@ssara/test-support";
import { expect, test } from "vitest";
import { GENERATIONS } from "./testing/fixtures.js";
import { sweep } from "./testing/sweep.js";

const HSA = "amdgcn-amd-amdhsa";
/** Functions for each machine. Setting it also adds the machines of the long sweep. */
const LONG_COUNT = Number(process.env.SSARA_SWEEP ?? 0);
const QUICK_COUNT = 12;

const quick = [...GENERATIONS.map((machine) => [HSA, ...machine]), ["amdgcn--amdpal", "gfx900", ""]];
const OTHER_PROCESSORS = "generic tahiti hawaii tonga carrizo gfx906 gfx1010 gfx1102 gfx1151 gfx1250".split(" ");
const long = [
  ...GENERATIONS.map((machine) => ["amdgcn--amdpal", ...machine]),
  ...OTHER_PROCESSORS.flatMap((cpu) => [HSA, "amdgcn"].map((triple) => [triple, cpu, ""])),
  ["amdgcn-mesa-mesa3d", "gfx900", ""],
  [HSA, "gfx900", "-xnack"],
  [HSA, "gfx900", "+enable-flat-scratch"],
  [HSA, "gfx1030", "+cumode"],
  [HSA, "gfx1100", "+cumode,+wavefrontsize64"],
];

describeWithLlvm("budgets, reserved registers and occupancy agree with llc", () => {
  const machines = LONG_COUNT ? [...quick.slice(0, -1), ...long] : quick;
  test.each(machines.map((machine, seed) => [...machine, seed]))("%s %s %s", (triple, cpu, features, seed) => {
    const { budgets, occupancies, differences } = sweep(triple, cpu, features, LONG_COUNT || QUICK_COUNT, seed);
    if (LONG_COUNT) console.log(`${budgets} budgets, ${occupancies} occupancies, ${differences.length} differences`);
    expect(differences).toEqual([]);
    expect(occupancies).toBeGreaterThan(0);
  });
});
