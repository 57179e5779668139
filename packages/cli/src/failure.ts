import { FunctionError, MirError, MirSyntaxError } from "@ssara/pipeline";

export const Exit = { Done: 0, Failed: 1, Usage: 2 } as const;

/** The longest stretch of a source line that an error shows. */
const EXCERPT = 160;

/** Ends the command with a message and no stack trace. */
export class Failure extends Error {
  constructor(
    message: string,
    readonly status: number = Exit.Failed,
  ) {
    super(message);
  }
}

export function usageError(message: string): Failure {
  return new Failure(message, Exit.Usage);
}

export function displayName(path: string): string {
  return path === "-" ? "<stdin>" : path;
}

export function located(path: string, line: number, message: string): string {
  return `${displayName(path)}${line > 0 ? `:${line}` : ""}: ${message}`;
}

/** Runs `work`, and turns a complaint about the MIR into one that names the file. */
export function inFile<Result>(path: string, work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    if (error instanceof MirSyntaxError) {
      const start = Math.max(0, error.column - EXCERPT / 2);
      const excerpt = error.source.slice(start, start + EXCERPT).replace(/\p{Cc}/gu, " ");
      throw new Failure(
        `${displayName(path)}:${error.message}\n${excerpt}\n${" ".repeat(Math.max(0, error.column - 1 - start))}^`,
      );
    }
    if (error instanceof MirError)
      throw new Failure(located(path, error instanceof FunctionError ? error.line : 0, error.message));
    throw error;
  }
}

/** Prints a pass's warning about a function of this file on standard error. */
export function printWarning(path: string, { line, message }: Pick<FunctionError, "line" | "message">): void {
  process.stderr.write(`${located(path, line, `warning: ${message}`)}\n`);
}
