export type BankName = "vgpr" | "sgpr" | "agpr";

/** What the generator must know of a GPU to write valid code for it. */
export interface Machine {
  readonly waveSize: 32 | 64;
  /** Whether vector tuples start at even registers. */
  readonly alignsTuples: boolean;
  readonly matrix?: "mfma" | "wmma";
  /** Whether the halves of vector registers are registers too. */
  readonly hasHalves: boolean;
  /** Whether scratch memory is reached through a descriptor in s[0:3]. */
  readonly hasScratchDescriptor: boolean;
  /** A multiply-add whose sum is tied to its result. */
  readonly accumulate: string;
  readonly execCopy: string;
}

export const MACHINES = {
  gfx900: {
    waveSize: 64,
    alignsTuples: false,
    hasHalves: false,
    hasScratchDescriptor: true,
    accumulate: "V_MAC_F32_e32",
    execCopy: "$sgpr100_sgpr101",
  },
  gfx90a: {
    waveSize: 64,
    alignsTuples: true,
    matrix: "mfma",
    hasHalves: false,
    hasScratchDescriptor: true,
    accumulate: "V_FMAC_F32_e32",
    execCopy: "$sgpr100_sgpr101",
  },
  gfx1100: {
    waveSize: 32,
    alignsTuples: false,
    matrix: "wmma",
    hasHalves: true,
    hasScratchDescriptor: false,
    accumulate: "V_FMAC_F32_e32",
    execCopy: "$sgpr105",
  },
} as const satisfies Record<string, Machine>;

export type Cpu = keyof typeof MACHINES;

/** The sizes of tuples, in dwords. */
export const WIDTHS: Record<BankName, readonly number[]> = {
  vgpr: [1, 2, 3, 4, 5, 6, 8, 16, 32],
  agpr: [1, 2, 4, 16, 32],
  sgpr: [1, 2, 4, 8, 16, 32],
};

/** What a tuple's first register must be a multiple of. */
export function alignmentOf(machine: Machine, bank: BankName, dwords: number): number {
  if (dwords === 1) return 1;
  if (bank === "sgpr") return dwords === 2 ? 2 : 4;
  return machine.alignsTuples ? 2 : 1;
}

export function classOf(machine: Machine, bank: BankName, dwords: number): string {
  if (bank === "sgpr" || dwords === 1) return `${bank}_${32 * dwords}`;
  return `${bank[0]}reg_${32 * dwords}${machine.alignsTuples ? "_align2" : ""}`;
}

/** Such as `sub2_sub3`, or with the prefix `vgpr`, `vgpr2_vgpr3`. */
export function tupleName(prefix: string, first: number, dwords: number): string {
  return Array.from({ length: dwords }, (_, at) => `${prefix}${first + at}`).join("_");
}
