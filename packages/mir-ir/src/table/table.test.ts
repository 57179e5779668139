import { standardPasses, targetFor } from "@ssara/pipeline";
import { generateProgram } from "@ssara/program-generator";
import { rebuildSsaPass } from "@ssara/rebuild-ssa";
import { repairSsa } from "@ssara/ssa-updater";
import { describe, expect, it } from "vitest";
import {
  FunctionContext,
  type FunctionTable,
  functionTable,
  heldPass,
  laneTable,
  liveness,
  parseMir,
} from "../internal.js";

function load(text: string, options = { cpu: "gfx900" }) {
  const [fn] = parseMir(text).functions;
  return new FunctionContext(fn, targetFor(fn, options));
}

/** All that the table says, in terms that do not depend on the order of its rows. */
function contentsOf(table: FunctionTable, { fn }: FunctionContext) {
  const { rows, lanes } = table;
  const rowsOf = (id: number) =>
    Array.from({ length: table.endRows[id] - table.firstRows[id] }, (_, at) => table.firstRows[id] + at).map((row) =>
      [rows.registers, rows.lanes, rows.widths, rows.flags, rows.indices, rows.owners, rows.places]
        .map((each) => each[row])
        .join(),
    );
  const mentions = (list) =>
    list
      .map(({ instr, index }) => `${instr.id}.${index}`)
      .sort()
      .join();
  return [
    `${lanes.isSsa} ${lanes.values.subarray(0, lanes.count)}`,
    ...fn.blocks.flatMap((block) =>
      block.instructions().map(({ id }) => `${table.traits[id]} ${rowsOf(id).join(" ")}`),
    ),
    ...fn.registers.map(
      (each) => `${lanes.definitionOf(each)?.id} ${mentions(table.defsOf(each))} ${mentions(table.usesOf(each))}`,
    ),
  ].join("\n");
}

const TUPLE = `name: f
body: |
  bb.0:
    %0:vgpr_32 = V_MOV_B32_e32 0, implicit $exec
    %1:vgpr_32 = V_MOV_B32_e32 1, implicit $exec
    %2:vreg_64 = REG_SEQUENCE %0, %subreg.sub0, %1, %subreg.sub1
    %3:vreg_64 = REG_SEQUENCE %2.sub1, %subreg.sub0, %2.sub0, %subreg.sub1
    S_ENDPGM 0, implicit %3
`;

describe("the function table", () => {
  it("follows a changed operand through aliases, and leaves an earlier lane table alone", () => {
    const context = load(TUPLE);
    const before = context.get(laneTable);
    const sequence = context.fn.blocks[0].instructions()[2];
    sequence.operands[1].register = context.fn.registers[1];
    expect([...context.get(functionTable).lanes.values.subarray(0, 6)]).toEqual([0, 1, 1, 1, 1, 1]);
    expect([...before.values]).toEqual([0, 1, 0, 1, 1, 0]);
  });

  it("leaves SSA form with a second definition, and returns to it without", () => {
    const context = load(TUPLE);
    const table = context.get(functionTable);
    const before = contentsOf(table, context);
    const [block] = context.fn.blocks;
    const twin = block.insert(block.first.clone(), block.last);
    table.update();
    expect([table.lanes.isSsa, ...table.lanes.values.subarray(0, 6)]).toEqual([false, 0, 1, 2, 3, 4, 5]);
    expect(table.lanes.definitionOf(context.fn.registers[0])).toBe(twin);
    twin.remove();
    table.update();
    expect(contentsOf(table, context)).toBe(before);
  });

  it("follows blocks that are put between others, and removed", () => {
    const context = load(TUPLE);
    const { fn } = context;
    const [entry] = fn.blocks;
    const exit = fn.createBlock();
    exit.insert(entry.last);
    const table = context.get(functionTable);
    const fresh = () => contentsOf(new FunctionContext(fn, context.target).get(functionTable), context);
    const middle = fn.createBlock(entry);
    expect(context.get(functionTable)).toBe(table);
    expect(contentsOf(table, context)).toBe(fresh());
    fn.removeBlock(middle);
    table.update();
    expect(contentsOf(table, context)).toBe(fresh());
  });

  it("outlives tracked passes, which drop other analyses only if they edit", () => {
    const context = load(TUPLE);
    const [table, live] = [context.get(functionTable), context.get(liveness)];
    context.run(heldPass("nothing", () => {}));
    expect(context.get(liveness)).toBe(live);
    context.run(heldPass("remove", ({ fn }) => fn.blocks[0].last.remove()));
    context.run(heldPass("look", () => expect(context.get(functionTable)).toBe(table)));
    expect(context.get(liveness)).not.toBe(live);
  });

  it("is read afresh for code that reports no edits, even a copy of a tracked pass", () => {
    const context = load(TUPLE);
    const rebuild = rebuildSsaPass({ repairSsa });
    context.run({
      ...rebuild,
      run() {
        rebuild.run(context);
        context.fn.blocks[0].last.operands[1].register = context.fn.registers[0];
      },
    });
    expect(context.get(functionTable).usesOf(context.fn.registers[3])).toEqual([]);
    context.run(heldPass("look", () => context.get(functionTable)));
    context.fn.blocks[0].last.operands[1].register = context.fn.registers[3];
    expect(context.get(functionTable).usesOf(context.fn.registers[3])).toHaveLength(1);
  });

  it("says what a new one would after each standard pass, on random programs", () => {
    for (let seed = 0; seed < 24; seed++) {
      const { text, options } = generateProgram(seed);
      const context = load(text, options);
      const compare = heldPass("compare", () => {
        const fresh = new FunctionContext(context.fn, context.target).get(functionTable);
        expect(contentsOf(context.get(functionTable), context), `seed ${seed}`).toBe(contentsOf(fresh, context));
      });
      for (const pass of standardPasses()) for (const each of [pass, compare]) context.run(each);
    }
  });
});
