import { explainAllocation } from "@ssara/pipeline";
import { describe, expect, it } from "vitest";
import { reportAsText } from "../index.js";
import { crowded, GFX900, SUMMING, withSource } from "../testing/kernels.js";

const explain = (mir: string, limits = {}, more = {}) =>
  explainAllocation(mir, { target: { ...GFX900, limits }, ...more })[0];
const holdersOf = (mir: string, more = {}) =>
  explain(mir, {}, more).banks[1].holders.map(({ name, registers }) => `${name} ${registers}`);

describe("the holders at the peak", () => {
  it("are variables, addresses and lines, and come first in the summary", () => {
    expect(
      reportAsText([explain(SUMMING)])
        .split("\n")
        .slice(1, 3),
    ).toEqual([
      "  8 vgprs at the peak, k.cl:10: addresses 4, sums 2, late 1, [k.cl:10] 1",
      "    [k.cl:10] sums += in[i] * 3;",
    ]);
  });

  it("name the line in a helper for what its inlined copies share", () => {
    const source =
      "float helper(float x) {\n  return swap(lane ^ 32, x);\n}\nkernel void k() {\n  a = helper(a);\n  norm = helper(b);\n}";
    const body = `  bb.0:
    S_NOP 0, implicit-def %0:vgpr_32 @2:20<6:10
    S_NOP 0, implicit %0 @2:10<5:7
    S_NOP 0, implicit %0 @2:10<6:10
    S_ENDPGM 0`;
    expect(holdersOf(withSource(source, body))).toEqual(["k.cl:2 1"]);
  });

  it("are the same in a source with CRLF, and in one that is read from its file", () => {
    expect(holdersOf(SUMMING.replaceAll("\\0a", "\\0d\\0a"))).toEqual(holdersOf(SUMMING));
    const [field, text] = /, source: "(.*)"/.exec(SUMMING) ?? [];
    const readSource = ({ name }) => (name === "src/k.cl" ? text.split("\\0a") : undefined);
    expect(holdersOf(SUMMING.replace(field, ""), { readSource })).toEqual(holdersOf(SUMMING));
    expect(reportAsText([explain(SUMMING.replace(field, ""))])).toContain("Its source was not found");
  });

  it("are opcodes without debug information", () => {
    expect(holdersOf(crowded(5))).toEqual(["S_NOP 5"]);
  });

  it("tell apart the values that one register holds in turn", () => {
    const body = `  bb.0:
    S_NOP 0, implicit-def %0:vgpr_32 @2:9
    S_NOP 0, implicit %0 @3:1
    S_NOP 0, implicit-def %0:vgpr_32 @4:10
    S_NOP 0, implicit-def %1:vgpr_32 @4:10
    S_ENDPGM 0, implicit %0, implicit %1 @5:1`;
    const source = "void k() {\nfirst = f();\ng(first);\nsecond = f();\ng(second);";
    expect(holdersOf(withSource(source, body))).toEqual(["second 2"]);
  });

  it("are lines where a variable's name would be a guess", () => {
    const source = "void k() {\nfor (;;)\n  use(a ^ b);\nnorm = g(a ^ b) + c;\nh[i + j] += 1;\nuse(norm, i + j);";
    const body = (definition: string, first: string, second: string) => `  bb.0:
    S_NOP 0, implicit-def %0:vgpr_32 @${definition}
  bb.1:
    S_NOP 0, implicit ${first}
    S_CBRANCH_SCC1 %bb.1, implicit undef $scc @2:1
  bb.2:
    S_NOP 0, implicit %0 @${second}
    S_ENDPGM 0, implicit %0 @6:1`;
    // It is shared with an earlier line, hoisted above a loop, or an index.
    expect(holdersOf(withSource(source, body("4:12", "%0 @3:3", "4:8")))).toEqual(["k.cl:4 1"]);
    expect(holdersOf(withSource(source, body("4:17", "$exec @3:3", "6:1")))).toEqual(["k.cl:4 1"]);
    expect(holdersOf(withSource(source.replace("{", "{ int h[9];"), body("5:5", "$exec @3:3", "5:10")))).toEqual([
      "k.cl:5 1",
    ]);
  });

  it("take a name from debug information only if the register is the variable's value", () => {
    const body = (expression: string) => `  bb.0:
    S_NOP 0, implicit-def %0:vgpr_32 @2:9
    DBG_VALUE %0, $noreg, !4, !DIExpression(${expression}) @2:9
    S_ENDPGM 0, implicit %0 @3:1`;
    const holders = (expression: string) =>
      holdersOf(withSource("void k() {\nfirst = f();\n}", body(expression), '!4 = !DILocalVariable(name: "named")'));
    expect(holders("DW_OP_constu, 5, DW_OP_swap, DW_OP_xderef, DW_OP_LLVM_fragment, 0, 32")).toEqual(["named 1"]);
    expect(holders("DW_OP_plus_uconst, 16, DW_OP_stack_value")).toEqual(["first 1"]);
  });
});

describe("the source's outline", () => {
  it("has the function's lines, and inlined ones under their call", () => {
    const { outline, outlineOf, sourceOf } = explain(SUMMING).listing;
    expect(outline.map(({ line, depth }) => `${" ".repeat(depth)}${line}`)).toEqual([
      "5",
      "6",
      "7",
      " 2",
      "8",
      "9",
      "10",
      "11",
    ]);
    expect(outline[3]).toMatchObject({ routine: "helper", parent: 2, text: "  float twice = x + x;" });
    // The label and the second zero have no location, and take their neighbours'.
    expect([0, 6, 7].map((row) => outline[outlineOf[sourceOf[row]]].line)).toEqual([7, 7, 10]);
  });

  it("survives metadata that runs in circles", () => {
    const knotted = SUMMING.replace("inlinedAt: !11", "inlinedAt: !12").replace(
      /!3 = .*/,
      "!3 = !DILexicalBlock(scope: !3, file: !1)",
    );
    expect(knotted).toMatch(/!12 = .*inlinedAt: !12/);
    expect(explain(knotted).banks[1].peak).toBe(8);
  });
});

describe("what to do without", () => {
  it("puts what the loop never reads first, and gives each event its holder, cost and reason", () => {
    const { candidates, events } = explain(SUMMING, { vgpr: 6 });
    expect(candidates.map(({ name, isReadInLoop }) => `${name} ${isReadInLoop}`).slice(0, 3)).toEqual([
      "addresses false",
      "late false",
      "addresses true",
    ]);
    expect(candidates[0].saving).toBeGreaterThan(candidates[2].saving);
    const spills = events.filter(({ kind }) => kind === "spill");
    expect(spills.length).toBeGreaterThan(0);
    for (const { holder, why, cycles } of spills) {
      expect(["addresses", "late"]).toContain(holder);
      expect(why).toBe("it is live at k.cl:10, among 8 vgprs where 6 fit");
      expect(cycles).toBeGreaterThan(0);
    }
    expect(events.map(({ why }) => why).join()).not.toMatch(/%\d|bb\./);
  });
});
