import type { Block } from "@ssara/mir-ir";
import { describe, expect, it } from "vitest";
import type { DependencyChoices, RematRegister } from "./remat-register.js";
import { Rematerializer } from "./rematerializer.js";
import { handleNamed, kernel, listing, load } from "./testing/load.js";

function setUp(body: string) {
  const context = load(kernel(body));
  const remat = new Rematerializer(context);
  const { blocks } = context.fn;
  return {
    context,
    remat,
    blocks,
    named: (name: string) => handleNamed(remat, name),
    region: (block: number, at = 0) => remat.regionsIn(blocks[block])[at],
    code: (block: number) => listing(context, block),
  };
}

const names = (handles: RematRegister[]) => handles.map(({ register }) => register.name);
const wholeBlock = (block: Block) => ({ block, begin: block.first, end: undefined });

const DIAMOND = `bb.0:
  %base:vgpr_32 = V_MOV_B32_e32 1, VALU
  %left:vgpr_32 = V_ADD_U32_e32 2, %base, VALU
  %right:vgpr_32 = V_ADD_U32_e32 3, %base, VALU
  %top:vgpr_32 = V_XOR_B32_e32 %left, %right, VALU
  bb.1:
  S_NOP 1, implicit %top
  bb.2:
  S_NOP 2, implicit %top
  S_ENDPGM 0`;

