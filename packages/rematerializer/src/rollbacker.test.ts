import { checkAllocation } from "@ssara/checker";
import { type FunctionContext, printFunction } from "@ssara/mir-ir";
import { generateProgram, Random } from "@ssara/program-generator";
import { rebuildSsaPass } from "@ssara/rebuild-ssa";
import { repairSsa } from "@ssara/ssa-updater";
import { describe, expect, it } from "vitest";
import type { DependencyChoices } from "./remat-register.js";
import { Rematerializer } from "./rematerializer.js";
import { Rollbacker } from "./rollbacker.js";
import { handleNamed, kernel, listing, load } from "./testing/load.js";

function permutations(items: string[]): string[][] {
  if (items.length === 0) return [[]];
  return items.flatMap((item) => permutations(items.filter((other) => other !== item)).map((rest) => [item, ...rest]));
}

/** Does one random operation, which the rematerializer may refuse. */
function operate({ fn }: FunctionContext, remat: Rematerializer, random: Random) {
  const alive = remat.handles().filter((handle) => remat.isAlive(handle));
  if (alive.length === 0) return;
  const root = random.pick(alive);
  const users = remat.usersOf(root);
  const block = (random.chance(0.7) && users.length > 0 && random.pick(users).block) || random.pick(fn.blocks);
  const region = random.pick(remat.regionsIn(block));
  const choices: DependencyChoices = new Map();
  for (const handle of alive)
    if (random.chance(0.6)) choices.set(handle, random.pick([handle, ...remat.clonesOf(handle)]));
  const twin = random.pick([root.origin ?? root, ...remat.clonesOf(root)]);
  random.pick([
    () => remat.rematerializeToRegion(root, region, choices),
    () => remat.rematerializeToRegion(root, region, choices),
    () => remat.rematerializeToPosition(root, region, random.pick([region.begin, region.end]), choices),
    () => users.length > 0 && remat.transferUser(root, twin, random.pick(users)),
    () => remat.transferRegionUsers(root, twin, region),
    () => remat.transferAllUsers(root, twin),
    () => remat.deleteIfUnused(root),
  ])();
}

describe("Rollbacker", () => {
  it("restores neighbours in their order, whatever the order of deletion", () => {
    const context = load(
      kernel(`bb.0:
      %a:sreg_32 = S_MOV_B32 1
      %b:sreg_32 = S_MOV_B32 2
      %c:sreg_32 = S_MOV_B32 3
      %d:sreg_32 = S_MOV_B32 4
      bb.1:
      S_ENDPGM 0, implicit %a, implicit %b, implicit %c, implicit %d`),
    );
    const before = printFunction(context.fn);
    const remat = new Rematerializer(context);
    const rollbacker = new Rollbacker(remat);
    const [[home], [away]] = context.fn.blocks.map((block) => remat.regionsIn(block));
    for (const order of permutations(["a", "b", "c", "d"])) {
      for (const count of [3, 4]) {
        for (const name of order.slice(0, count)) remat.rematerializeToRegion(handleNamed(remat, name), away);
        expect(listing(context, 0)).toHaveLength(4 - count);
        rollbacker.rollback();
        expect(printFunction(context.fn)).toBe(before);
        expect([home.begin, away.begin]).toEqual(context.fn.blocks.map(({ first }) => first));
      }
    }
  });

  it("restores an instruction that a clone followed, be the clone recorded or not", () => {
    const context = load(
      kernel(`bb.0:
      %a:sreg_32 = S_MOV_B32 1
      %b:sreg_32 = S_MOV_B32 2
      bb.1:
      %c:sreg_32 = S_MOV_B32 3
      S_NOP 1, implicit %a
      bb.2:
      %d:sreg_32 = S_MOV_B32 4
      S_NOP 2, implicit %b
      bb.3:
      S_ENDPGM 0, implicit %c, implicit %d`),
    );
    const remat = new Rematerializer(context);
    const move = (name: string, block: number) =>
      remat.rematerializeToRegion(handleNamed(remat, name), remat.regionsIn(context.fn.blocks[block])[0]);
    move("a", 1);
    const rollbacker = new Rollbacker(remat);
    move("b", 2);
    move("c", 3);
    move("d", 3);
    expect([0, 1, 2, 3].map((block) => listing(context, block).length)).toEqual([0, 2, 2, 3]);
    rollbacker.rollback();
    expect(listing(context, 0)).toEqual(["%b = S_MOV_B32 2"]);
    expect(listing(context, 1)).toEqual(["%c = S_MOV_B32 3", "%0 = S_MOV_B32 1", "S_NOP 1, implicit %0"]);
    expect(listing(context, 2)).toEqual(["%d = S_MOV_B32 4", "S_NOP 2, implicit %b"]);
  });

  it("undoes any sequence of operations exactly, and each sequence keeps the program's meaning", () => {
    let changed = 0;
    for (let seed = 0; seed < 60; seed++) {
      const { text, options } = generateProgram(seed, { size: 30 });
      const context = load(text, options);
      if (seed % 2) context.run(rebuildSsaPass({ repairSsa }));
      const random = new Random(seed);
      const remat = new Rematerializer(context);
      const bounds = () =>
        context.fn.blocks.flatMap((block) => remat.regionsIn(block).flatMap((r) => [r.begin, r.end]));
      const levels = [0, 1, 2].map((level) => {
        const state = {
          text: printFunction(context.fn),
          bounds: bounds(),
          rollbacker: level ? new Rollbacker(remat) : undefined,
        };
        for (let step = 0; step < 12; step++) operate(context, remat, random);
        return state;
      });
      const original = load(text, options);
      expect(
        checkAllocation(original.fn, context.fn, original.target).map(({ message }) => message),
        `seed ${seed}`,
      ).toEqual([]);
      if (printFunction(context.fn) !== levels[1].text) changed++;
      for (const level of seed % 3 ? [levels[2], levels[1]] : [levels[1]]) {
        level.rollbacker?.rollback();
        expect(printFunction(context.fn), `seed ${seed}`).toBe(level.text);
        expect(bounds().every((bound, at) => bound === level.bounds[at])).toBe(true);
      }
    }
    expect(changed).toBeGreaterThan(40);
  });
});
