import { parseMir } from "@ssara/mir-ir";
import { riscvTarget } from "@ssara/target-riscv";
import { describe, expect, it } from "vitest";
import { checkAllocation } from "./index.js";
import { reasons, riscvErrors } from "./testing/fixtures.js";

const matching = (pattern) => [expect.stringMatching(pattern)];

it("holds the base of an indexed read to its place in the tuple, though it is undefined", () => {
  const read = (result, base, tuple) => `${result} = V_MOVRELS_B32_e32 undef ${base}, implicit $m0, implicit ${tuple}`;
  const before = `def undef %0.sub2:vreg_96\n${read("%1:vgpr_32", "%0.sub1", "%0")}\nuse %1`;
  const from = (base) => reasons(before, `def $v6\n${read("$v0", base, "$vgpr4_vgpr5_vgpr6")}\nuse $v0`);
  expect(from("$v5")).toEqual([]);
  for (const base of ["$v4", "$v1"]) expect(from(base)).toEqual(matching(/is not the part of/));
});

it("asks the target about operands that must be one register", () => {
  const scale = (results, a, b) => `${results} = V_DIV_SCALE_F32_e64 0, undef ${a}, 0, undef ${b}, 0, $v9, 0, 0`;
  const before = scale("%1:vgpr_32, %2:sreg_64", "%0:vgpr_32", "%0");
  expect(reasons(before, scale("$v0, $vcc", "$v1", "$v1"))).toEqual([]);
  expect(reasons(before, scale("$v0, $vcc", "$v1", "$v2"))).toEqual(matching(/first source must be the same/));
});

describe("a load in inline assembly", () => {
  const code = (pair, between, result) =>
    [`INLINEASM &"ds_read_b64 $0, v9", 1, 10, def ${pair}`, ...between, 'INLINEASM &"s_waitcnt lgkmcnt(0)", 1']
      .concat(`use ${result}`)
      .join("\n");
  const before = code("%0:vreg_64", ["def %1:vgpr_32"], "%0.sub0");
  const after = (between, result = "$v0") => reasons(before, code("$vgpr0_vgpr1", between, result));

  it("may have other code before its wait", () => expect(after(["def $v2"])).toEqual([]));

  it("may not be copied or spilled before it", () => {
    expect(after(["$v3 = COPY $v0", "def $v2"], "$v3")).toEqual(matching(/copies or stores a register that a load/));
    expect(after(["spill $v0, 0", "def $v2"])).toEqual(matching(/copies or stores/));
  });

  it("keeps even the lanes that nothing reads", () => expect(after(["def $v1"])).toEqual(matching(/overwrites/)));

  it("may be waited for earlier", () =>
    expect(after(["S_WAITCNT 0, implicit $exec", "$v3 = COPY $v0", "def $v1"], "$v3")).toEqual([]));
});

it("follows a value into a stack map through a slot", () => {
  const before = ["%0:gpr = LD $x3, 0", "%1:gpr = LD $x3, 8", "STACKMAP 1, 0, %0, 2, 7, %1"];
  const stored = (register, size = 8) =>
    riscvErrors(before, [
      "$x10 = LD $x3, 0",
      "$x11 = LD $x3, 8",
      `SD ${register}, %stack.0, 0`,
      `STACKMAP 1, 0, 1, ${size}, %stack.0, 0, 2, 7, $x11`,
    ]);
  expect(stored("$x10")).toEqual([]);
  expect(stored("$x11")).toEqual(matching(/stack.0 may hold the wrong value/));
  expect(stored("$x10", 4)).not.toEqual([]);
});

describe("a landing pad", () => {
  const CALL = "PseudoCALL @g, csr_ilp32d_lp64d, implicit-def dead $x1";
  const read = (entry, pad) =>
    parseMir(
      [
        "name: f",
        "stack: [{ id: 0, type: spill-slot, size: 8 }]",
        "body: |",
        ...["bb.0:", "successors: %bb.1, %bb.2", ...entry, "bb.1:", "PseudoRET"].map((line) => `  ${line}`),
        ...["bb.2 (landing-pad):", "liveins: $x10, $x11", ...pad, "PseudoRET"].map((line) => `  ${line}`),
      ].join("\n"),
    ).functions[0];
  const LABEL = "EH_LABEL <mcsymbol .L1>";
  const errors = (entry, pad) => {
    const before = read(["%0:gpr = LD $x3, 0", CALL], [LABEL, "%1:gpr = COPY $x10", "SD %0, %1, 0"]);
    const target = riscvTarget(before, { triple: "riscv64" });
    return checkAllocation(before, read(entry, pad), target).map(({ message }) => message);
  };
  const [LOAD, SPILL, RELOAD] = ["$x9 = LD $x3, 0", "SD $x9, %stack.0, 0", "$x12 = LD %stack.0, 0"];

  it("gets the registers and slots as they were at the call", () => {
    expect(errors([LOAD, CALL, "$x9 = COPY $x3"], [LABEL, "SD $x9, $x10, 0"])).toEqual([]);
    expect(errors([LOAD, SPILL, CALL], [LABEL, RELOAD, "SD $x12, $x10, 0"])).toEqual([]);
    expect(errors([LOAD, CALL, SPILL], [LABEL, RELOAD, "SD $x12, $x10, 0"])).toEqual(matching(/x12 may hold/));
    expect(errors([LOAD, CALL, "$x12 = COPY $x9"], [LABEL, "SD $x12, $x10, 0"])).toEqual(matching(/x12 may hold/));
  });

  it("starts at its label, with the exception in its registers", () => {
    expect(errors([LOAD, SPILL, CALL], [RELOAD, LABEL, "SD $x12, $x10, 0"])).toEqual(matching(/never runs/));
    expect(errors([LOAD, CALL], [LABEL, "$x10 = COPY $x9", "SD $x10, $x10, 0"])).toEqual(matching(/x10 may hold/));
  });
});
