import type { Label } from "./listing.js";
import { def, type Part, use, type Writer } from "./writer.js";

/** Writes one of a statement's bodies. */
export type Body = () => void;

const IF_SCC = "S_CBRANCH_SCC1 @, implicit $scc";
const TERMINATOR_RESULTS = 0.3;

function compare(w: Writer, value: Part = w.input("sgpr", 1)): void {
  w.emit`S_CMP_LT_U32 ${value}, ${w.random.below(64)}, implicit-def $scc`;
}

/** Branches on SCC. At times a terminator with a result comes first, which leaves SCC as it is. */
function branch(w: Writer, to: Label, otherwise?: Label): void {
  if (w.random.chance(TERMINATOR_RESULTS)) {
    const dwords = w.random.pick([1, 2]);
    const input = w.input("sgpr", dwords);
    const result = input.value.isMutable && w.random.chance(0.5) ? def(input) : w.output("sgpr", dwords);
    w.emit`${result} = S_MOV_B${32 * dwords}_term ${input}`;
  }
  w.listing.branch(IF_SCC, to, otherwise);
}

function select(w: Writer, inputs: readonly Part[]): void {
  w.emit`${w.output("sgpr", 1)} = S_CSELECT_B32 ${inputs}, implicit $scc`;
}

/** Starts a count, and returns what steps and tests it. A test that never changed would keep a loop from ending. */
function counter(w: Writer): () => void {
  const count = w.fresh("sgpr", 1, { isMutable: false });
  w.emit`${count} = S_MOV_B32 0`;
  return () => {
    w.emit`${def(count)} = S_ADD_I32 ${use(count)}, 1, implicit-def dead $scc`;
    compare(w, use(count));
  };
}

function withExits(w: Writer, exits: readonly Label[], body: Body): void {
  const outer = w.exits;
  w.exits = [...outer, ...exits];
  w.region(body);
  w.exits = outer;
}

/** Writes a branch that some path goes around, so that what its terminators define must not come into scope. */
function outOfScope(w: Writer, write: Body): void {
  const scope = [...w.scope];
  write();
  w.scope = scope;
}

export function liveScc(w: Writer, [body]: Body[]): void {
  compare(w);
  body();
  select(w, [w.input("sgpr", 1), w.input("sgpr", 1)]);
}

/** In wave32 the operand is `$vcc_lo` to llc's printer and `$vcc` to its parser. */
export function liveVcc(w: Writer, [body]: Body[]): void {
  w.emit`V_CMP_LT_U32_e32 ${w.input("vgpr", 1)}, ${w.input("vgpr", 1)}, implicit-def $vcc, implicit $exec`;
  body();
  w.emit`${w.output("vgpr", 1)} = V_CNDMASK_B32_e32 0, ${w.input("vgpr", 1)}, implicit $vcc, implicit $exec`;
}

/** With no second body, the edge that skips the first is critical. SCC may stay live along the edges. */
export function uniformIf(w: Writer, [first, second]: Body[], hasElse: boolean): void {
  const { listing, random } = w;
  const join = listing.label();
  const other = hasElse ? listing.label() : join;
  const keepsScc = random.chance(0.3);
  const inputs = [w.input("sgpr", 1), w.input("sgpr", 1)];
  const result = hasElse ? w.fresh(random.pick(["vgpr", "sgpr"] as const), 2, { isMutable: true }) : undefined;
  const arm = (body: Body): void =>
    w.region(() => {
      if (keepsScc) {
        listing.current.liveIns = "$scc";
        select(w, inputs);
      }
      body();
      if (result) w.opaque(result, [w.input(result.value.bank, 1)]);
    });
  compare(w);
  branch(w, other);
  arm(first);
  if (hasElse) {
    listing.jump(join, other);
    arm(second);
  }
  listing.jump(join);
  if (result) w.admit(result);
}

export function uniformLoop(w: Writer, [body]: Body[]): void {
  const { listing } = w;
  const [header, latch, exit] = [listing.label(), listing.label(), listing.label()];
  const step = counter(w);
  listing.jump(header);
  const end = (): void => {
    step();
    branch(w, header, exit);
  };
  if (w.random.chance(0.5)) {
    withExits(w, [latch, exit], body);
    listing.jump(latch);
    outOfScope(w, end);
  } else {
    // Nothing leaves early, so what the loop defines is still in scope after it.
    body();
    end();
  }
}

export function whileLoop(w: Writer, [body]: Body[]): void {
  const { listing } = w;
  const [header, exit] = [listing.label(), listing.label()];
  const step = counter(w);
  listing.jump(header);
  step();
  branch(w, exit);
  withExits(w, [header, exit], body);
  listing.jump(header, exit);
}

/** A cycle that is entered at its first two parts. Each part goes on to the next, or to any. */
export function irreducible(w: Writer, bodies: Body[]): void {
  const { listing, random } = w;
  const parts = [...bodies, undefined].map(() => listing.label());
  const step = counter(w);
  compare(w);
  branch(w, parts[1], parts[0]);
  for (const [at, body] of bodies.entries()) {
    withExits(w, parts, body);
    step();
    const others = parts.filter((part) => part !== parts[at + 1]);
    outOfScope(w, () => branch(w, at + 1 === bodies.length ? parts[0] : random.pick(others), parts[at + 1]));
  }
}

/** A `break` or `continue` of any uniform loop around. */
export function leave(w: Writer): void {
  if (w.exits.length === 0) return;
  compare(w);
  branch(w, w.random.pick(w.exits));
}
