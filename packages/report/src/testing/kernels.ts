/** MIR for gfx900. */
export function kernel(body: string, name = "k"): string {
  const quoted = JSON.stringify(name);
  return `---\nname: ${quoted}\ntracksRegLiveness: true\nmachineFunctionInfo:\n  isEntryFunction: true\n  scratchRSrcReg: '$sgpr96_sgpr97_sgpr98_sgpr99'\n  stackPtrOffsetReg: '$sgpr32'\nbody: |\n${body}\n...\n`;
}

export const GFX900 = { triple: "amdgcn-amd-amdhsa", cpu: "gfx900" };

/** The MIR of the kernel `k`, with these attributes. */
export function declared(attributes: string, mir: string): string {
  return `--- |\n  define amdgpu_kernel void @k() #0 { ret void }\n  attributes #0 = { ${attributes} }\n...\n${mir}`;
}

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

/**
 * A kernel with its source embedded. In the body, `@12:5` stands for a location in the kernel, and `@3:9<12:5` for one
 * in the function `helper` that is inlined there. `extra` are more nodes of metadata, numbered below 10 from 4.
 */
export function withSource(source: string, body: string, extra = ""): string {
  const nodes: string[] = [];
  const located = body.replace(/ @(?:(\d+):(\d+)<)?(\d+):(\d+)/g, (_, innerLine, innerColumn, line, column) => {
    const numberOf = (node: string): number => 10 + (nodes.includes(node) ? nodes.indexOf(node) : nodes.push(node) - 1);
    const outer = numberOf(`line: ${line}, column: ${column}, scope: !2`);
    const inner = innerLine && numberOf(`line: ${innerLine}, column: ${innerColumn}, scope: !3, inlinedAt: !${outer}`);
    return `, debug-location !${inner || outer}`;
  });
  const text = source.replace(
    /["\\\n\r]/g,
    (character) => `\\${character.charCodeAt(0).toString(16).padStart(2, "0")}`,
  );
  const start = source.split("\n").findIndex((line) => line.includes("void k(")) + 1;
  return `--- |
  define amdgpu_kernel void @k() { ret void }
  !1 = !DIFile(filename: "src/k.cl", directory: "/", source: "${text}")
  !2 = distinct !DISubprogram(name: "k", file: !1, line: ${start})
  !3 = distinct !DISubprogram(name: "helper", file: !1, line: 1)
  ${extra}
${nodes.map((node, at) => `  !${10 + at} = !DILocation(${node})`).join("\n")}
...
${kernel(located)}`;
}

const SUMS = `float helper(float x) {
  float twice = x + x;
  return twice;
}
kernel void k(global float *in, global float *out) {
  float2 sums = 0;
  float late = helper(in[id]);

  for (int i = 0; i < n; i++)
    sums += in[i] * 3;
  out[id] = sums.x + sums.y + late;
}`;

/** At its peak, in the loop, `sums` and the addresses hold 2 and 4 registers, and `late` and line 10 one each. */
export const SUMMING = withSource(
  SUMS,
  `  bb.0:
    S_NOP 0, implicit-def %0:vreg_64 @7:23
    %1:vgpr_32 = GLOBAL_LOAD_DWORD %0, 0, 0, implicit $exec @7:23
    %2:vgpr_32 = V_ADD_F32_e32 %1, %1, implicit $mode, implicit $exec @2:19<7:16
    S_NOP 0, implicit-def %3:vreg_64 @11:3
    undef %4.sub0:vreg_64 = V_MOV_B32_e32 0, implicit $exec @7:23
    %4.sub1:vreg_64 = V_MOV_B32_e32 0, implicit $exec
  bb.1:
    %5:vgpr_32 = GLOBAL_LOAD_DWORD %0, 0, 0, implicit $exec @10:13
    %4.sub0:vreg_64 = V_ADD_F32_e32 %4.sub0, %5, implicit $mode, implicit $exec @10:10
    %4.sub1:vreg_64 = V_ADD_F32_e32 %4.sub1, %5, implicit $mode, implicit $exec @10:10
    S_CBRANCH_SCC1 %bb.1, implicit undef $scc @9:3
  bb.2:
    %6:vgpr_32 = V_ADD_F32_e32 %4.sub0, %4.sub1, implicit $mode, implicit $exec @11:20
    %7:vgpr_32 = V_ADD_F32_e32 %6, %2, implicit $mode, implicit $exec @11:29
    GLOBAL_STORE_DWORD %3, %7, 0, 0, implicit $exec @11:11
    S_ENDPGM 0`,
);
