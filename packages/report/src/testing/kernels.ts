/** MIR for gfx900. */
export function kernel(body: string, name = "k"): string {
  const quoted = JSON.stringify(name);
  return `---\nname: ${quoted}\ntracksRegLiveness: true\nmachineFunctionInfo:\n  isEntryFunction: true\n  scratchRSrcReg: '$sgpr96_sgpr97_sgpr98_sgpr99'\n  stackPtrOffsetReg: '$sgpr32'\nbody: |\n${body}\n...\n`;
}

export const GFX900 = { triple: "amdgcn-amd-amdhsa", cpu: "gfx900" };

/** Makes `count` values that cannot be recomputed, and reads each of them in a loop, `rounds` times over. */
export function crowded(count: number, name = "k", rounds = 1): string {
  const each = (line: (n: number) => string): string[] => Array.from({ length: count }, (_, n) => `    ${line(n)}`);
  const reads = each((n) => `S_NOP 0, implicit %${n}`);
  const lines = [
    "  bb.0:",
    ...each((n) => `S_NOP 0, implicit-def %${n}:vgpr_32`),
    "  bb.1:",
    ...Array.from({ length: rounds }, () => reads).flat(),
    "    S_CBRANCH_SCC1 %bb.1, implicit undef $scc",
    "  bb.2:",
    "    S_ENDPGM 0",
  ];
  return kernel(lines.join("\n"), name);
}
