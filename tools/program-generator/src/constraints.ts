import { anyBank, FLOAT, isMutable, vector } from "./arithmetic.js";
import { tupleName } from "./machines.js";
import { def, type Part, spell, use, type Writer } from "./writer.js";

/** The flag words of inline assembly operands: a kind, and one register in bits 3 and up. */
export const Asm = { Use: 9, Def: 10, EarlyClobber: 11, Clobber: 12, UseTiedToFirst: 2 ** 31 + 9 } as const;

const early = (part: Part): Part => ({ ...part, def: "early-clobber" });

/** A value that may be overwritten: an old one, or a copy of one that stays live. */
function accumulator(w: Writer, bank: Part["value"]["bank"], dwords: number): Part {
  if (w.random.chance(0.5)) return w.input(bank, dwords, isMutable);
  const source = w.input(bank, dwords);
  const copy = w.fresh(bank, dwords, { isMutable: true });
  w.emit`${copy} = COPY ${source}`;
  return use(copy);
}

export function tied(w: Writer): void {
  if (w.random.chance(0.6)) {
    const sum = accumulator(w, "vgpr", 1);
    w.emit`${def(sum)} = ${w.machine.accumulate} ${w.input("vgpr", 1)}, ${w.input("vgpr", 1)}, ${sum}, ${FLOAT}`;
    return;
  }
  const bank = anyBank(w);
  const sum = accumulator(w, bank, w.width(bank));
  const other = w.input(bank, 1);
  w.emit`INLINEASM &"; tied", 1, ${Asm.Def}, def ${def(sum)}, ${Asm.UseTiedToFirst}, ${sum}(tied-def 3), ${Asm.Use}, ${other}`;
}

export function earlyClobber(w: Writer): void {
  if (w.plan.widest >= 4 && w.random.chance(0.5)) {
    const inputs = [w.input("vgpr", 2), w.input("vgpr", 1), w.input("vgpr", 4)];
    w.emit`${early(w.fresh("vgpr", 4))} = V_MQSAD_U32_U8_e64 ${inputs}, 0, implicit $exec`;
    return;
  }
  const bank = anyBank(w);
  const input = w.input(bank, w.width(bank));
  const results = [early(w.fresh(bank, w.width(bank))), w.fresh(bank, 1)];
  w.emit`INLINEASM &"; early", 1, ${Asm.EarlyClobber}, def ${results[0]}, ${Asm.Def}, def ${results[1]}, ${Asm.Use}, ${input}`;
}

export function matrix(w: Writer): void {
  const { widest } = w.plan;
  if (w.machine.matrix === "wmma" && widest >= 8) {
    const { value } = w.fresh("vgpr", 8, { isMutable: true });
    const sum = { value, first: 0, dwords: 8 };
    const [a, b, start] = [w.input("vgpr", 8), w.input("vgpr", 8), w.input("vgpr", 8)];
    w.emit`${def(sum)} = COPY ${start}`;
    w.emit`early-clobber ${def(sum)} = V_WMMA_F32_16X16X16_F16_twoaddr_w32 8, ${a}, 8, ${b}, 8, ${sum}, 0, 0, implicit $exec`;
  } else if (w.machine.matrix === "mfma" && widest >= 4) {
    const dwords = w.random.pick([4, 16, 32].filter((size) => size <= widest));
    const sum = accumulator(w, "agpr", dwords);
    const opcode = { 4: "4X4X1F32", 16: "16X16X1F32_mac" }[dwords] ?? "32X32X1F32_mac";
    const factors = [w.input("vgpr", 1), w.input("vgpr", 1)];
    w.emit`${dwords === 4 ? w.fresh("agpr", 4) : def(sum)} = V_MFMA_F32_${opcode}_e64 ${factors}, ${sum}, 0, 0, 0, ${FLOAT}`;
  }
}

