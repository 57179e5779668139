/* The EXEC idioms are those that LLVM's SILowerControlFlow and SIOptimizeVGPRLiveRange leave before allocation. */
import type { Label } from "./listing.js";
import type { Body } from "./uniform-flow.js";
import { def, type Part, use, type Writer } from "./writer.js";

const IF_NONE = "S_CBRANCH_EXECZ @, implicit $exec";
const IF_ANY = "S_CBRANCH_EXECNZ @, implicit $exec";

const execOf = (w: Writer): string => (w.machine.waveSize === 32 ? "$exec_lo" : "$exec");
const sizeOf = (w: Writer): string => `B${w.machine.waveSize}`;

function condition(w: Writer, value: Part = w.input("vgpr", 1)): Part {
  const mask = w.mask();
  w.emit`${mask} = V_CMP_LT_U32_e64 ${w.random.below(64)}, ${value}, implicit $exec`;
  return use(mask);
}

/** No uniform branch may leave code that runs under a mask of its own. */
function masked(w: Writer, body: Body): void {
  const { exits } = w;
  w.exits = [];
  body();
  w.exits = exits;
}

/** Switches off the threads that fail a test, and returns the mask to restore: all threads, or only those. */
function narrow(w: Writer, skipTo: Label, savesOthers: boolean): Part {
  const test = condition(w);
  const [all, passing] = [w.mask(), w.mask()];
  const saved = savesOthers ? w.mask() : all;
  w.emit`${all} = COPY ${execOf(w)}, implicit-def ${execOf(w)}`;
  w.emit`${passing} = S_AND_${sizeOf(w)} ${use(all)}, ${test}, implicit-def dead $scc`;
  if (savesOthers) w.emit`${saved} = S_XOR_${sizeOf(w)} ${use(passing)}, ${use(all)}, implicit-def dead $scc`;
  w.emit`${execOf(w)} = S_MOV_${sizeOf(w)}_term ${use(passing)}`;
  w.listing.branch(IF_NONE, skipTo);
  return use(saved);
}

function restore(w: Writer, saved: Part): void {
  w.emit`${execOf(w)} = S_OR_${sizeOf(w)} ${execOf(w)}, ${saved}, implicit-def $scc`;
}

export function divergentIf(w: Writer, [body]: Body[]): void {
  const join = w.listing.label();
  const partial = w.random.chance(0.3) ? w.fresh("vgpr", 1, { isPrivate: true }) : undefined;
  if (partial) w.emit`${partial} = IMPLICIT_DEF`;
  const saved = narrow(w, join, false);
  w.region(() => {
    masked(w, body);
    if (partial) w.opaque(partial, [w.input("vgpr", 1)]);
  });
  w.listing.jump(join);
  restore(w, saved);
  if (partial) w.opaque(undefined, [use(partial)]);
}

export function divergentIfElse(w: Writer, [first, second]: Body[]): void {
  const { listing, random } = w;
  const [flow, join] = [listing.label(), listing.label()];
  const forSecond = random.chance(0.5) ? w.fresh("vgpr", w.width("vgpr"), { isPrivate: true }) : undefined;
  const result = random.chance(0.7) ? w.fresh("vgpr", w.width("vgpr"), { isPrivate: true }) : undefined;
  if (forSecond) w.opaque(forSecond, [w.input("vgpr", 1)]);
  if (result) w.emit`${result} = IMPLICIT_DEF`;
  const others = narrow(w, flow, true);
  w.region(() => {
    masked(w, first);
    if (result) w.opaque(result, [w.input("vgpr", 1)]);
  });
  if (forSecond) w.emit`${forSecond} = IMPLICIT_DEF`;
  listing.jump(flow);
  const saved = w.mask();
  w.emit`${saved} = S_OR_SAVEEXEC_${sizeOf(w)} ${others}, implicit-def $exec, implicit-def $scc, implicit $exec`;
  w.emit`${execOf(w)} = S_XOR_${sizeOf(w)}_term ${execOf(w)}, ${use(saved)}, implicit-def $scc`;
  listing.branch(IF_NONE, join);
  w.region(() => {
    masked(w, second);
    if (forSecond) w.opaque(undefined, [use(forSecond)]);
    if (result) w.opaque(result, [w.input("vgpr", 1)]);
  });
  listing.jump(join);
  restore(w, use(saved));
  if (result) w.admit(result);
}

