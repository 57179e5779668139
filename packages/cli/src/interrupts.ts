const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/**
 * Runs `work` with a signal that fires when it ends or the user interrupts, so that no program outlives the command.
 * After an interrupt, `work` gets to clean up before the process dies of it.
 */
export async function interruptible<Result>(work: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
  const controller = new AbortController();
  let received: NodeJS.Signals | undefined;
  const interrupt = (name: NodeJS.Signals): void => {
    received = name;
    controller.abort();
  };
  for (const name of SIGNALS) process.once(name, interrupt);
  try {
    return await work(controller.signal);
  } finally {
    controller.abort();
    for (const name of SIGNALS) process.off(name, interrupt);
    if (received) process.kill(process.pid, received);
  }
}
