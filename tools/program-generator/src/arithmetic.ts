import type { BankName } from "./machines.js";
import { def, type Part, spell, use, type Value, type Writer, whole } from "./writer.js";

export const FLOAT = "implicit $mode, implicit $exec";
const SUFFIXES = ["", "", "X2", "X3", "X4"];

export const isMutable = (value: Value): boolean => value.isMutable;

export function anyBank(w: Writer): BankName {
  return w.random.pick<BankName>(["vgpr", "vgpr", "sgpr", w.machine.matrix === "mfma" ? "agpr" : "vgpr"]);
}

export function vector(w: Writer): void {
  const v = (dwords = 1): Part => w.input("vgpr", dwords);
  const form = w.random.below(5);
  if (form === 0) w.emit`${w.output("vgpr", 1)} = V_ADD_U32_e64 ${w.input("sgpr", 1)}, ${v()}, 0, implicit $exec`;
  else if (form === 1) w.emit`${w.output("vgpr", 1)} = V_MAD_U32_U24_e64 ${v()}, ${v()}, ${v()}, 0, implicit $exec`;
  else if (form === 2) w.emit`${w.output("vgpr", 2)} = V_ADD_F64_e64 0, ${v(2)}, 0, ${v(2)}, 0, 0, ${FLOAT}`;
  else w.emit`${w.output("vgpr", 1)} = ${w.random.pick(["V_MUL_F32_e32", "V_SUB_F32_e32"])} ${v()}, ${v()}, ${FLOAT}`;
}

export function scalar(w: Writer): void {
  const [opcode, dwords] = w.random.pick([
    ["S_ADD_I32", 1],
    ["S_LSHL_B32", 1],
    ["S_XOR_B64", 2],
  ] as const);
  const inputs = [w.input("sgpr", dwords), w.input("sgpr", dwords)];
  w.emit`${w.output("sgpr", dwords)} = ${opcode} ${inputs}, implicit-def dead $scc`;
}

export function load(w: Writer): void {
  const dwords = Math.min(4, w.width("vgpr"));
  const address = w.input("vgpr", 2);
  const offset = 4 * w.random.below(256);
  const memory = `(load (s${32 * dwords}), align 4, addrspace 1)`;
  w.emit`${w.output("vgpr", dwords)} = GLOBAL_LOAD_DWORD${SUFFIXES[dwords]} ${address}, ${offset}, 0, implicit $exec :: ${memory}`;
}

export function store(w: Writer): void {
  const dwords = Math.min(4, w.width("vgpr"));
  const inputs = [w.input("vgpr", 2), w.input("vgpr", dwords)];
  w.emit`GLOBAL_STORE_DWORD${SUFFIXES[dwords]} ${inputs}, 0, 0, implicit $exec :: (store (s${32 * dwords}), align 4, addrspace 1)`;
}

/** Half of these read memory that never changes, and so can be recomputed. */
export function scalarLoad(w: Writer): void {
  const dwords = Math.min(16, w.width("sgpr"));
  const base = w.input("sgpr", 2);
  const access = w.random.chance(0.5) ? "dereferenceable invariant load" : "volatile load";
  const memory = `(${access} (s${32 * dwords}), align 4, addrspace 4)`;
  const opcode = `S_LOAD_DWORD${dwords > 1 ? `X${dwords}` : ""}_IMM`;
  w.emit`${w.output("sgpr", dwords)} = ${opcode} ${base}, ${4 * w.random.below(64)}, 0 :: ${memory}`;
}

/** Operands of any size. Some are tuples that are only partly defined. */
export function wide(w: Writer): void {
  const bank = anyBank(w);
  if (w.random.chance(0.3)) w.opaque(undefined, [w.anyValue()]);
  else {
    const inputs = Array.from({ length: w.random.below(3) }, () => w.input(bank, w.width(bank)));
    w.opaque(w.output(bank, w.width(bank)), inputs);
  }
}

/** Fills a tuple piece by piece, as a REG_SEQUENCE looks once it is coalesced. Pieces may repeat, or be left out. */
export function gather(w: Writer): void {
  const { random } = w;
  const bank = anyBank(w);
  const dwords = Math.max(2, w.width(bank));
  const old = random.chance(0.3)
    ? w.input(bank, dwords, (value) => value.isMutable && value.dwords === dwords)
    : undefined;
  const { value } = old ?? w.fresh(bank, dwords);
  const step = dwords % 2 === 0 && dwords > 2 ? random.pick([1, 2]) : 1;
  const start = step * random.below(dwords / step);
  for (let done = 0; done < dwords; done += step) {
    if (done > 0 && !old && random.chance(0.1)) continue;
    const piece: Part = { value, first: (start + done) % dwords, dwords: step, def: done === 0 ? "undef" : "plain" };
    const source = w.input(bank, step, (other) => other !== value);
    if (random.chance(0.7)) w.emit`${piece} = COPY ${source}`;
    else w.opaque(piece, [source]);
  }
}

