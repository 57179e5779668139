import { expect, test } from "vitest";
import { load } from "./testing/fixtures.js";

const STORE =
  "SI_SPILL_V32_SAVE $vgpr0, %stack.0, $sgpr32, 0, implicit $exec :: (store (s32) into %stack.0, addrspace 5)";
const RELOAD =
  "$vgpr0 = SI_SPILL_V32_RESTORE %stack.0, $sgpr32, 0, implicit $exec :: (load (s32) from %stack.0, addrspace 5)";
const WAKE = "$exec_lo = S_OR_B32 $exec_lo, $sgpr0, implicit-def $scc";
const LOOP = "S_CBRANCH_SCC1 %bb.1, implicit undef $scc";

test.each([
  ["the last of two", "gfx1200", [STORE, RELOAD, RELOAD], [false, true]],
  ["one before the next store", "gfx1200", [STORE, RELOAD, STORE, RELOAD], [true, true]],
  ["none before a store that misses sleeping threads", "gfx1200", [STORE, RELOAD, STORE, WAKE, RELOAD], [false, true]],
  ["none that the next round repeats", "gfx1200", ["bb.0:", STORE, "bb.1:", RELOAD, LOOP, "bb.2:"], [false]],
  ["none before gfx12", "gfx1100", [STORE, RELOAD], [false]],
])("of the reloads, it marks %s", (_, cpu, lines, marks) => {
  const fields = "stack: [{ id: 0, type: spill-slot, size: 4, alignment: 4 }]";
  const { target, code } = load(cpu, { body: [...lines, "S_ENDPGM 0"].join("\n"), fields });
  target.finish();
  const reloads = code.filter(({ opcode }) => opcode.endsWith("RESTORE"));
  expect(reloads.map(({ memory }) => memory.includes("amdgpu-last-use"))).toEqual(marks);
});
