import { Asm } from "./constraints.js";
import type { Body } from "./uniform-flow.js";
import { def, use, type Writer } from "./writer.js";

const READS = ["", "b32", "b64", "b96", "b128"];

/** Loads in inline assembly, other code, and then the program's own wait for them. */
export function lateLoads(w: Writer, [body]: Body[]): void {
  const { random } = w;
  const results = Array.from({ length: 1 + random.below(3) }, () => {
    const dwords = Math.min(4, w.width("vgpr"));
    const [address, result] = [w.input("vgpr", 1), w.fresh("vgpr", dwords, { isPrivate: true })];
    w.emit`INLINEASM &"ds_read_${READS[dwords]} $0, $1", 1, ${Asm.Def}, def ${result}, ${Asm.Use}, ${address}`;
    return result;
  });
  body();
  const [first] = results;
  const form = random.below(3);
  if (form === 0) w.emit`S_WAITCNT 0`;
  else if (form === 1) w.emit`INLINEASM &"s_waitcnt lgkmcnt(0)", 1`;
  else {
    const wait = `s_waitcnt lgkmcnt(${results.length - 1})`;
    w.emit`INLINEASM &"${wait}", 1, ${Asm.Def}, def ${def(first)}, ${Asm.UseTiedToFirst}, ${use(first)}(tied-def 3)`;
    w.opaque(undefined, [use(first)]);
    w.emit`INLINEASM &"s_waitcnt lgkmcnt(0)", 1`;
  }
  for (const result of results) if (random.chance(0.8)) w.admit(result);
}
