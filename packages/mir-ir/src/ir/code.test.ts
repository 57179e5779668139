import { describe, expect, it } from "vitest";
import {
  FunctionContext,
  Instruction,
  OperandFlag,
  Operands,
  PhysicalOperand,
  useDef,
  VirtualOperand,
} from "../index.js";
import { contextOf } from "../testing/machine.js";

const BODY = "bb.0:; %0:word = LI 1; %1:word = LI 2; %2:word = ADD %0, %1; PUT %2; RET";

/** The instructions as the columns alone state them. */
function stored({ code, blocks }) {
  const lines = [];
  for (let id = blocks[0].firstId; id >= 0; id = code.nexts[id]) {
    const rows = Array.from({ length: code.endOperands[id] - code.firstOperands[id] }, (_, at) => at);
    const operands = rows.map((at) => code.operandAt(code.firstOperands[id] + at));
    const instr = new Instruction(code.opcodes[id], operands);
    instr.flags = code.texts[code.flagTexts[id]];
    instr.memory = code.texts[code.memoryTexts[id]];
    lines.push(`${instr}`);
  }
  return lines;
}

describe("a function's columns", () => {
  it("get no handle until one is asked for, and then one for each instruction", () => {
    const { fn } = contextOf(BODY);
    const copy = fn.clone();
    expect(copy.code.handles.filter(Boolean)).toEqual([]);
    const [block] = copy.blocks;
    expect(block.first.next.previous).toBe(block.first);
    expect(copy.code.handles.filter(Boolean)).toHaveLength(2);
  });

  it("take each change that is made through a handle", () => {
    const { fn } = contextOf(BODY);
    const [first, second, add, put, ret] = fn.blocks[0].instructions();
    first.setOperand(1, Operands.immediate(-(2 ** 40)));
    second.operands = [new VirtualOperand(fn.registers[1], OperandFlag.Def, "sub0"), Operands.text("@g")];
    add.operands[1].register = fn.registers[1];
    add.operands[2].tiedTo = 0;
    add.addOperand(new PhysicalOperand("r1", OperandFlag.Implicit));
    add.operands[3].name = "r2";
    add.flags = "nsw";
    put.operands[0].set(OperandFlag.Kill, true);
    put.memory = "(store (s32))";
    ret.remove();
    fn.blocks[0].insert(ret, first);
    expect(stored(fn)).toEqual([
      "RET",
      "%0:word = LI -1099511627776",
      "%1.sub0:word = LI @g",
      "%2:word = nsw ADD %1, %1(tied-def 0), implicit $r2",
      "PUT killed %2 :: (store (s32))",
    ]);
  });

  it("do not hear from an operand that was replaced, or whose instruction was removed", () => {
    const { fn } = contextOf(BODY);
    const [, , add, put] = fn.blocks[0].instructions();
    const replaced = add.operands[1];
    add.setOperand(1, new VirtualOperand(fn.registers[1]));
    replaced.flags = OperandFlag.Undef;
    put.remove();
    put.operands[0].register = fn.registers[0];
    expect(stored(fn).slice(2)).toEqual(["%2:word = ADD %1, %1", "RET"]);
    expect(`${put}`).toBe("PUT %0");
  });

  it("leave a copy with an instruction whose operand another takes", () => {
    const { fn } = contextOf(BODY);
    const [, , , put, ret] = fn.blocks[0].instructions();
    const twin = fn.blocks[0].insert(new Instruction("PUT", put.operands), ret);
    twin.operands[0].register = fn.registers[0];
    put.operands[0].flags = OperandFlag.Kill;
    expect(stored(fn).slice(3, 5)).toEqual(["PUT killed %2", "PUT %0"]);
    expect([`${put}`, `${twin}`]).toEqual(["PUT killed %2", "PUT %0"]);
  });

  it("take in a list of operands that a program changed in place", () => {
    const swap = ({ fn }) => {
      const { operands } = fn.blocks[0].instructions()[2];
      operands.splice(1, 2, operands[2], operands[1]);
    };
    const context = contextOf(BODY);
    const { fn, target } = context;
    context.run({ name: "swap", run: swap });
    expect(stored(fn)[2]).toBe("%2:word = ADD %1, %0");
    swap(context);
    expect(stored(fn.clone())[2]).toBe("%2:word = ADD %0, %1");
    swap(context);
    expect(new FunctionContext(fn, target).get(useDef).usesOf(fn.registers[0])[0].index).toBe(2);
  });
});
