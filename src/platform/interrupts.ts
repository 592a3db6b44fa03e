const INTERRUPTS: NodeJS.Signals[] = ["SIGINT", "SIGTERM", "SIGHUP"];

/** While `work` runs, Ctrl-C and the like abort its signal and do not end us, so that it can clean up. */
export async function withInterrupts<Result>(
  work: (signal: AbortSignal) => Promise<Result>,
  signals: NodeJS.Signals[] = INTERRUPTS,
): Promise<Result> {
  const controller = new AbortController();
  const abort = (): void => controller.abort();
  for (const signal of signals) process.on(signal, abort);
  try {
    return await work(controller.signal);
  } finally {
    for (const signal of signals) process.off(signal, abort);
  }
}
