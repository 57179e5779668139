/* Operands whose place matters, whatever they hold. */
import { FLOAT, isMutable } from "./arithmetic.js";
import { tupleName } from "./machines.js";
import { def, type Part, spell, use, type Writer, whole } from "./writer.js";

/** A new tuple in which each dword is a copy of some value, or is left undefined. */
function tupleWithHoles(w: Writer, bank: "vgpr" | "sgpr", dwords: number): { tuple: Part; holes: number[] } {
  const { value } = w.fresh(bank, dwords, { isPrivate: true });
  const defined = w.random.below(dwords);
  const holes: number[] = [];
  for (let first = 0; first < dwords; first++) {
    const piece: Part = { value, first, dwords: 1, def: first === holes.length ? "undef" : "plain" };
    if (first !== defined && w.random.chance(0.4)) holes.push(first);
    else w.emit`${piece} = COPY ${w.input(bank, 1)}`;
  }
  return { tuple: whole(value), holes };
}

/** A read at an index from one dword of a tuple, or a write at an index. */
export function indexed(w: Writer): void {
  const { random } = w;
  const bank = random.pick(["vgpr", "sgpr"] as const);
  const dwords = random.pick([2, 4, 8, 16].filter((size) => size <= w.plan.widest));
  const implicit = bank === "vgpr" ? "implicit $m0, implicit $exec" : "implicit $m0";
  if (random.chance(0.25)) {
    const [tuple, element] = [w.input(bank, dwords, isMutable), w.input(bank, 1)];
    const opcode = `${bank[0].toUpperCase()}_INDIRECT_REG_WRITE_MOVREL_B32_V${dwords}`;
    w.emit`$m0 = COPY ${w.input("sgpr", 1)}`;
    // The immediate is LLVM's number for the subregister index sub0.
    w.emit`${def(tuple)} = ${opcode} ${tuple}, ${element}, 3, ${implicit}`;
    return;
  }
  const built = random.chance(0.7) ? tupleWithHoles(w, bank, dwords) : { tuple: w.input(bank, dwords), holes: [] };
  // The tuple may be the half of a register, if that is not all holes.
  const half = dwords / 2;
  const isHalf = half > 1 && built.holes.filter((hole) => hole >= half).length < half && random.chance(0.3);
  const tuple = isHalf ? { ...built.tuple, first: built.tuple.first + half, dwords: half } : built.tuple;
  const first = tuple.first + (random.chance(0.7) ? 0 : random.below(tuple.dwords));
  const flag = built.holes.includes(first) || random.chance(0.1) ? "undef " : "";
  const base = `${flag}%${tuple.value.number}.${tupleName("sub", first, 1)}`;
  const opcode = bank === "vgpr" ? "V_MOVRELS_B32_e32" : "S_MOVRELS_B32";
  w.emit`$m0 = COPY ${w.input("sgpr", 1)}`;
  w.emit`${w.output(bank, 1)} = ${opcode} ${base}, ${implicit}, implicit ${tuple}`;
}

/** An early clobber beside an input of which some dwords are undefined. */
export function clobberBesideHoles(w: Writer): void {
  const bank = w.random.pick(["vgpr", "sgpr"] as const);
  const { tuple } = tupleWithHoles(w, bank, Math.min(w.plan.widest, w.random.pick([2, 4])));
  const result = { ...w.fresh(bank, w.random.pick([1, 2])), def: "early-clobber" } as const;
  const exec = bank === "vgpr" ? ", implicit $exec" : "";
  w.emit`S_NOP 0, implicit-def ${result}, implicit ${tuple}${exec}`;
}

/** Two sources that must be one register, which may hold nothing. */
export function twinSources(w: Writer): void {
  const { random } = w;
  const twin = w.input(random.pick(["vgpr", "sgpr"] as const), 1);
  const other = w.input("vgpr", 1);
  const [first, second] = [0, 1].map(() => (random.chance(0.3) ? "undef " : ""));
  const results = [w.fresh("vgpr", 1), w.mask()];
  const sources = `0, ${first}${spell(use(twin))}, 0, ${spell(other)}, 0, ${second}${spell(use(twin))}`;
  w.emit`${results} = V_DIV_SCALE_F32_e64 ${sources}, 0, 0, ${FLOAT}`;
}