describe("Rematerializer", () => {
  it("finds the recomputable registers, their dependencies and their users", () => {
    const { remat, named, region, blocks } = setUp(DIAMOND);
    expect(names(remat.handles())).toEqual(["base", "left", "right", "top"]);
    expect(names(remat.dependenciesOf(named("top")))).toEqual(["left", "right"]);
    expect(remat.usersOf(named("top"))).toEqual([blocks[1].first, blocks[2].first]);
    expect(remat.usersOf(named("top"), region(2))).toEqual([blocks[2].first]);
  });

  it("looks only in the regions that it is given", () => {
    const context = load(kernel(DIAMOND));
    const [block] = context.fn.blocks;
    const [, left, , top] = block.instructions();
    const remat = new Rematerializer(context, [{ block, begin: left, end: top }]);
    expect(names(remat.handles())).toEqual(["left", "right"]);
    expect(remat.dependenciesOf(handleNamed(remat, "left"))).toEqual([]);
    expect(() => new Rematerializer(context, [wholeBlock(block), { block, begin: left, end: top }])).toThrow(
      /overlaps/,
    );
    expect(() => new Rematerializer(context, [wholeBlock(context.fn.blocks[2])])).toThrow(/terminator/);
  });

  it("clones a shared dependency once, and keeps the originals while they have users", () => {
    const { remat, named, region, code } = setUp(DIAMOND);
    const choices: DependencyChoices = new Map();
    remat.rematerializeToRegion(named("top"), region(1), choices);
    expect(code(1)).toEqual([
      "%0 = V_MOV_B32 1",
      "%1 = V_ADD_U32 2, %0",
      "%2 = V_ADD_U32 3, %0",
      "%3 = V_XOR_B32 %1, %2",
      "S_NOP 1, implicit %3",
    ]);
    expect(names([...choices.keys()])).toEqual(["base", "left", "right"]);
    expect(code(0)).toHaveLength(4);
  });

  it("reuses a dependency, or replaces it by an earlier clone", () => {
    const { remat, named, region, code } = setUp(DIAMOND);
    const first: DependencyChoices = new Map([[named("base"), named("base")]]);
    remat.rematerializeToRegion(named("top"), region(1), first);
    first.delete(named("right"));
    remat.rematerializeToRegion(named("top"), region(2), first);
    expect(code(0)).toEqual(["%base = V_MOV_B32 1"]);
    expect(code(2).slice(0, 3)).toEqual(["%3 = V_ADD_U32 3, %base", "%4 = V_XOR_B32 %0, %3", "S_NOP 2, implicit %4"]);
    const wrong = new Map([[named("base"), named("left")]]);
    expect(() => remat.rematerializeToRegion(remat.clonesOf(named("left"))[0], region(2), wrong)).toThrow(/not clones/);
  });

  it("tells listeners of creations, and of deletions with users before dependencies", () => {
    const { remat, named, region } = setUp(DIAMOND);
    const events: string[] = [];
    remat.addListener({
      created: (handle) => events.push(`+${handle.origin?.register.name}:${remat.usersOf(handle).length}`),
      willDelete: (handle) => events.push(`-${handle.register.name}:${remat.isAlive(handle)}`),
    });
    const clone = remat.rematerializeToPosition(named("top"), region(1), region(1).end);
    expect(clone && remat.transferAllUsers(named("top"), clone)).toBe(true);
    expect(events.join(" ")).toBe("+base:0 +left:0 +right:0 +top:0 -top:true -right:true -left:true -base:true");
    expect(remat.isAlive(named("top"))).toBe(false);
    expect(remat.obstacleTo(named("top"), region(2), region(2).end)).toMatch(/deleted/);
  });

  it("clones clones, into a region that was emptied too", () => {
    const { remat, named, region, code } = setUp(`bb.0:
      %a:vgpr_32 = V_MOV_B32_e32 1, VALU
      bb.1:
      bb.2:
      S_ENDPGM 0, implicit %a`);
    const first = remat.rematerializeToRegion(named("a"), region(2)) as RematRegister;
    expect([region(0).begin, code(0)]).toEqual([undefined, []]);
    const second = remat.rematerializeToRegion(first, region(0)) as RematRegister;
    expect(second.origin).toBe(named("a"));
    expect(region(0).begin).toBe(second.definitions[0]);
    expect([remat.findClone(named("a"), region(0)), remat.findClone(named("a"), region(1))]).toEqual([
      second,
      undefined,
    ]);
    expect(remat.transferRegionUsers(first, second, region(2))).toBe(true);
    expect([code(0), code(2)]).toEqual([["%1 = V_MOV_B32 1"], ["S_ENDPGM 0, implicit %1"]]);
    expect(remat.clonesOf(named("a"))).toEqual([second]);
  });

  it("transfers one user, but not one that the clone does not reach", () => {
    const { remat, named, region, blocks } = setUp(DIAMOND);
    const [early, late] = remat.usersOf(named("top"));
    const clone = remat.rematerializeToPosition(named("top"), region(2), blocks[2].first) as RematRegister;
    expect(remat.transferAllUsers(named("top"), clone)).toBe(false);
    expect(remat.transferUser(named("top"), clone, early)).toBe(false);
    expect(remat.transferUser(named("top"), clone, late)).toBe(true);
    expect([remat.usersOf(named("top")), remat.usersOf(clone)]).toEqual([[early], [late]]);
  });

  it("serves a PHI at the end of its predecessor", () => {
    const { remat, named, region, code } = setUp(`bb.0:
      %a:sreg_32 = S_MOV_B32 1
      S_CBRANCH_SCC1 %bb.2, implicit undef $scc
      bb.1:
      S_BRANCH %bb.2
      bb.2:
      %p:sreg_32 = PHI %a, %bb.0, %a, %bb.1
      S_ENDPGM 0, implicit %p`);
    remat.rematerializeToRegion(named("a"), region(1));
    expect([code(1)[0], code(2)[0]]).toEqual(["%0 = S_MOV_B32 1", "%p = PHI %a, %bb.0, %0, %bb.1"]);
  });

  it("clones all parts of a register that is defined in parts", () => {
    const { remat, named, region, code } = setUp(`bb.0:
      undef %pair.sub0:vreg_64 = V_MOV_B32_e32 1, VALU
      undef %twice.sub0:vreg_64 = V_MOV_B32_e32 2, VALU
      %pair.sub1:vreg_64 = V_ADD_U32_e32 4, %pair.sub0, VALU
      %twice.sub0:vreg_64 = V_MOV_B32_e32 3, VALU
      bb.1:
      S_ENDPGM 0, implicit %pair, implicit %twice.sub0`);
    expect(names(remat.handles())).toEqual(["pair"]);
    remat.rematerializeToRegion(named("pair"), region(1));
    expect(code(1).slice(0, 2)).toEqual(["undef %0.sub0 = V_MOV_B32 1", "%0.sub1 = V_ADD_U32 4, %0.sub0"]);
    expect(code(0)).toHaveLength(2);
  });

  it("refuses an input whose lanes have been overwritten, and no other", () => {
    const { remat, named, region, code } = setUp(`bb.0:
      %x:vreg_64 = COPY $vgpr0_vgpr1
      %low:vgpr_32 = V_ADD_U32_e32 1, %x.sub0, VALU
      %high:vgpr_32 = V_ADD_U32_e32 1, %x.sub1, VALU
      bb.1:
      %x.sub1:vreg_64 = V_MOV_B32_e32 0, VALU
      bb.2:
      S_ENDPGM 0, implicit %low, implicit %high, implicit %x`);
    expect(remat.obstacleTo(named("high"), region(2), region(2).end)).toBe(
      "%high reads %x, which is not available there",
    );
    expect(remat.rematerializeToRegion(named("high"), region(2))).toBeUndefined();
    expect(remat.obstacleTo(named("high"), region(1), region(1).begin)).toBeUndefined();
    expect(code(2)).toHaveLength(1);
    expect(remat.rematerializeToRegion(named("low"), region(2))).toBeDefined();
  });

  it("refuses to pass a change of MODE, to overwrite SCC, or to miss sleeping threads", () => {
    const { remat, named, region, blocks } = setUp(`bb.0:
      %float:vgpr_32 = nofpexcept V_CVT_F32_I32_e32 1, implicit $mode, VALU
      %v:vgpr_32 = V_MOV_B32_e32 1, VALU
      %s:sreg_32 = S_AND_B32 1, 3, implicit-def dead $scc
      %saved:sreg_64 = COPY $exec
      $exec = S_AND_B64_term $exec, 5, implicit-def dead $scc
      S_CBRANCH_EXECZ %bb.2, VALU
      bb.1:
      S_SETREG_IMM32_B32 3, 2305, implicit-def $mode, implicit $mode
      S_CMP_EQ_U32 0, 1, implicit-def $scc
      %picked:sreg_32 = S_CSELECT_B32 1, 0, implicit $scc
      bb.2:
      $exec = S_OR_B64 $exec, %saved, implicit-def dead $scc
      S_ENDPGM 0, implicit %float, implicit %v, implicit %s`);
    expect(remat.obstacleTo(named("float"), region(1), region(1).end)).toBeUndefined();
    expect(remat.obstacleTo(named("float"), region(2, 1), region(2, 1).end)).toMatch(/\$mode/);
    expect(remat.obstacleTo(named("s"), region(1, 1), blocks[1].last)).toMatch(/live register/);
    expect(remat.obstacleTo(named("v"), region(2), region(2).end)).toMatch(/switched off/);
    expect(remat.obstacleTo(named("v"), region(2, 1), region(2, 1).end)).toBeUndefined();
  });

  it("clears the kill flags that it outdates, and does not let debug values keep a register alive", () => {
    const { remat, named, region, code } = setUp(`bb.0:
      %x:vgpr_32 = COPY $vgpr0
      %a:vgpr_32 = V_ADD_U32_e32 1, %x, VALU
      DBG_VALUE %a, $noreg
      S_NOP 0, implicit killed %x
      bb.1:
      S_NOP 1, implicit %a
      DBG_VALUE %a, $noreg`);
    remat.rematerializeToRegion(named("a"), region(1));
    expect(code(0).slice(1)).toEqual(["DBG_VALUE $noreg, $noreg", "S_NOP 0, implicit %x"]);
    expect(code(1)).toEqual(["%0 = V_ADD_U32 1, %x", "S_NOP 1, implicit %0", "DBG_VALUE %0, $noreg"]);
  });
});
