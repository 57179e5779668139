import { cycleEstimate, FunctionContext, occupancyChoice, parseMir } from "@ssara/mir-ir/internal";
import { amdgpuTarget } from "@ssara/target-amdgpu";
import { expect, test } from "vitest";
import { allocate, checkModule, passesNamed } from "./index.js";

const times = (count, line) => Array.from({ length: count }, (_, at) => line(at));
const STACK = "machineFunctionInfo: { stackPtrOffsetReg: $sgpr32 }\n";
const fileOf = (lines, fields) =>
  `name: f\ntracksRegLiveness: true\n${fields}body: |\n${lines.map((line) => `  ${line}\n`).join("")}`;

function allocated(lines, target, effort = 1) {
  const text = fileOf(lines, target.cpu ? STACK : "");
  const { mir, functions } = allocate(text, { target, effort });
  expect(checkModule(parseMir(text), parseMir(mir), { target }).map(({ message }) => message)).toEqual([]);
  const inLoop = mir.split(/bb\.[12]:/)[1] ?? "";
  return { mir, inLoop, cycles: functions[0].get(cycleEstimate).total };
}

const GFX942 = { triple: "amdgcn-amd-amdhsa", cpu: "gfx942", limits: { vgpr: 24 } };
const EXEC = "implicit $exec";

test("accumulators that do not fit the VGPRs stay in AGPRs round the loop", () => {
  const { mir, inLoop } = allocated(
    [
      "bb.0:",
      `%x:vgpr_32 = V_MOV_B32_e32 1, ${EXEC}`,
      ...times(8, (at) => `%m${at}:vreg_128_align2 = DS_READ_B128_gfx9 %x, ${16 * at}, 0, ${EXEC}`),
      "bb.1:",
      ...times(8, (at) => `%m${at} = V_MFMA_F32_4X4X1F32_vgprcd_e64 %x, %x, %m${at}, 0, 0, 0, implicit $mode, ${EXEC}`),
      "S_CBRANCH_SCC1 %bb.1, implicit undef $scc",
      "bb.2:",
      ...times(8, (at) => [
        `%m${at}.sub1:vreg_128_align2 = V_NOT_B32_e32 %m${at}.sub0, ${EXEC}`,
        `DS_WRITE_B128_gfx9 %x, %m${at}, ${16 * at}, 0, ${EXEC}`,
      ]).flat(),
      "S_ENDPGM 0",
    ],
    GFX942,
  );
  expect(inLoop).toMatch(/\$agpr\w+ = V_MFMA_F32_4X4X1F32_e64/);
  expect(inLoop).not.toMatch(/COPY|SPILL/);
  expect(mir).toMatch(/\$agpr\w+ = DS_READ_B128/);
});

test("an unused RISC-V result goes to the zero register", () => {
  const lines = ["bb.0:", "liveins: $x10", "%0:gpr = COPY $x10", "dead %1:gpr = AMOADD_D %0, %0", "PseudoRET"];
  expect(allocated(lines, { triple: "riscv64", features: "+a" }).mir).toMatch(/\$x0 = AMOADD_D/);
});

test.each(["gpr", "gprpair"])("a value moves aside only for its rare call, beside one of the class %s", (regClass) => {
  const lines = [
    "bb.0:",
    "successors: %bb.1(0x00100000), %bb.2(0x7ff00000)",
    "liveins: $x10",
    "%0:gpr = COPY $x10",
    `INLINEASM &"", 1, 10, def %1:${regClass}`,
    "BNE %0, $x0, %bb.2",
    "bb.1:",
    "PseudoCALL &g, csr_ilp32_lp64, implicit-def $x1",
    "bb.2:",
    "$x10 = COPY %0",
    "PseudoRET implicit $x10",
  ];
  const { mir } = allocated(lines, { triple: "riscv64" });
  expect(mir.slice(mir.indexOf("bb.0:"), mir.indexOf("bb.1:"))).not.toContain("COPY");
});

