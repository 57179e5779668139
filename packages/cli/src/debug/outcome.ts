import { spawn } from "node:child_process";
import { Failure } from "../failure.js";
import { causeOf } from "../files.js";

/** What is kept of each of a command's streams. */
const MOST_CHARACTERS = 1 << 24;
const COMPLAINT = /error|assert|fail|fatal|\*\*\* bad/i;

/** How a run of the user's command ended. */
export interface Outcome {
  /** In words, such as `exit status 1`. Nothing if it succeeded. */
  readonly failure: string | undefined;
  readonly stdout: string;
  readonly stderr: string;
}

/** Runs a command with no shell. At the time limit or an interrupt, it is ended with all that it started. */
export function runCommand(
  [program, ...args]: readonly string[],
  seconds: number | undefined,
  signal: AbortSignal,
): Promise<Outcome> {
  signal.throwIfAborted();
  return new Promise((resolve, reject) => {
    const child = spawn(program, args, { stdio: ["ignore", "pipe", "pipe"], detached: true });
    const printed = { stdout: "", stderr: "" };
    for (const stream of ["stdout", "stderr"] as const) {
      child[stream].setEncoding("utf8").on("data", (text: string) => {
        if (printed[stream].length < MOST_CHARACTERS) printed[stream] += text;
      });
    }
    let isCutShort = false;
    const end = (): void => {
      isCutShort = true;
      try {
        if (child.pid) process.kill(-child.pid, "SIGKILL");
      } catch {
        // It has ended by itself in the meantime.
      }
    };
    const timer = seconds === undefined ? undefined : setTimeout(end, Math.min(1000 * seconds, 2 ** 31 - 1));
    signal.addEventListener("abort", end);
    child.on("error", (error) => reject(new Failure(`cannot run ${program}: ${causeOf(error)}`)));
    child.on("close", (status, cause) => {
      clearTimeout(timer);
      signal.removeEventListener("abort", end);
      const failure = isCutShort
        ? "a timeout"
        : cause
          ? `the signal ${cause}`
          : status === 0
            ? undefined
            : `exit status ${status}`;
      if (signal.aborted) reject(signal.reason);
      else resolve({ failure, ...printed });
    });
  });
}

/** The line of standard error that most likely names the fault, without the numbers and registers that reducing changes. */
export function complaintOf({ stderr }: Outcome, path: string): string {
  // llc prints the function before it says what is wrong with it.
  const lines = stderr
    .replaceAll(path, "")
    .split("\n")
    .filter((line) => line.trim() !== "" && !/^#|warning:/.test(line));
  const line = lines.find((each) => /^\S/.test(each) && COMPLAINT.test(each)) ?? lines[0] ?? "";
  return line
    .replace(/^(:\d+)*: /, "")
    .replace(/[%$][\w.]+|\b0x[\da-f]+|\d+/gi, "N")
    .trim();
}