/** A clause of loads, or a store with its wait. */
export function bundle(w: Writer): void {
  const address = w.input("vgpr", 2);
  if (w.random.chance(0.5)) {
    const data = w.input("vgpr", 1);
    w.emit`BUNDLE implicit ${address}, implicit ${data}, implicit $exec {`;
    w.emit`  GLOBAL_STORE_DWORD ${address}, ${data}, 0, 0, implicit $exec :: (store (s32), addrspace 1)`;
    w.emit`  S_WAITCNT 0`;
  } else {
    const results = [early(w.fresh("vgpr", 1)), early(w.fresh("vgpr", 1))];
    w.emit`${results} = BUNDLE ${address}, implicit $exec {`;
    for (const [at, result] of results.entries()) {
      w.emit`  ${spell(def(result))} = GLOBAL_LOAD_DWORD ${address}, ${4 * at}, 0, implicit $exec :: (load (s32), addrspace 1)`;
    }
  }
  w.emit`}`;
}

/** A value in a register that is not the allocator's to choose, while other code runs. */
export function fixed(w: Writer): void {
  const { random } = w;
  const bank = random.pick(["vgpr", "sgpr"] as const);
  const dwords = random.pick([1, 2]);
  const first = (bank === "sgpr" ? 4 : 0) + 2 * random.below(3);
  const name = `$${tupleName(bank, first, dwords)}`;
  const form = random.below(4);
  if (form === 0) {
    w.emit`$m0 = COPY ${w.input("sgpr", 1)}`;
    vector(w);
    w.emit`S_SENDMSG 1, implicit $exec, implicit $m0`;
    return;
  }
  // The registers below the fixed one may be too few for a tuple, so none of them is counted on.
  const span = bank === "sgpr" ? 8 : first + 2;
  const source = w.input(bank, dwords);
  w.pinned[bank] += span;
  if (form === 1)
    w.emit`INLINEASM &"; clobber", 1, ${Asm.Use}, ${source}, ${Asm.Clobber}, implicit-def dead early-clobber ${name}`;
  else {
    w.emit`${name} = COPY ${source}`;
    if (form === 2) vector(w);
    w.emit`INLINEASM &"; fixed", 1, ${Asm.Def}, implicit-def ${name}, ${Asm.Use}, ${name}`;
    w.emit`${w.output(bank, dwords)} = COPY ${name}`;
  }
  w.pinned[bank] -= span;
}

export function call(w: Writer): void {
  const { random } = w;
  const stack = "implicit-def dead $scc, implicit-def $sgpr32, implicit $sgpr32";
  const names = Array.from({ length: random.below(4) }, (_, at) => `$vgpr${at}`);
  const sources = names.map(() => w.input("vgpr", 1));
  w.demand.vgpr = Math.max(w.demand.vgpr, names.length + 2);
  w.makesCalls = true;
  if (random.chance(0.5)) {
    names.push("$sgpr4_sgpr5");
    sources.push(w.input("sgpr", 2));
  }
  const callee = w.fresh("sgpr", 2, { className: "sreg_64", isPrivate: true });
  w.emit`ADJCALLSTACKUP 0, 0, ${stack}`;
  w.emit`${callee} = SI_PC_ADD_REL_OFFSET target-flags(amdgpu-rel32-lo) @callee, target-flags(amdgpu-rel32-hi) @callee, implicit-def dead $scc`;
  for (const [at, name] of names.entries()) w.emit`${name} = COPY ${sources[at]}`;
  if (w.machine.hasScratchDescriptor) names.push("$sgpr0_sgpr1_sgpr2_sgpr3");
  const results = Array.from({ length: random.below(3) }, (_, at) => `$vgpr${at}`);
  const implicit = [...names.map((name) => `, implicit ${name}`), ...results.map((name) => `, implicit-def ${name}`)];
  w.emit`dead $sgpr30_sgpr31 = SI_CALL ${use(callee)}, @callee, csr_amdgpu${implicit.join("")}`;
  for (const name of results) w.emit`${w.output("vgpr", 1)} = COPY ${name}`;
  w.emit`ADJCALLSTACKDOWN 0, 0, ${stack}`;
}
