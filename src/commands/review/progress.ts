// What the reviewer is doing, on standard error.
import { isTerminal, printError } from "../../platform/output.ts";

export interface ReviewProgress {
  start(headline: string): void;
  show(activity: string): void;
  stop(): void;
}

/** Output that is piped often goes into a model's context, so after the first few steps it gets a line now and then. */
const FIRST_STEPS = 5;
const QUIET_MS = 20_000;

export async function reviewProgress(): Promise<ReviewProgress> {
  const live =
    (await isTerminal(2)) && process.env.TERM !== "dumb" ? (await import("log-update")).logUpdateStderr : undefined;
  let [startedAt, printedAt, steps, latest] = [0, 0, 0, "thinking"];
  let timer: NodeJS.Timeout | undefined;
  const draw = (): void => {
    const line = `  ${Math.round((Date.now() - startedAt) / 1000)} s  ${latest}`;
    if (live) live(line);
    else if (steps <= FIRST_STEPS || Date.now() - printedAt >= QUIET_MS) {
      printError(line);
      printedAt = Date.now();
    }
  };
  return {
    start(headline) {
      printError(headline);
      startedAt = Date.now();
      timer = setInterval(draw, live ? 1000 : QUIET_MS);
    },
    show(activity) {
      // The answer itself is printed at the end.
      latest = /^(?:\{|```)/.test(activity) ? "answering" : activity;
      steps++;
      draw();
    },
    stop() {
      clearInterval(timer);
      live?.clear();
      live?.done();
    },
  };
}
