import { expect, test } from "vitest";
import { launchedWaves, measureAssembly, withUnmarkedSpills } from "./assembly.js";

const ASSEMBLY = `\t.text
kernel:                                 ; @kernel
; %bb.0:
\tbuffer_store_dword v0, off, s[0:3], 0 ; 4-byte Folded Spill
\tscratch_store_b96 off, v[0:2], off
\tglobal_load_dwordx4 v[0:3], v[0:1], off
.LBB0_1:                                ; =>This Loop Header: Depth=1
                                        ;     Child Loop BB0_2 Depth 2
\tscratch_load_dwordx4 v[0:3], off, off ; 16-byte Folded Reload
.LBB0_2:                                ;   Parent Loop BB0_1 Depth=1
                                        ; =>  This Inner Loop Header: Depth=2
\tscratch_load_u8 v0, off, off
; %bb.3:                                ;   in Loop: Header=BB0_1 Depth=1
\t; sched_barrier mask(0x00000000)
\ts_cbranch_scc1 .LBB0_1
; %bb.4:
\ts_endpgm
; Occupancy: 7
    .vgpr_count:     36
`;

test("instructions and scratch dwords are weighted by their own loop's depth", () => {
  expect(measureAssembly(ASSEMBLY)).toEqual({
    vgprs: 36,
    waves: 7,
    instrs: 3 + 8 + 64 + 8 + 1,
    scratch: 1 + 3 + 8 * 4 + 64,
    spills: 1 + 8 * 4,
  });
});

test("scratch traffic beyond the kernel's own counts as spilling", () => {
  const greedy = { vgprs: 8, waves: 1, instrs: 9, scratch: 30, spills: 20 };
  expect(withUnmarkedSpills({ ...greedy, scratch: 25, spills: 0 }, greedy).spills).toBe(15);
  expect(withUnmarkedSpills({ ...greedy, scratch: 4, spills: 2 }, greedy).spills).toBe(2);
});

test("an occupancy that depends on a callee is worked out from llc's formula", () => {
  const formula = "; Occupancy: occupancy(10, 4, 256, 8, 10, max(kernel.numbered_sgpr, 1), max(kernel.num_vgpr, 1))";
  expect(measureAssembly(`${formula}\n    .vgpr_count: 49\n`).waves).toBe(4);
});

test.each([
  ["gfx942", 256, 64, 0, 7],
  ["gfx942", 256, 64, 20_000, 3],
  ["gfx950", 256, 64, 32_768, 5],
  ["gfx942", 1024, 64, 0, 4],
  ["gfx1100", 256, 32, 0, 6],
])(
  "on %s, groups of %d threads in waves of %d with %d bytes of LDS run %d of 7 waves",
  (cpu, size, wave, lds, waves) => {
    const metadata = `.max_flat_workgroup_size: ${size}\n.wavefront_size: ${wave}\n.group_segment_fixed_size: 0\n`;
    expect(launchedWaves(ASSEMBLY + metadata, cpu, lds)).toBe(waves);
  },
);
