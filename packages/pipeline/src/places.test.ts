import { amdgpuKernel, codeOf, describeWithLlvm, llc } from "@ssara/test-support";
import { describe, expect, it } from "vitest";
import { allocate, checkModule, parseMir, passesNamed } from "./index.js";

function allocated(mir, vgpr = undefined, cpu = undefined) {
  const warnings = [];
  const target = { cpu, limits: { vgpr } };
  const result = allocate(mir, { target, verify: true, onWarning: ({ reason }) => warnings.push(reason) }).mir;
  const errors = checkModule(parseMir(mir), parseMir(result), { target, requirePhysical: true });
  expect(errors.map(({ message }) => message)).toEqual([]);
  return { mir: result, code: codeOf(result), warnings };
}

const kernel = (...lines) => amdgpuKernel(["bb.0:", ...lines, "S_ENDPGM 0"].join("\n"));
const def = (name, regClass = "vgpr_32") => `S_NOP 0, implicit-def ${name}:${regClass}, implicit $exec`;
const use = (...names) => `S_NOP 1, ${names.map((name) => `implicit ${name}`).join(", ")}, implicit $exec`;
const numbersIn = (text) => text.match(/(?<=gpr)\d+/g).map(Number);

it.each([
  ["%0.sub0", "%0", 0],
  ["%0.sub1", "%0.sub1_sub2_sub3", 0],
  ["%0.sub1", "%0.sub0_sub1_sub2_sub3", 1],
])("an indexed read counts from the undefined %s of %s", (base, tuple, offset) => {
  const read = `%1:vgpr_32 = V_MOVRELS_B32_e32 undef ${base}, implicit $m0, implicit $exec, implicit ${tuple}`;
  const { code } = allocated(kernel(def("%2"), def("undef %0.sub2_sub3", "vreg_160"), read, use("%1", "%2")));
  const [, first, start] = numbersIn(code.find((line) => line.includes("MOVRELS")));
  expect(first).toBe(start + offset);
});

it("nothing is put into GPR index mode", () => {
  const { code } = allocated(
    kernel(
      def("%0", "vreg_64"),
      "S_SET_GPR_IDX_ON undef $sgpr4, 1, implicit-def $m0, implicit-def $mode, implicit $m0, implicit $mode",
      "%1:vreg_64 = REG_SEQUENCE %0.sub1, %subreg.sub0, %0.sub0, %subreg.sub1",
      "%2:vgpr_32 = V_MOV_B32_indirect_read %1.sub0, implicit $exec, implicit $m0, implicit %1",
      "S_SET_GPR_IDX_OFF implicit-def $mode, implicit $mode",
      use("%2"),
    ),
  );
  const start = code.findIndex((line) => line.includes("IDX_ON"));
  expect(code.slice(start + 1, start + 3)).toEqual([
    expect.stringMatching(/indirect_read/),
    expect.stringMatching(/OFF/),
  ]);
});

it.each(["%1:vgpr_32", "$vgpr1"])("the early clobber %s stays off an input's undefined half", (result) => {
  const clobber = `S_NOP 2, implicit-def early-clobber ${result}, implicit %0, implicit $exec`;
  const { code } = allocated(kernel(def("undef %0.sub0", "vreg_64"), clobber, use(result.split(":")[0])), 4);
  expect(new Set(numbersIn(code.find((line) => line.startsWith("S_NOP 2")))).size).toBe(3);
});

