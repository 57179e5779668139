import { expect, test } from "vitest";
import { checkText, mir } from "./testing/fixtures.js";

const LINES = {
  load: "$vgpr2 = GLOBAL_LOAD_DWORD $vgpr0_vgpr1, 0, 0, implicit $exec :: (load (s32), addrspace 1)",
  volatile: "$vgpr2 = GLOBAL_LOAD_DWORD $vgpr0_vgpr1, 0, 0, implicit $exec :: (volatile load (s32), addrspace 1)",
  store: "GLOBAL_STORE_DWORD $vgpr0_vgpr1, $vgpr3, 0, 0, implicit $exec :: (store (s32), addrspace 1)",
  read: "$vgpr4 = DS_READ_B32_gfx9 $vgpr3, 0, 0, implicit $exec :: (load (s32), addrspace 3)",
  chase: "$vgpr4 = DS_READ_B32_gfx9 $vgpr2, 0, 0, implicit $exec :: (load (s32), addrspace 3)",
  write: "DS_WRITE_B32_gfx9 $vgpr3, $vgpr2, 0, 0, implicit $exec :: (store (s32), addrspace 3)",
  // It differs from `load` only in its registers.
  twin: "$vgpr4 = GLOBAL_LOAD_DWORD $vgpr6_vgpr7, 0, 0, implicit $exec :: (load (s32), addrspace 1)",
  stray: "$vgpr4 = GLOBAL_LOAD_DWORD $vgpr8_vgpr9, 0, 0, implicit $exec :: (load (s32), addrspace 1)",
  unread: "$vgpr5 = GLOBAL_LOAD_DWORD $vgpr6_vgpr7, 0, 0, implicit $exec :: (load (s32), addrspace 1)",
  unreadStray: "$vgpr5 = GLOBAL_LOAD_DWORD $vgpr8_vgpr9, 0, 0, implicit $exec :: (load (s32), addrspace 1)",
  barrier: "S_BARRIER",
  mfma: "$agpr0_agpr1_agpr2_agpr3 = V_MFMA_F32_4X4X1F32_e64 $vgpr0, $vgpr1, 0, 0, 0, 0, implicit $mode, implicit $exec",
  second:
    "$agpr4_agpr5_agpr6_agpr7 = V_MFMA_F32_4X4X1F32_e64 $vgpr6, $vgpr7, 0, 0, 0, 0, implicit $mode, implicit $exec",
  crossed:
    "$agpr0_agpr1_agpr2_agpr3 = V_MFMA_F32_4X4X1F32_e64 $vgpr6, $vgpr7, 0, 0, 0, 0, implicit $mode, implicit $exec",
  crossedSecond:
    "$agpr4_agpr5_agpr6_agpr7 = V_MFMA_F32_4X4X1F32_e64 $vgpr0, $vgpr1, 0, 0, 0, 0, implicit $mode, implicit $exec",
  mode: "S_SETREG_IMM32_B32 1, 2177, implicit-def $mode, implicit $mode",
  m0: "$m0 = S_MOV_B32 1",
  narrow: "$exec = S_MOV_B64 $sgpr0_sgpr1",
};

function kinds(before, after) {
  const [original, moved] = [before, after].map((names) => {
    const body = names.split(" ").map((_, at) => `@${at}`);
    const text = mir([...body, "use $v2, $v4, $agpr0"].join("\n"));
    return text.replace(/@(\d)/g, (_, at) => LINES[names.split(" ")[at]]);
  });
  return [...new Set(checkText(original, moved, "gfx942").map(({ kind }) => kind))];
}

test.each([
  ["load read", "read load"],
  ["mfma load barrier read", "load barrier read mfma"],
  ["load read store mfma write", "mfma read load store write"],
])("effects of different chains may pass each other: %s", (before, after) => {
  expect(kinds(before, after)).toEqual([]);
});

test.each([
  ["load store", "store load"],
  ["read write", "write read"],
  ["read store", "store read"],
  ["barrier read", "read barrier"],
  ["barrier load", "load barrier"],
  ["volatile read", "read volatile"],
  ["volatile read", "read load"],
  ["read volatile", "load read"],
  ["load m0 read", "read m0 load"],
  ["narrow mfma", "mfma narrow"],
])("others may not: %s into %s", (before, after) => {
  expect(kinds(before, after)).toContain("structure");
});

test("an effect that passes another must still read the right values", () => {
  expect(kinds("load chase", "chase load")).toEqual(["value"]);
  expect(kinds("chase load", "load chase")).toEqual(["value"]);
});

test("loads that look alike may change places, but not addresses, and not across a store", () => {
  expect(kinds("load twin", "twin load")).toEqual([]);
  expect(kinds("load unread", "unread load")).toEqual([]);
  expect(kinds("load twin", "stray load")).toEqual(["value"]);
  expect(kinds("load unread", "unreadStray load")).toEqual(["value"]);
  expect(kinds("load store twin", "twin store load")).toEqual(["value"]);
  expect(kinds("load barrier twin", "twin barrier load")).toEqual(["value"]);
  expect(kinds("load m0 twin", "twin m0 load")).toEqual(["value"]);
});

test("matrix instructions may change places, but not results, and not across a change of MODE or EXEC", () => {
  expect(kinds("mfma store second", "second mfma store")).toEqual([]);
  expect(kinds("mfma second", "crossed crossedSecond")).toEqual(["value"]);
  expect(kinds("mfma mode second", "second mode mfma")).toEqual(["value"]);
  expect(kinds("mfma narrow second", "second narrow mfma")).toEqual(["value"]);
});
