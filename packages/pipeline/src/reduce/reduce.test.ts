import { parseMir } from "@ssara/mir-ir";
import { expect, it } from "vitest";
import { machine } from "../../../mir-ir/src/testing/machine.js";
import { reduceMir } from "./reduce.js";

const MIR = `--- |
  target triple = "other"
  @unused = global i32 0
  define void @f() #0 {
  entry:
    %x = load i32, ptr @unused
    ret void
  }
  define void @g() #1 {
    ret void
  }
  attributes #0 = { nounwind }
  attributes #1 = { cold }
...
---
name: g
body: |
  bb.0:
    RET
...
---
name: f
tracksRegLiveness: true
body: |
  bb.0.entry:
    successors: %bb.1, %bb.3
    %0:word = LI 1 :: (load (s32) from %ir.x)
    undef %1.sub0:pair = LI 2
    %1.sub1 = LI 3
    CMP %0, implicit-def $flags
    BF %bb.3, implicit $flags
  bb.1:
    successors: %bb.1, %bb.2
    %2:word = PHI %0, %bb.0, %3, %bb.1
    %3:word = MAC %2, %1.sub1
    PUT2 %1
    BR %bb.1
  bb.2:
    RET
  bb.3:
    PUT %0
    RET
...
`;
const codeOf = (mir) =>
  parseMir(mir).functions.flatMap(({ blocks }) => blocks.flatMap((block) => block.instructions().map(String)));

it.each([
  ["with its target", { target: machine }],
  ["of an unknown target", {}],
])("a file %s shrinks to what matters, and stays well formed", async (_, options) => {
  const { mir, blocks } = await reduceMir(MIR, (text) => /LI 3.*MAC/s.test(text), options);
  expect([blocks, ...codeOf(mir)]).toEqual([1, "undef %1.sub1:pair = LI 3", "%3:word = MAC undef %2, %1.sub1", "RET"]);
  expect(parseMir(mir).ir).toBe(
    '  target triple = "other"\n  define void @f() #0 {\n    unreachable\n  }\n  attributes #0 = { nounwind }\n',
  );
});

it("a failure that needs a comment cannot be kept", async () => {
  await expect(reduceMir(`# here\n${MIR}`, (text) => text.includes("# here"))).rejects.toThrow("drops its comments");
});
