// Checks share the machine's cores. One starts only once those that it is known to use are free, so a suite that takes
// them all runs alone, and suites that mostly wait run side by side. It holds for all the runs of one process.
import { availableParallelism } from "node:os";

/** A little more than there are, since few suites keep their cores busy from start to end. */
const CAPACITY: number = availableParallelism() * 1.25;
/** Below this, a command is mostly starting up, and is too short to slow another. */
const MIN_CPU_SECONDS = 1;

/** The demand of a check that is to have no other beside it. */
export const ALONE: number = Number.POSITIVE_INFINITY;

export interface CoreShare {
  /** Whether another check ran at any time beside it. */
  hadCompany: boolean;
  release(): void;
}

const running = new Map<CoreShare, number>();
/** First come, first served, so that a heavy check is not starved. */
const waiting: { demand: number; start(): void }[] = [];

function startWaiting(): void {
  for (let [next] = waiting; next; [next] = waiting) {
    const inUse = [...running.values()].reduce((sum, demand) => sum + demand, 0);
    if (running.size > 0 && inUse + next.demand > CAPACITY) return;
    waiting.shift();
    next.start();
  }
}

export function fitsTwice(demand: number): boolean {
  return availableParallelism() > 1 && 2 * demand <= CAPACITY;
}

export function shareOfCores(demand: number): Promise<CoreShare> {
  return new Promise((resolve) => {
    const share: CoreShare = {
      hadCompany: false,
      release() {
        running.delete(share);
        startWaiting();
      },
    };
    const start = (): void => {
      running.set(share, demand);
      for (const each of running.keys()) each.hadCompany ||= running.size > 1;
      resolve(share);
    };
    waiting.push({ demand, start });
    startWaiting();
  });
}

/** How many cores a command kept busy. `times` is what the shell's command of that name printed after it. */
export function coresUsed(times: string, seconds: number): number {
  const amounts = [...times.matchAll(/(\d+)m *(\d+[.,]?\d*)s/g)];
  const cpu = amounts.reduce((sum, [, min, sec = ""]) => sum + Number(min) * 60 + Number(sec.replace(",", ".")), 0);
  return cpu < MIN_CPU_SECONDS ? 0 : cpu / seconds;
}