export function copy(w: Writer): void {
  const bank = anyBank(w);
  const dwords = w.width(bank);
  const source = w.input(bank, dwords);
  const destination = w.output(bank, dwords);
  w.emit`${destination.value === source.value ? w.fresh(bank, dwords) : destination} = COPY ${source}`;
}

/** Moves values round in a cycle. In a loop, that makes PHIs which only a swap can serve. */
export function rotate(w: Writer): void {
  const bank = anyBank(w);
  const dwords = Math.min(2, w.width(bank));
  const cycle: Part[] = [];
  for (let left = 2 + w.random.below(3); left > 0; left--) {
    cycle.push(w.input(bank, dwords, (value) => value.isMutable && cycle.every((part) => part.value !== value)));
  }
  const spare = w.fresh(bank, dwords, { isPrivate: true });
  w.emit`${spare} = COPY ${cycle[0]}`;
  for (const [at, part] of cycle.entries()) w.emit`${def(part)} = COPY ${cycle[at + 1] ?? use(spare)}`;
}

/** A constant, or a chain of steps from one, all of which can be recomputed. */
export function constant(w: Writer, mayWriteScc: boolean): void {
  const { random } = w;
  const bank = random.pick<BankName>(["vgpr", "sgpr"]);
  const move = (result: Part): void => {
    if (bank === "sgpr") w.emit`${result} = S_MOV_B32 ${random.below(1000)}`;
    else w.emit`${result} = V_MOV_B32_e32 ${random.below(1000)}, implicit $exec`;
  };
  if (random.chance(0.25)) {
    const { value } = w.fresh(bank, 2, { isMutable: false });
    move({ value, first: 0, dwords: 1, def: "undef" });
    move({ value, first: 1, dwords: 1, def: "plain" });
    return;
  }
  let last = random.chance(0.3) ? w.output(bank, 1) : w.fresh(bank, 1, { isMutable: false });
  move(last);
  for (let steps = bank === "vgpr" || mayWriteScc ? random.below(4) : 0; steps > 0; steps--) {
    const next = w.fresh(bank, 1, { isMutable: false });
    if (bank === "sgpr") w.emit`${next} = S_ADD_I32 ${use(last)}, ${random.below(64)}, implicit-def dead $scc`;
    else w.emit`${next} = V_LSHLREV_B32_e32 ${random.below(8)}, ${use(last)}, implicit $exec`;
    last = next;
  }
}

export function crossBank(w: Writer): void {
  const { random, machine } = w;
  const form = random.below(machine.matrix === "mfma" ? 5 : 3);
  const dwords = Math.min(2, w.width("sgpr"));
  if (form === 0) w.emit`${w.output("sgpr", 1)} = V_READFIRSTLANE_B32 ${w.input("vgpr", 1)}, implicit $exec`;
  else if (form === 1) w.emit`${w.output("vgpr", dwords)} = COPY ${w.input("sgpr", dwords)}`;
  else if (form === 2) {
    const inputs = [w.input("vgpr", 1), w.input("vgpr", 1)];
    const carry = w.fresh("sgpr", machine.waveSize / 32);
    w.emit`${w.fresh("vgpr", 1)}, ${carry} = V_ADD_CO_U32_e64 ${inputs}, 0, implicit $exec`;
    w.emit`${w.output("vgpr", 1)} = V_CNDMASK_B32_e64 0, 0, 0, ${inputs[0]}, ${use(carry)}, implicit $exec`;
  } else if (form === 3) w.emit`${w.output("agpr", dwords)} = COPY ${w.input("vgpr", dwords)}`;
  else w.emit`${w.output("vgpr", dwords)} = COPY ${w.input("agpr", dwords)}`;
}

/** 16-bit arithmetic, on registers of their own and on halves of whole ones. */
export function half(w: Writer): void {
  const { random } = w;
  if (!w.machine.hasHalves) return;
  const halfOf = (part: Part): string =>
    `${spell(part)}${part.value.dwords > 1 ? "_" : "."}${random.pick(["lo16", "hi16"])}`.replace("sub0_", "");
  const narrow = (): Part => w.fresh("vgpr", 1, { className: "vgpr_16", isPrivate: true });
  const results = Array.from({ length: 1 + random.below(4) }, () => {
    const [a, b, result] = [halfOf(w.input("vgpr", 1)), halfOf(w.input("vgpr", 1)), narrow()];
    w.emit`${result} = V_ADD_F16_t16_e64 0, ${a}, 0, ${b}, 0, 0, 0, ${FLOAT}`;
    return use(result);
  });
  vector(w);
  for (const result of results) {
    const destination = halfOf(w.input("vgpr", 1, isMutable));
    if (random.chance(0.5)) w.emit`${destination} = COPY ${result}`;
    else w.emit`${destination} = V_MUL_F16_t16_e64 0, ${result}, 0, ${random.pick(results)}, 0, 0, 0, ${FLOAT}`;
  }
}

export function debug(w: Writer): void {
  const { value } = w.anyValue();
  const part = w.random.chance(0.5) ? whole(value) : { value, first: w.random.below(value.dwords), dwords: 1 };
  w.emit`DBG_VALUE ${spell(part)}, $noreg, !5, !DIExpression(), debug-location !6`;
}
