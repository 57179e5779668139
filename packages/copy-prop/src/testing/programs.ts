import { Random } from "@ssara/program-generator";

/** A MIR file around a body. A body without labels is one block. */
export function fileOf(body: string, fields = "tracksRegLiveness: true"): string {
  const lines = (body.includes("bb.0") ? body : `bb.0:\n${body}`).trim().split("\n");
  return `---\nname: f\n${fields}\nbody: |\n${lines.map((line) => `  ${line.trim()}`).join("\n")}\n...\n`;
}

/** Registers of each bank in play. Few, so that copies meet. */
const COUNT = 6;

/** Random allocated code that is dense in copies of overlapping tuples, with branches on the execution mask. */
export function denseCopies(seed: number): string {
  const random = new Random(seed);
  const all = (bank: string): string => Array.from({ length: COUNT }, (_, at) => `$${bank}gpr${at}`).join(", ");
  const register = (bank: string, size: number): string => {
    const first = bank === "s" ? size * random.below(COUNT / size) : random.below(COUNT - size + 1);
    const name = Array.from({ length: size }, (_, at) => `${bank}gpr${first + at}`).join("_");
    return `${random.chance(0.9) ? "renamable " : ""}$${name}`;
  };
  const statement = (): string => {
    const size = random.pick([1, 1, 2]);
    const [bank, other] = random.pick(["vv", "vv", "vv", "ss", "vs"]);
    const suffix = size === 1 ? "" : "X2";
    const draw = random.below(10);
    if (draw < 5) return `${register(bank, size)} = COPY ${register(other, size)}`;
    if (bank === "s") return `${register("s", 1)} = S_MUL_I32 ${register("s", 1)}, ${register("s", 1)}`;
    const address = `$sgpr8_sgpr9, ${register("v", 1)}`;
    if (draw < 7) return `${register("v", size)} = GLOBAL_LOAD_DWORD${suffix}_SADDR ${address}, 0, 0, implicit $exec`;
    if (draw < 8)
      return `${register("v", 1)} = V_ADD_U32_e32 ${register(other, 1)}, ${register("v", 1)}, implicit $exec`;
    return `GLOBAL_STORE_DWORD${suffix}_SADDR ${register("v", 1)}, ${register("v", size)}, $sgpr8_sgpr9, 0, 0, implicit $exec`;
  };
  const code = (most: number): string => Array.from({ length: random.below(most) }, statement).join("\n");
  const liveIns = `liveins: ${all("v")}, ${all("s")}, $sgpr8_sgpr9, $sgpr10_sgpr11`;
  return fileOf(`bb.0:
    ${liveIns}
    ${code(12)}
    $sgpr12_sgpr13 = S_AND_SAVEEXEC_B64 $sgpr10_sgpr11, implicit-def $exec, implicit-def $scc, implicit $exec
    ${code(3)}
    S_CBRANCH_EXECZ %bb.2, implicit $exec
    bb.1:
    ${liveIns}, $sgpr12_sgpr13
    ${code(8)}
    bb.2:
    ${liveIns}, $sgpr12_sgpr13
    ${code(4)}
    $exec = S_OR_B64 $exec, $sgpr12_sgpr13, implicit-def $scc
    ${code(16)}
    S_ENDPGM 0, implicit $vgpr${random.below(COUNT)}, implicit $sgpr${random.below(COUNT)}`);
}
