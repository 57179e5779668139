/** The most that {@link parseMir} reads from one file. It refuses a file as soon as it passes one of them. */
export const MIR_LIMITS = {
  /** The length of the text. */
  characters: 2 ** 28,
  /** Instructions, over all functions. */
  instructions: 4_000_000,
  /** Operands, over all functions. */
  operands: 20_000_000,
  /** Blocks, over all functions. */
  blocks: 1_000_000,
  /** Functions. */
  functions: 200_000,
  /** The number of a register, a block or a stack object. */
  number: 2 ** 31 - 1,
} as const;

/** What one file may still add. */
export type Allowance = Record<"instructions" | "operands" | "blocks", number>;

export function overLimit(what: keyof typeof MIR_LIMITS): string {
  return `the file has more than ${MIR_LIMITS[what].toLocaleString("en-US")} ${what}, which is the limit`;
}
