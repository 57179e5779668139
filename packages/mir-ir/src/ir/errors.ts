/** The input is wrong, or cannot be handled. Any other exception is a fault in ssara. */
export class MirError extends Error {
  /** The class's name. */
  override readonly name: string = "MirError";
}

/** The text is not MIR. */
export class MirSyntaxError extends MirError {
  /** The class's name. */
  override readonly name: string = "MirSyntaxError";

  constructor(
    /** What is wrong, without the position. */
    readonly reason: string,
    /** The line, from 1. */
    readonly line: number,
    /** The column, from 1. */
    readonly column: number,
    /** The text of that line. */
    readonly source: string,
  ) {
    super(`${line}:${column}: ${reason}`);
  }
}
