import { FunctionContext, PressureTracker, parseMir } from "@ssara/mir-ir";
import { amdgpuTarget } from "@ssara/target-amdgpu";
import { expect, test } from "vitest";

test("pressure follows a definition that is drawn into an earlier block", () => {
  const [fn] = parseMir(`name: f
body: |
  bb.0:
    S_NOP 0
  bb.1:
    %0:vgpr_32 = V_MOV_B32_e32 1, implicit $exec
  bb.2:
    S_NOP 0
  bb.3:
    S_ENDPGM 0, implicit %0
`).functions;
  const tracker = new PressureTracker(new FunctionContext(fn, amdgpuTarget(fn, { cpu: "gfx942" })));
  tracker.followEdits();
  fn.blocks[0].insert(fn.blocks[1].first);
  tracker.update();
  expect([...tracker.peaks[1]]).toEqual([1, 1, 1, 1]);
  for (const block of fn.blocks) tracker.measure(block);
  expect([...tracker.peaks[1]]).toEqual([1, 1, 1, 1]);
});
