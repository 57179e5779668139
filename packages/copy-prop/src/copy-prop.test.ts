import { FunctionContext, parseMir, printInstruction } from "@ssara/mir-ir";
import { amdgpuTarget } from "@ssara/target-amdgpu";
import { describe, expect, it } from "vitest";
import { copyPropPass } from "./index.js";
import { fileOf } from "./testing/programs.js";

/** In these tests `v1` and `s2_3` are renamable registers, and those written with `$` are fixed. */
const expand = (code: string) =>
  code.replace(/\b([vsa])(\d+)(?:_(\d+))?\b/g, (_, bank, first, last = first) => {
    const parts = Array.from({ length: last - first + 1 }, (_, at) => `${bank}gpr${Number(first) + at}`);
    return `renamable $${parts.join("_")}`;
  });

function propagate(code: string, cpu = "gfx900", fields?: string): string[] {
  const [fn] = parseMir(fileOf(expand(code.replaceAll(";", "\n")), fields)).functions;
  new FunctionContext(fn, amdgpuTarget(fn, { triple: "amdgcn-amd-amdhsa", cpu })).run(copyPropPass());
  return fn.blocks.flatMap((block) => block.instructions().map(printInstruction));
}

const lines = (code: string) =>
  expand(code)
    .split(";")
    .map((line) => line.trim())
    .filter((line) => !/^(bb\.\d|liveins|successors)/.test(line));

const load = (to: string, address = "v9") => `${to} = DS_READ_B32_gfx9 ${address}, 0, 0, implicit $exec`;
const store = (value: string) => `DS_WRITE_B32_gfx9 v9, ${value}, 0, 0, implicit $exec`;
const end = (name: string) => `S_ENDPGM 0, implicit $${name}`;
const CALL = "$sgpr30_sgpr31 = SI_CALL $sgpr4_sgpr5, 0, csr_amdgpu";
const WAKE = "$exec = S_OR_B64 $exec, $sgpr8_sgpr9, implicit-def $scc";
const SLEEP = "$exec = S_AND_B64 $exec, $sgpr8_sgpr9, implicit-def $scc";

describe("forward", () => {
  it.each([
    ["a use", `v1 = COPY killed v0; ${store("killed v1")}`, store("v0")],
    ["a chain", `v1 = COPY v0; v2 = COPY v1; ${store("v2")}`, store("v0")],
    ["a part of a tuple", `v2_3 = COPY v0_1; ${store("v3")}`, store("v1")],
    [
      "a tuple of copies",
      `v4 = COPY v0; v5 = COPY v1; v6_7 = COPY v4_5; ${end("vgpr6_vgpr7")}`,
      `v6_7 = COPY v0_1; ${end("vgpr6_vgpr7")}`,
    ],
    ["past a kill", `v1 = COPY v0; ${store("killed v0")}; ${store("v1")}`, `${store("v0")}; ${store("v0")}`],
    ["an undefined source", `v1 = COPY undef v0; ${store("v1")}`, store("undef v0")],
    ["past threads that go off", `v1 = COPY v0; ${SLEEP}; ${store("v1")}`, `${SLEEP}; ${store("v0")}`],
    ["a scalar past threads that come on", `s1 = COPY s0; ${WAKE}; S_CMP_EQ_U32 s1, 0`, `${WAKE}; S_CMP_EQ_U32 s0, 0`],
    ["a preserved register past a call", `v41 = COPY v40; ${CALL}; ${store("v41")}`, `${CALL}; ${store("v40")}`],
  ])("forwards %s", (_, before, after) => expect(propagate(before)).toEqual(lines(after)));

  it.each([
    ["a copy to itself", `$vgpr0 = COPY $vgpr0; ${end("vgpr0")}`, end("vgpr0")],
    [
      "a copy back",
      `$vgpr1 = COPY killed $vgpr0; ${store("$vgpr1")}; $vgpr0 = COPY $vgpr1; ${end("vgpr0")}`,
      `$vgpr1 = COPY $vgpr0; ${store("$vgpr1")}; ${end("vgpr0")}`,
    ],
    [
      "a repeated part, and the flags that it outdates",
      `dead $vgpr2_vgpr3 = COPY $vgpr0_vgpr1; $vgpr3 = COPY $vgpr1; ${end("vgpr3")}`,
      `$vgpr2_vgpr3 = COPY $vgpr0_vgpr1; ${end("vgpr3")}`,
    ],
    [
      "a copy that only a dead part of a live-in tuple holds",
      `bb.0:; v1 = COPY v5; v0 = COPY v6; bb.1:; liveins: $vgpr0_vgpr1:0x0000000000000003; ${end("vgpr0")}`,
      `v0 = COPY v6; ${end("vgpr0")}`,
    ],
    ["a copy that a call clobbers", `v1 = COPY v0; ${CALL}; bb.1:; S_ENDPGM 0`, `${CALL}; S_ENDPGM 0`],
  ])("removes %s", (_, before, after) => expect(propagate(before)).toEqual(lines(after)));

  it.each([
    ["an overwritten source", `v1 = COPY v0; ${load("v0")}; ${store("v1")}`],
    ["a source that a call clobbers", `v40 = COPY v0; ${CALL}; ${store("v40")}`],
    ["threads that come on", `v1 = COPY v0; ${WAKE}; ${store("v1")}; v1 = COPY v0; ${end("vgpr1")}`],
    ["a write that misses threads", `v1 = COPY v0; ${SLEEP}; ${load("v1")}; ${WAKE}; ${end("vgpr1")}`],
    ["a fixed use", `v1 = COPY v0; ${store("$vgpr1")}`],
    ["a class without the source", `v1 = COPY s0; ${store("v1")}`],
    ["a reserved source", "s0_1 = COPY $exec; S_CMP_EQ_U64 s0_1, 0"],
    ["a move with rules of its own", "$vgpr0 = V_MOV_B32_e32 $vgpr0, implicit $exec"],
    ["a reserved destination", "$exec = COPY s0_1; S_ENDPGM 0"],
    ["an implicit overlap", `v1 = COPY v0; ${store("v1")}, implicit $vgpr1_vgpr2`],
    ["an early clobber of the source", `v1 = COPY v0; early-clobber ${load("v0", "v1")}`],
    ["a bundle", `v1 = COPY v0; BUNDLE implicit $vgpr1 {; ${store("v1")}; }`],
    ["a definition of an undefined register", `v0 = COPY undef v0; ${end("vgpr0")}`],
    [
      "a tuple that is only marked as defined",
      `v1 = COPY v5; ${load("v0")}, implicit-def $vgpr0_vgpr1; ${end("vgpr0_vgpr1")}`,
    ],
  ])("stops at %s", (_, code) => {
    expect(propagate(code)).toEqual(lines(code.replace(/ \{|; \}/g, "")));
  });

  it("trusts live-ins only where the function tracks them", () => {
    const code = "bb.0:; v1 = COPY v0; bb.1:; S_ENDPGM 0";
    expect(propagate(code)).toEqual(["S_ENDPGM 0"]);
    expect(propagate(code, "gfx900", "")).toEqual(lines(code));
  });

  it("makes a copy between AGPRs only where that is one instruction", () => {
    const code = `v0 = COPY a0; a1 = COPY v0; ${end("agpr1")}, implicit $vgpr0`;
    expect(propagate(code, "gfx908")).toEqual(lines(code));
    expect(propagate(code, "gfx90a")[1]).toBe(expand("a1 = COPY a0"));
  });
});

