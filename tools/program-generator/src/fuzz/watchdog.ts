import { createContext, Script } from "node:vm";

/** A trial takes milliseconds, so one that takes this long has hung. */
const TIME_LIMIT_MS = 30_000;

/** Turns a trial that does not end into a fault. */
export class Watchdog {
  private readonly context = createContext({});
  private readonly script = new Script("trial()");

  run(trial: () => string | undefined): string | undefined {
    this.context.trial = trial;
    try {
      return this.script.runInContext(this.context, { timeout: TIME_LIMIT_MS });
    } catch (error) {
      if ((error as { code?: string }).code !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
      return `hung: no result after ${TIME_LIMIT_MS / 1000} s`;
    }
  }
}
