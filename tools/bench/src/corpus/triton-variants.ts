/* The matrix kernels of `tools/bench/triton`, at tile sizes that an autotuner tries. Some fit easily and some just miss. */

/** One kernel with its compile-time constants. An argument is a 32-bit integer unless `types` says otherwise. */
export interface Variant {
  readonly name: string;
  readonly kernel: string;
  readonly waveSize: number;
  readonly types: Readonly<Record<string, string>>;
  readonly constants: Readonly<Record<string, number | boolean>>;
  readonly options: { readonly num_warps: number; readonly waves_per_eu: number; readonly num_stages?: number };
}

const GEMMS = [
  { type: "fp16", m: 128, n: 128, k: 32, warps: 4, waves: 4 },
  { type: "fp16", m: 128, n: 128, k: 64, warps: 4, waves: 2 },
  { type: "fp16", m: 256, n: 256, k: 64, warps: 8, waves: 2 },
  { type: "bf16", m: 256, n: 128, k: 64, warps: 4, waves: 2 },
  { type: "bf16", m: 256, n: 256, k: 32, warps: 4, waves: 1 },
  { type: "fp32", m: 128, n: 128, k: 32, warps: 4, waves: 3 },
];
const ATTENTIONS = [
  { m: 128, n: 32, d: 256, causal: true, warps: 4, waves: 2, stages: 1 },
  { m: 128, n: 64, d: 64, causal: true, warps: 4, waves: 3, stages: 1 },
  { m: 128, n: 64, d: 128, causal: true, warps: 4, waves: 2, stages: 1 },
  { m: 128, n: 128, d: 128, causal: false, warps: 4, waves: 2, stages: 1 },
  { m: 256, n: 64, d: 128, causal: true, warps: 4, waves: 1, stages: 2 },
  { m: 256, n: 64, d: 128, causal: false, warps: 8, waves: 2, stages: 2 },
];
const GRADIENTS = [
  { m: 32, n: 128, d: 64, waves: 2 },
  { m: 32, n: 128, d: 128, waves: 1 },
  { m: 64, n: 64, d: 128, waves: 2 },
  { m: 64, n: 128, d: 128, waves: 1 },
];
const NORMS = [
  { width: 8192, waves: 3 },
  { width: 16384, waves: 2 },
];

function pointers(type: string, names: string): Record<string, string> {
  return Object.fromEntries(names.split(" ").map((name) => [name, `*${type}`]));
}

export function tritonVariants(cpu: string): Variant[] {
  const waveSize = cpu.startsWith("gfx9") ? 64 : 32;
  // A narrower wave has fewer threads to share a tile, so it gets a smaller one.
  const fit = (size: number): number => (size * waveSize) / 64;
  const statistics = { ...pointers("fp32", "lse delta"), scale: "fp32" };
  // WMMA has no 32-bit inputs.
  const gemms = GEMMS.filter(({ type }) => waveSize === 64 || type !== "fp32");
  return [
    ...gemms.map(({ type, m, n, k, warps, waves }) => ({
      name: `gemm_${type}_${fit(m)}x${n}x${k}`,
      kernel: "gemm",
      types: pointers(type, "a b c"),
      constants: { M: fit(m), N: n, K: k, GELU: type === "bf16" },
      options: { num_warps: warps, waves_per_eu: waves },
    })),
    ...ATTENTIONS.map(({ m, n, d, causal, warps, waves, stages }) => ({
      name: `attention_${fit(m)}x${n}_d${d}_w${warps}`,
      kernel: "attention",
      types: { ...pointers("fp16", "q k v o"), ...statistics },
      constants: { M: fit(m), N: n, D: d, CAUSAL: causal },
      options: { num_warps: warps, waves_per_eu: waves, num_stages: stages },
    })),
    ...GRADIENTS.map(({ m, n, d, waves }) => ({
      name: `attention_back_${m}x${fit(n)}_d${d}`,
      kernel: "attention_back",
      types: { ...pointers("bf16", "q k v do dk dv"), ...statistics },
      constants: { M: m, N: fit(n), D: d },
      options: { num_warps: 4, waves_per_eu: waves, num_stages: 1 },
    })),
    ...NORMS.map(({ width, waves }) => ({
      name: `layer_norm_back_${fit(width)}`,
      kernel: "layer_norm_back",
      types: { ...pointers("fp16", "x dy w dx"), ...pointers("fp32", "dw db mean rstd") },
      constants: { WIDTH: fit(width) },
      options: { num_warps: 4, waves_per_eu: waves },
    })),
  ].map((variant) => ({ ...variant, name: `triton-${variant.name}`, waveSize }));
}
