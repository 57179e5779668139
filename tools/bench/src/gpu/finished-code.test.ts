import { estimateCycles } from "@ssara/pipeline";
import { describeWithTools } from "@ssara/test-support";
import { expect, test } from "vitest";
import { llc } from "../tools.js";
import { measureAssembly } from "./assembly.js";
import { cyclesOf } from "./cycles.js";
import { hotLoopCycles, innerLoopsOf } from "./hot-loops.js";

/** Its only branch closes the loop, so MIR's probabilities and the depth give the same frequencies. */
const KERNEL = `target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @walk(ptr addrspace(1) %table, i32 %steps) {
entry:
  %thread = call i32 @llvm.amdgcn.workitem.id.x()
  br label %loop
loop:
  %step = phi i32 [ 0, %entry ], [ %later, %loop ]
  %at = phi i32 [ %thread, %entry ], [ %next, %loop ]
  %address = getelementptr i32, ptr addrspace(1) %table, i32 %at
  %found = load i32, ptr addrspace(1) %address
  %next = mul i32 %found, %at
  %later = add i32 %step, 1
  %goesOn = icmp ult i32 %later, %steps
  br i1 %goesOn, label %loop, label %done
done:
  store i32 %next, ptr addrspace(1) %table
  ret void
}`;

describeWithTools(["llc-22", "llvm-mc-22", "llvm-mca-22"], "finished code", () => {
  test.each(["gfx900", "gfx942", "gfx1100"])("has the same estimate as assembly and as MIR on %s", async (cpu) => {
    const assembly = await llc(cpu, [], KERNEL);
    const [asMir] = estimateCycles(await llc(cpu, ["-stop-after=RegUsageInfoCollector"], KERNEL), { target: { cpu } });
    const { cycles, fastMemory, slowMemory } = await cyclesOf(assembly, cpu, measureAssembly(assembly).waves);
    expect(cycles / asMir.cycles.total).toBeCloseTo(1, 2);
    expect(fastMemory).toBeLessThan(cycles);
    expect(slowMemory).toBeGreaterThan(cycles);
  });

  test("has a loop in which llvm-mca waits for the load in each of 8 rounds", async () => {
    expect(await hotLoopCycles(await llc("gfx942", [], KERNEL), "gfx942")).toBeGreaterThan(8 * 80);
  });
});

test("an inner loop has its blocks before and after its header, and none of the loop around it", () => {
  const assembly = `.LBB0_1:                ; =>This Loop Header: Depth=1
\touter
.LBB0_2:                ;   in Loop: Header=BB0_3 Depth=2
\tlatch
.LBB0_3:                ;   Parent Loop BB0_1 Depth=1
                        ; =>  This Inner Loop Header: Depth=2
\theader
; %bb.4:                ; %named
                        ;   in Loop: Header=BB0_3 Depth=2
\tbody
; %bb.5:                ;   in Loop: Header=BB0_1 Depth=1
\touter`;
  expect(innerLoopsOf(assembly)).toEqual([{ depth: 2, instrs: ["\tlatch", "\theader", "\tbody"] }]);
});