/** An `if` that ends with another. The outer one's restore serves both. */
export function collapsedIf(w: Writer, [outer, inner]: Body[]): void {
  const join = w.listing.label();
  const saved = narrow(w, join, false);
  w.region(() => {
    masked(w, outer);
    const test = condition(w);
    const passing = w.mask();
    w.emit`${passing} = S_AND_${sizeOf(w)} ${execOf(w)}, ${test}, implicit-def dead $scc`;
    w.emit`${execOf(w)} = S_MOV_${sizeOf(w)}_term ${use(passing)}`;
    w.listing.branch(IF_NONE, join);
    masked(w, inner);
  });
  w.listing.jump(join);
  restore(w, saved);
}

export function divergentLoop(w: Writer, [body]: Body[]): void {
  const header = w.listing.label();
  const [done, count] = [w.mask(), w.fresh("vgpr", 1, { isMutable: false })];
  w.emit`${count} = COPY ${w.input("vgpr", 1)}`;
  w.emit`${done} = S_MOV_${sizeOf(w)} 0`;
  w.listing.jump(header);
  masked(w, body);
  w.emit`${count} = V_ADD_U32_e64 1, ${use(count)}, 0, implicit $exec`;
  w.emit`${done} = S_OR_${sizeOf(w)} ${condition(w, use(count))}, ${use(done)}, implicit-def $scc`;
  w.emit`${execOf(w)} = S_ANDN2_${sizeOf(w)}_term ${execOf(w)}, ${use(done)}, implicit-def $scc`;
  w.listing.branch(IF_ANY, header);
  restore(w, use(done));
}

/** Runs an instruction that needs a scalar operand once for each value that the threads have for it. */
export function waterfall(w: Writer): void {
  const { listing } = w;
  const header = listing.label();
  const offset = w.input("vgpr", 1);
  const own = w.random.chance(0.5) ? w.fresh("vgpr", 2, { isPrivate: true }) : undefined;
  if (own) w.opaque(own, [offset]);
  const operand = own ? use(own) : w.input("vgpr", 2);
  const [all, matching, before] = [w.mask(), w.mask(), w.mask()];
  const uniform = w.fresh("sgpr", 2, { isPrivate: true });
  w.emit`${all} = S_MOV_${sizeOf(w)} ${execOf(w)}`;
  listing.jump(header);
  for (const at of [0, 1]) {
    const piece: Part = { ...def(uniform), first: at, dwords: 1, def: at === 0 ? "undef" : "plain" };
    w.emit`${piece} = V_READFIRSTLANE_B32 ${{ ...operand, first: operand.first + at, dwords: 1 }}, implicit $exec`;
  }
  w.emit`${matching} = V_CMP_EQ_U64_e64 ${use(uniform)}, ${operand}, implicit $exec`;
  w.emit`${before} = S_AND_SAVEEXEC_${sizeOf(w)} ${use(matching)}, implicit-def $exec, implicit-def dead $scc, implicit $exec`;
  listing.jump(listing.label());
  w.emit`${w.fresh("vgpr", 1)} = GLOBAL_LOAD_DWORD_SADDR ${use(uniform)}, ${offset}, 0, 0, implicit $exec :: (load (s32), addrspace 1)`;
  if (own) w.emit`${own} = IMPLICIT_DEF`;
  w.emit`${execOf(w)} = S_XOR_${sizeOf(w)}_term ${execOf(w)}, ${use(before)}, implicit-def dead $scc`;
  listing.branch(IF_ANY, header);
  w.emit`${execOf(w)} = S_MOV_${sizeOf(w)} ${use(all)}`;
}