describe("the result of a load in inline assembly", () => {
  const LOAD = 'INLINEASM &"ds_read_b64 $0, v9", 1, 10, def %0:vreg_64';
  const WAIT = 'INLINEASM &"s_waitcnt lgkmcnt(0)", 1';
  const inFlight = (code) =>
    code.slice(
      code.findIndex((line) => line.includes("ds_read")),
      code.findIndex((line) => line.includes("s_waitcnt")),
    );
  const touches = (code) => {
    const [load, ...rest] = inFlight(code);
    return rest.filter((line) => line.match(/vgpr\d+/g)?.some((name) => load.match(/vgpr\d+/g).includes(name)));
  };

  it("keeps its registers until the wait, even the one that nothing reads", () => {
    const { code, warnings } = allocated(kernel(LOAD, def("%1"), def("%2"), WAIT, use("%0.sub0", "%1", "%2")));
    expect([touches(code), warnings]).toEqual([[], []]);
  });

  it("is not what is spilled, though its use is the furthest, and is stored only after the wait", () => {
    const crowd = [def("%1"), def("%2"), def("%3"), use("%1"), use("%2"), use("%3")];
    const { code, warnings } = allocated(kernel(LOAD, ...crowd, WAIT, def("%4", "vreg_128"), use("%4"), use("%0")), 4);
    expect([touches(code), warnings]).toEqual([[], []]);
    expect(inFlight(code).join()).toContain("SI_SPILL_V32_SAVE");
  });

  it("stays in place round a loop that waits for the round before", () => {
    const loop = [
      "bb.1:",
      WAIT,
      use("%0"),
      LOAD,
      def("%1", "vreg_64"),
      use("%1"),
      "S_CBRANCH_SCC1 %bb.1, implicit undef $scc",
    ];
    const { code, warnings } = allocated(kernel(LOAD, ...loop, "bb.2:", def("%2"), WAIT, use("%2")), 4);
    expect(new Set(code.filter((line) => line.includes("ds_read"))).size).toBe(1);
    expect(warnings).toEqual([]);
  });

  it("is not copied where the original has two names for it", () => {
    const { code, warnings } = allocated(kernel(LOAD, "%1:vreg_64 = COPY %0", WAIT, use("%1"), use("%0.sub1")));
    expect([touches(code), warnings]).toEqual([[], []]);
  });

  it("is waited for early, with a warning, if it must leave", () => {
    const { code, warnings } = allocated(kernel(LOAD, def("%1", "vreg_128"), use("%1"), WAIT, use("%0")), 4);
    expect(inFlight(code).slice(1, 4)).toEqual(["S_WAITCNT 0", "SCHED_BARRIER 0", expect.stringContaining("SAVE")]);
    expect(warnings).toEqual([expect.stringMatching(/cannot stay in its register/)]);
  });
});

describe("stale liveness", () => {
  const file = (source, rest) =>
    kernel("S_NOP 0, implicit-def $vgpr1", `renamable $vgpr2 = COPY ${source} $vgpr1`, ...rest);
  const propagate = (mir) => allocate(mir, { passes: passesNamed(["copy-prop"]) }).mir;

  it("is refused where llc refuses it", () => {
    expect(() => propagate(file("", ["bb.1:", use("$vgpr2")]))).toThrow(/vgpr2 is read, but it is not live into/);
    expect(() => propagate(file("killed", [use("$vgpr1", "$vgpr2")]))).toThrow(/marks it as killed or dead/);
  });

  it("loses no copy that a block further on reads", () => {
    expect(propagate(file("", ["bb.1:", "bb.2:", "liveins: $vgpr2", use("$vgpr2")]))).toContain("$vgpr2 = COPY");
  });
});

it("whole-wave code keeps across a call only the part of a tuple that it reads", () => {
  const { code } = allocated(
    kernel(
      def("%0", "vreg_512"),
      "%1:sreg_64_xexec = ENTER_STRICT_WWM -1, implicit-def $exec, implicit-def $scc, implicit $exec",
      "dead $sgpr30_sgpr31 = SI_CALL undef %2:sreg_64, 0, csr_amdgpu",
      "%3:vgpr_32 = V_SET_INACTIVE_B32 0, %0.sub3, 0, 0, undef %1, implicit $exec",
      "$exec = EXIT_STRICT_WWM %1",
      use("%3"),
    ),
  );
  expect(code.find((line) => line.includes("SET_INACTIVE"))).toMatch(/B32 0, \$vgpr40,/);
});

describeWithLlvm("a call in whole-wave code", () => {
  const ir = (type) => `target triple = "amdgcn-amd-amdhsa"
    declare hidden ${type} @scan(${type})
    define amdgpu_kernel void @sum(ptr addrspace(1) %p) {
      %id = call i32 @llvm.amdgcn.workitem.id.x()
      %own = getelementptr ${type}, ptr addrspace(1) %p, i32 %id
      %x = load ${type}, ptr addrspace(1) %own
      %low = icmp ult i32 %id, 9
      br i1 %low, label %some, label %all
    some:
      %filled = call ${type} @llvm.amdgcn.set.inactive(${type} %x, ${type} 0)
      %scanned = call ${type} @scan(${type} %filled)
      %both = add ${type} %scanned, %filled
      %kept = call ${type} @llvm.amdgcn.strict.wwm(${type} %both)
      br label %all
    all:
      %y = phi ${type} [%kept, %some], [7, %0]
      store ${type} %y, ptr addrspace(1) %own
      ret void
    }`;

  it.each([
    ["i32", "gfx900"],
    ["i64", "gfx942"],
    ["i64", "gfx1100"],
  ])("takes an %s on %s, and leaves the sleeping threads' values in preserved registers", (type, cpu) => {
    const { mir } = allocated(llc(ir(type), "-x=ir", `-mcpu=${cpu}`, "-stop-before=greedy"), undefined, cpu);
    const assembly = llc(mir, `-mcpu=${cpu}`, "-start-before=greedy", "-verify-machineinstrs");
    expect(Number(/global_store_\w+ \S+, v\[?(\d+)/.exec(assembly)[1])).toBeGreaterThanOrEqual(40);
  });
});
