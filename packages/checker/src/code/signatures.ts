/** The signature that all others extend. */
export const EMPTY_SIGNATURE = 0;

/** Numbers sequences of tokens, so that two have one number exactly if they are equal. */
export class Signatures {
  /** By signature: the first token that extended it, and the result. Most are never extended by another. */
  private readonly tokens: (string | number | undefined)[] = [undefined];
  private readonly results: number[] = [EMPTY_SIGNATURE];
  private readonly others: (Map<string | number, number> | undefined)[] = [undefined];

  extend(signature: number, token: string | number): number {
    const first = this.tokens[signature];
    if (first === token) return this.results[signature];
    const known = this.others[signature]?.get(token);
    if (known !== undefined) return known;
    const result = this.tokens.push(undefined) - 1;
    this.results.push(EMPTY_SIGNATURE);
    this.others.push(undefined);
    if (first === undefined) {
      this.tokens[signature] = token;
      this.results[signature] = result;
    } else this.others[signature] = (this.others[signature] ?? new Map()).set(token, result);
    return result;
  }
}
