import * as arithmetic from "./arithmetic.js";
import * as constraints from "./constraints.js";
import * as divergent from "./divergent-flow.js";
import { lateLoads } from "./late-loads.js";
import * as places from "./places.js";
import type { Statement, StatementKind } from "./plan.js";
import { Random } from "./random.js";
import * as uniform from "./uniform-flow.js";
import { wholeWave } from "./whole-wave.js";
import type { Writer } from "./writer.js";

type Write = (w: Writer, bodies: uniform.Body[], statement: Statement, isFlagLive: boolean) => void;

const WRITERS: Record<StatementKind, Write> = {
  vector: arithmetic.vector,
  scalar: arithmetic.scalar,
  load: arithmetic.load,
  "scalar-load": arithmetic.scalarLoad,
  store: arithmetic.store,
  wide: arithmetic.wide,
  gather: arithmetic.gather,
  copy: arithmetic.copy,
  rotate: arithmetic.rotate,
  constant: (w, _bodies, _statement, isFlagLive) => arithmetic.constant(w, !isFlagLive),
  "cross-bank": arithmetic.crossBank,
  half: arithmetic.half,
  debug: arithmetic.debug,
  tied: constraints.tied,
  "early-clobber": constraints.earlyClobber,
  matrix: constraints.matrix,
  bundle: constraints.bundle,
  fixed: constraints.fixed,
  call: constraints.call,
  break: uniform.leave,
  "live-scc": uniform.liveScc,
  "live-vcc": uniform.liveVcc,
  "uniform-if": (w, bodies, statement) => uniform.uniformIf(w, bodies, statement.bodies[1].length > 0),
  "uniform-loop": uniform.uniformLoop,
  "while-loop": uniform.whileLoop,
  irreducible: uniform.irreducible,
  waterfall: divergent.waterfall,
  "divergent-if": divergent.divergentIf,
  "divergent-if-else": divergent.divergentIfElse,
  "collapsed-if": divergent.collapsedIf,
  "divergent-loop": divergent.divergentLoop,
  indexed: places.indexed,
  "clobber-beside-holes": places.clobberBesideHoles,
  "twin-sources": places.twinSources,
  "whole-wave": wholeWave,
  "late-loads": lateLoads,
};

/** The statements without bodies that write SCC or VCC, or end a block. */
const DISTURB_FLAGS: readonly StatementKind[] = ["scalar", "call", "break", "waterfall", "whole-wave"];

/** Writes a statement. While a flag is live, one that would disturb it gives way to its bodies. */
export function writeStatement(w: Writer, statement: Statement, isFlagLive = false): void {
  const { kind, seed } = statement;
  const random = new Random(seed);
  const bodies = statement.bodies.map((body) => () => {
    for (const inner of body) writeStatement(w, inner, isFlagLive || kind === "live-scc" || kind === "live-vcc");
    w.random = random;
  });
  w.random = random;
  if (isFlagLive && (bodies.length > 0 || DISTURB_FLAGS.includes(kind))) for (const body of bodies) body();
  else WRITERS[kind](w, bodies, statement, isFlagLive);
}