describe("backward", () => {
  const around = (between: string, definition = load("v0")) =>
    `${definition}; ${between}; v1 = COPY killed v0; ${end("vgpr1")}`;

  it("renames the definition and the uses before the copy", () => {
    expect(propagate(around(store("v0")))).toEqual(lines(`${load("v1")}; ${store("v1")}; ${end("vgpr1")}`));
  });

  it("makes no copy that overlaps its own source", () => {
    const use = (value: string) => `DS_WRITE_B64_gfx9 v9, ${value}, 0, 0, implicit $exec`;
    const code = `v4_5 = COPY v1_2; v0_1 = COPY killed v4_5; ${use("v0_1")}`;
    expect(propagate(code)).toEqual(lines(`v4_5 = COPY v1_2; ${use("v4_5")}`));
  });

  it("needs no kill flag, follows chains, and takes on a fixed destination", () => {
    const code = `${load("v0", "v2")}; v1 = COPY v0; $vgpr2 = COPY v1; ${end("vgpr2")}`;
    expect(propagate(code)).toEqual(lines(`${load("$vgpr2", "v2")}; ${end("vgpr2")}`));
  });

  it.each([
    ["a partial overlap", around("DS_WRITE_B64_gfx9 v9, v0_1, 0, 0, implicit $exec")],
    ["a read of the destination", around(store("v1"))],
    ["a write of the destination", around(load("v1"))],
    ["a fixed use", around(store("$vgpr0"))],
    ["a use whose opcode has rules of its own", around("v5 = V_NOT_B32_e32 v0, implicit $exec")],
    ["an implicit overlap", around(`${store("v0")}, implicit $vgpr0`)],
    ["a tie", around("S_NOP 0", "v0 = DS_READ_U16_D16 v9, 0, 0, v0, implicit $exec")],
    ["an early clobber that reads the destination", around("S_NOP 0", `early-clobber ${load("v0", "v1")}`)],
    ["a change of the mask", around(SLEEP)],
    ["a call", `${load("v40")}; ${CALL}; v1 = COPY killed v40; ${end("vgpr1")}`],
    ["a source that lives on", `${load("v0")}; v1 = COPY v0; ${end("vgpr0_vgpr1")}`],
    [
      "a use whose class holds the old register but not the new one",
      `v0_1 = IMPLICIT_DEF; DS_WRITE_B64_gfx9 v9, v0_1, 0, 0, implicit $exec; v3_4 = COPY killed v0_1; ${end("vgpr3_vgpr4")}`,
    ],
  ])("gives up on %s", (_, code) => expect(propagate(code, "gfx90a")).toEqual(lines(code)));
});

describe("debug users", () => {
  const describeAs = (name: string) => `DBG_VALUE ${name}, $noreg`;

  it("follow a renamed value for as long as its new register has it", () => {
    const [old, renamed, lost] = ["$vgpr0", "$vgpr1", "$noreg"].map(describeAs);
    const before = [load("v0"), old, renamed, "v1 = COPY killed v0", old, load("v1", "v1"), old];
    expect(propagate(before.join(";"))).toEqual(
      lines([load("v1"), renamed, lost, renamed, load("v1", "v1"), lost].join(";")),
    );
  });

  it("keep no copy alive, and go to its source while that lasts", () => {
    const code = `v1 = COPY v0; ${describeAs("$vgpr1")}; ${load("v0")}; ${describeAs("$vgpr1")}`;
    expect(propagate(code)).toEqual(lines(`${describeAs("$vgpr0")}; ${load("v0")}; ${describeAs("$noreg")}`));
  });
});

it("names a register that the target does not have", () => {
  expect(() => propagate("$vgpr0 = COPY $r7")).toThrow(/in f, bb.0: gfx900 has no register \$r7/);
});
