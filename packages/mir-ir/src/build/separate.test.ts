import { checkAllocation } from "@ssara/checker";
import { allocateFunction } from "@ssara/pipeline";
import { expect, test } from "vitest";
import { defineTarget, parseMir } from "../index.js";
import { description, fileOf } from "../testing/machine.js";

const machine = defineTarget({
  ...description,
  instructions: {
    ...description.instructions,
    LOSE: { role: "call", clobbers: ["r0"] },
    COUNT: { role: "branch", defs: ["word"], uses: ["word", "block"], ties: [[0, 0]] },
  },
});
const opcodesOf = (fn) =>
  fn.blocks.map((block) =>
    block
      .instructions()
      .map(({ opcode }) => opcode)
      .join(" "),
  );
const parsed = (body) => parseMir(fileOf(body)).functions[0];

function loopToEntry() {
  const b = machine.build("f");
  const argument = b.argument("r0", "word");
  b.ops.LOSE();
  b.ops.BR(b.current);
  b.enter(b.createBlock());
  b.ops.PUT(argument);
  b.ops.RET();
  return b.finish();
}

test("a branch to the entry block does not copy the arguments again", () => {
  const { fn, target } = loopToEntry();
  allocateFunction(fn, { target: () => target, verify: true });
  expect(opcodesOf(fn)).toEqual(["COPY", "LOSE BR", "PUT RET"]);
  expect(fn.blocks[1].successors).toEqual([fn.blocks[1], fn.blocks[2]]);
});

test("the checker rejects a loop that copies an argument again", () => {
  const { fn, target } = loopToEntry();
  const wrong = parsed("bb.0:; bb.1:; $r1 = COPY $r0; LOSE csr_LOSE; BR %bb.1; bb.2:; PUT $r1; RET");
  expect(checkAllocation(fn, wrong, target).map(({ kind }) => kind)).toEqual(["value"]);
});

test("a branch with a result gets a block of its own, so that an earlier branch keeps the old value", () => {
  const b = machine.build("f");
  const count = b.argument("r0", "word");
  const [loop, exit] = [b.enter(b.createBlock()), b.createBlock()];
  b.ops.BR(exit);
  b.emit("COUNT", [count], [count, loop]);
  b.enter(exit);
  const result = b.phi("word", [count, loop]);
  b.ops.PUT(result);
  b.ops.RET();
  const { fn } = b.finish();
  expect(opcodesOf(fn)).toEqual(["COPY", "BR", "COUNT", "PHI PUT RET"]);
  expect(exit.first.operands.flatMap(({ block }) => block?.index ?? [])).toEqual([1, 2]);
});

test("in MIR, such a block is refused by name", () => {
  const fn = parsed("bb.0:; %0:word = LI 1; bb.1:; BR %bb.2; %0:word = COUNT %0, %bb.1; bb.2:; PUT %0; RET");
  expect(() => allocateFunction(fn, { target: () => machine.targetFor(fn) })).toThrow(
    "%0 is written again after a branch",
  );
});
