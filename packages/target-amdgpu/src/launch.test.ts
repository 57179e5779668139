import { parseMir } from "@ssara/mir-ir";
import { describe, expect, test } from "vitest";
import { amdgpuHandOff, amdgpuTarget } from "./index.js";
import { load } from "./testing/fixtures.js";

const group = (sizes) => `"amdgpu-flat-work-group-size"="${sizes}" "amdgpu-agpr-alloc"="0"`;
const lds = (bytes) => `"ssara-dynamic-lds"="${bytes}"`;
const hint = (waves) => `"amdgpu-waves-per-eu"="${waves}"`;
const targetWith = (attributes, cpu = "gfx942", options = {}) =>
  load(cpu, { attributes: attributes.join(" ") }, options).target;

test.each([
  ["gfx942", [group("1,256")], [1, 2, 3, 4, 5, 6, 7, 8], "processor"],
  ["gfx942", [group("1,512")], [2, 4, 6, 8], "processor"],
  ["gfx942", [group("768,768")], [3, 6], "work-group"],
  ["gfx942", [group("1,256"), lds(32768)], [1, 2], "lds"],
  // Three times 21,800 bytes fit, but not in blocks of 512.
  ["gfx942", [group("1,256"), lds(21800)], [1, 2], "lds"],
  ["gfx950", [group("1,256"), lds(49152)], [1, 2, 3], "lds"],
  ["gfx942", [group("1,256"), hint("1,3")], [1, 2, 3], "attribute"],
  ["gfx1100", [group("1,256")], [5, 6, 7, 8, 9, 10, 12, 16], "processor"],
  ["gfx1100", [group("1,256"), lds(32768)], [4, 6, 8], "lds"],
])("%s with %s launches %s waves", (cpu, attributes, tiers, cause) => {
  const { launch } = targetWith(attributes, cpu).occupancy;
  expect(launch.tiers).toEqual(tiers);
  expect(launch.ceiling).toMatchObject({ waves: tiers.at(-1), cause });
});

test("registers that allow part of a further work-group allow no further wave", () => {
  const { occupancy } = targetWith([group("512,512")]);
  expect([occupancy.waves([16, 160, 0]), occupancy.launch.compilerWaves([16, 160, 0])]).toEqual([2, 3]);
  expect(occupancy.launch.boundAt([16, 160, 0])).toMatchObject({ cause: "registers", bank: { name: "vgpr" } });
});

test("the floor names what sets the budget", () => {
  const floorOf = (attributes, options) => targetWith(attributes, "gfx942", options).occupancy.launch.floor;
  expect(floorOf([group("1,256")])).toMatchObject({ waves: 1, cause: "processor" });
  expect(floorOf([group("1,1024")])).toMatchObject({ waves: 4, cause: "work-group" });
  expect(floorOf([group("1,256"), hint(3)])).toMatchObject({ waves: 3, cause: "attribute" });
  expect(floorOf([group("1,256"), hint(3)], { limits: { vgpr: 64 } })).toMatchObject({ waves: 8, cause: "option" });
});

test.each([
  [[group("1,256"), hint("3,3"), lds(32768)], 256, "2,3"],
  [[group("1,256"), hint("3,3"), lds(16384)], 168, undefined],
  [[group("512,512"), hint("3")], 256, "2,8"],
  // A launch with 256 threads would reach the hint.
  [[group("1,512"), hint("3")], 168, undefined],
  [[group("1,256"), hint("3"), lds("unknown")], 168, undefined],
])("a hint gives way to what the launch reaches: %s", (attributes, vgprs, amended) => {
  const target = targetWith(attributes);
  expect(target.budget(target.banks[1]).limit).toBe(vgprs);
  expect(target.amendedAttributes.get("amdgpu-waves-per-eu")).toBe(amended);
});

describe("dynamic LDS", () => {
  const module = parseMir(`--- |
  target triple = "amdgcn-amd-amdhsa"
  @tile = external addrspace(3) global [0 x i8]
  @.str = private constant [18 x i8] c"ssara-dynamic-lds\\00", section "llvm.metadata"
  @.str.1 = private constant [21 x i8] c"ssara-dynamic-lds=48\\00", section "llvm.metadata"
  @.args = private constant { i64 } { i64 32768 }, section "llvm.metadata"
  @llvm.global.annotations = appending global [2 x { ptr, ptr, ptr, i32, ptr }] [{ ptr, ptr, ptr, i32, ptr } { ptr @valued, ptr @.str, ptr @.str, i32 1, ptr @.args }, { ptr, ptr, ptr, i32, ptr } { ptr @worded, ptr @.str.1, ptr @.str, i32 2, ptr null }], section "llvm.metadata"
  define amdgpu_kernel void @none() #0 {
    ret void
  }
  define amdgpu_kernel void @_ZN2ns5arrayILi4EEEvPf() #0 {
    store i8 0, ptr addrspace(3) @tile
    ret void
  }
  define amdgpu_kernel void @parameter(ptr addrspace(3) %p) #0 {
    ret void
  }
  define amdgpu_kernel void @valued() #0 !kind !0 {
    ret void
  }
  define amdgpu_kernel void @worded() #0 {
    ret void
  }
  attributes #0 = { "target-cpu"="gfx942" ${group("1,256")} ${hint(4)} }
...
${["none", "_ZN2ns5arrayILi4EEEvPf", "parameter", "valued", "worded"].map((name) => `---\nname: ${name}\n...\n`).join("")}`);
  const sizes = (dynamicLds) =>
    module.functions.map((fn) => amdgpuTarget(fn, { dynamicLds }).occupancy.launch.dynamicLds);

  test("is read from the source's annotations, and is otherwise unknown", () => {
    expect(sizes()).toEqual([0, "unknown", "unknown", 32768, 48]);
  });

  test("is given for one kernel before what that states, and for all after it", () => {
    expect(sizes({ "*": 7 })).toEqual([0, 7, 7, 32768, 48]);
    expect(sizes({ array: 5, valued: 6, ns: 9 })).toEqual([0, 5, "unknown", 6, 48]);
  });

  test("that is no number is refused", () => {
    expect(() => targetWith([lds("-4")])).toThrow('cannot read "ssara-dynamic-lds"="-4"');
  });

  test("lowers the hint that llc reads, in that kernel alone", () => {
    const ir = amdgpuHandOff(module).amend(module.ir, ["none", "valued"]);
    const amended = parseMir(`--- |\n${ir}...\n`);
    const hints = ["none", "valued"].map((name) => amended.irFunction(name).attributes.get("amdgpu-waves-per-eu"));
    expect(hints).toEqual(["4", "2,8"]);
  });
});
