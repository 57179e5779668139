import { describe, expect, it } from "vitest";
import { recomputation } from "./recomputation.js";
import { kernel, load } from "./testing/load.js";

function recomputable(body: string) {
  const context = load(kernel(body));
  const answers = context.get(recomputation);
  return context.fn.registers.filter((register) => answers.definitionOf(register)).map(({ name }) => name);
}

describe("recomputation", () => {
  it("takes pure instructions with one result, copies and constant loads", () => {
    const body = `bb.0:
      liveins: $vgpr0, $sgpr4_sgpr5
      %id:vgpr_32 = COPY $vgpr0
      %arguments:sgpr_64 = COPY $sgpr4_sgpr5
      %argument:sreg_32_xm0_xexec = S_LOAD_DWORD_IMM %arguments, 0, 0 :: (invariant load (s32), addrspace 4)
      %variable:sreg_32_xm0_xexec = S_LOAD_DWORD_IMM %arguments, 4, 0 :: (load (s32), addrspace 1)
      %spread:vgpr_32 = COPY %argument
      %sum:vgpr_32 = V_ADD_U32_e32 %variable, %id, VALU
      %tied:vgpr_32 = nofpexcept V_MAC_F32_e32 %id, %id, %sum, implicit $mode, VALU
      %less:sreg_64 = V_CMP_LT_U32_e64 %id, %sum, VALU
      %low:vgpr_32, %carry:sreg_64 = V_ADD_CO_U32_e64 %id, %id, 0, VALU
      %saved:sreg_64 = S_MOV_B64 $exec
      S_ENDPGM 0`;
    expect(recomputable(body)).toEqual(["argument", "spread", "sum"]);
  });

  it("leaves out what reads MODE only if the function changes it", () => {
    const body = (between: string) => `bb.0:
      %x:vgpr_32 = nofpexcept V_CVT_F32_I32_e32 1, implicit $mode, VALU
      ${between}
      S_ENDPGM 0`;
    expect(recomputable(body("S_NOP 0"))).toEqual(["x"]);
    expect(recomputable(body("S_SETREG_IMM32_B32 3, 2305, implicit-def $mode, implicit $mode"))).toEqual([]);
  });

  it("minds SCC, as an input, as an output and where the clone goes", () => {
    const context = load(
      kernel(`bb.0:
      %a:sreg_32 = S_AND_B32 3, 5, implicit-def dead $scc
      %low:sreg_32 = S_ADD_U32 %a, 1, implicit-def $scc
      %high:sreg_32 = S_ADDC_U32 %a, 0, implicit-def dead $scc, implicit $scc
      S_ENDPGM 0`),
    );
    const answers = context.get(recomputation);
    const [block] = context.fn.blocks;
    const instrs = block.instructions();
    expect(context.fn.registers.map((register) => answers.definitionOf(register))).toEqual([
      instrs[0],
      undefined,
      undefined,
    ]);
    expect(instrs.map((position) => answers.canPlace(instrs[0], block, position))).toEqual([true, true, false, true]);
  });

  it("leaves out a scalar input that a divergent loop keeps changing", () => {
    const body = (latch: string) => `bb.0:
      %zero:sreg_32 = S_MOV_B32 0
      bb.1:
      successors: %bb.1, %bb.2
      %i:sreg_32 = PHI %zero, %bb.0, %next, %bb.1
      %next:sreg_32 = S_ADD_I32 %i, 1, implicit-def dead $scc
      %seen:vgpr_32 = V_MOV_B32_e32 %i, VALU
      %fixed:vgpr_32 = V_MOV_B32_e32 %zero, VALU
      %done:sreg_64 = V_CMP_LT_U32_e64 9, %seen, VALU
      ${latch}
      bb.2:
      S_ENDPGM 0`;
    const divergent = "$exec = S_ANDN2_B64_term $exec, %done, implicit-def $scc\nS_CBRANCH_EXECNZ %bb.1, VALU";
    const uniform = "S_CMP_LT_U32 %next, 9, implicit-def $scc\nS_CBRANCH_SCC1 %bb.1, implicit $scc";
    expect(recomputable(body(divergent))).toEqual(["zero", "next", "fixed"]);
    expect(recomputable(body(uniform))).toEqual(["zero", "next", "seen", "fixed"]);
  });

  it("leaves vector code alone where some runs on the whole wave", () => {
    const body = `bb.0:
      %s:sreg_32 = S_MOV_B32 1
      %saved:sreg_64 = ENTER_STRICT_WWM -1, implicit-def $exec, implicit-def $scc, VALU
      %v:vgpr_32 = V_MOV_B32_e32 0, VALU
      $exec = EXIT_STRICT_WWM %saved
      S_ENDPGM 0`;
    expect(recomputable(body)).toEqual(["s"]);
  });
});