test("a higher effort is proved right, and is never estimated to be slower", () => {
  const lines = [
    "bb.0:",
    `%x:vgpr_32 = V_MOV_B32_e32 1, ${EXEC}`,
    ...times(30, (at) => `%a${at}:vgpr_32 = V_MUL_LO_U32_e64 %x, ${at}, ${EXEC}`),
    "bb.1:",
    ...times(30, (at) => `DS_WRITE_B32_gfx9 %x, %a${at}, 0, 0, ${EXEC} :: (store (s32), addrspace 3)`),
    "S_CBRANCH_SCC1 %bb.1, implicit undef $scc",
    "bb.2:",
    "S_ENDPGM 0",
  ];
  const [usual, harder] = [1, 3].map((effort) => allocated(lines, { ...GFX942, cpu: "gfx900" }, effort));
  expect(harder.cycles).toBeLessThanOrEqual(usual.cycles);
  expect(() => allocate(fileOf(lines, STACK), { target: GFX942, effort: 4 })).toThrow(/from 1 to 3/);
});

test("a loop that does not fit reloads its invariants, and keeps its accumulators in registers", () => {
  const { inLoop } = allocated(
    [
      "bb.0:",
      `%x:vgpr_32 = V_MOV_B32_e32 1, ${EXEC}`,
      ...times(32, (at) => `%v${at}:vgpr_32 = DS_READ_B32_gfx9 %x, ${4 * at}, 0, ${EXEC}`),
      "bb.1:",
      ...times(16, (at) => `S_NOP 0, implicit %v${at}`),
      ...times(16, (at) => `%v${16 + at}:vgpr_32 = DS_READ_B32_gfx9 %v${16 + at}, 0, 0, ${EXEC}`),
      "S_CBRANCH_SCC1 %bb.1, implicit undef $scc",
      "bb.2:",
      "S_ENDPGM 0",
    ],
    { ...GFX942, cpu: "gfx900" },
  );
  expect(inLoop).toMatch(/RESTORE/);
  expect(inLoop).not.toMatch(/SAVE/);
});

test.each([
  [64, "", 8, 64],
  [65, "", 7, 72],
  [63, "stack: [{ id: 0, type: spill-slot, size: 4, alignment: 4, stack-id: sgpr-spill }]\n", 8, 63],
  [64, "stack: [{ id: 0, type: spill-slot, size: 4, alignment: 4, stack-id: sgpr-spill }]\n", 7, 71],
])("the occupancy for %i live VGPRs counts those that will hold SGPRs (%#)", (count, stack, waves, units) => {
  const all = (role) => `S_NOP 0, ${times(count, (at) => `${role} %${at}:vgpr_32`).join(", ")}`;
  const kernel = `--- |
  define amdgpu_kernel void @f() #0 { ret void }
  attributes #0 = { "amdgpu-flat-work-group-size"="1,64" }
...
---
`;
  const [fn] = parseMir(
    kernel + fileOf(["bb.0:", all("implicit-def"), all("implicit"), "S_ENDPGM 0"], stack),
  ).functions;
  const choice = new FunctionContext(fn, amdgpuTarget(fn, { cpu: "gfx942" })).get(occupancyChoice);
  expect([choice.waves, choice.allowances[1].units.length]).toEqual([waves, units]);
});

test("the spiller leaves more room for tuples in a large bank, where a register counts for less", () => {
  const spilledWith = (vgpr) => {
    const lines = [
      "bb.0:",
      `%x:vgpr_32 = V_MOV_B32_e32 1, ${EXEC}`,
      `%p:vreg_64_align2 = DS_READ_B64_gfx9 %x, 0, 0, ${EXEC}`,
      ...times(vgpr, (at) => `%v${at}:vgpr_32 = DS_READ_B32_gfx9 %x, ${4 * at}, 0, ${EXEC}`),
      `DS_WRITE_B64_gfx9 %x, %p, 0, 0, ${EXEC}`,
      ...times(vgpr, (at) => `DS_WRITE_B32_gfx9 %x, %v${at}, ${4 * at}, 0, ${EXEC}`),
      "S_ENDPGM 0, implicit %x",
    ];
    const target = { ...GFX942, limits: { vgpr, agpr: 0 } };
    const ir = `--- |\n  define amdgpu_kernel void @f() "amdgpu-flat-work-group-size"="64,64" { ret void }\n...\n---\n`;
    const passes = passesNamed(["rebuild-ssa", "spill"]);
    return allocate(ir + fileOf(lines, STACK), { target, passes }).functions[0].counts.get("vgpr-spills");
  };
  expect(spilledWith(128)).toBe(spilledWith(24) + 1);
});
