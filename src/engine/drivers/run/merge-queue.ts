// The order in which tasks land. Each is checked on top of those ahead of it, as if they had landed, and keeps its place
// while it is reviewed. So if all goes well, each task costs one check, of exactly the files that land.
//
//     the branch ◀─ A (in review) ◀─ B (approved) ◀─ C (being checked)
//
// If A falls short it leaves, and B and C are built and checked again without it. B's approval stands.
import { Changes } from "./turns.ts";

/** A task's work on top of the commit that it would land on. */
export interface Candidate {
  onto: string;
  /** Absent if there are conflicts, or nothing to commit. */
  commit?: string;
}

export interface QueueTrial<Built> {
  candidate: Built;
  /** Aborted once something ahead of it has changed. */
  outdated: AbortSignal;
}

/** One task's place in the queue. Each wait ends early, by throwing, if `signal` is aborted. */
export interface QueuePlace<Built> {
  /** Returns once its check may start. */
  startCheck(signal: AbortSignal): Promise<QueueTrial<Built>>;
  /** Returns once those ahead have passed their checks. Until then, a failure may be theirs. */
  afterChecksAhead(signal: AbortSignal): Promise<void>;
  /** One that has `failed` stays only to learn whether it clashes with what lands, and nothing is built on it. */
  endCheck(result: "passed" | "failed"): void;
  /** Returns once it is first. After `patienceMs` it overtakes those that are in review, and its trial is outdated. */
  reachFront(patienceMs: number, signal: AbortSignal): Promise<void>;
  /** `hasLanded` means with the very files that those behind it were built on. */
  leave(hasLanded?: boolean): void;
}

interface Entry<Built> {
  build(onto: string): Promise<Built>;
  state: "checking" | "reviewing" | "waiting";
  hasFailed: boolean;
  candidate: Promise<Built>;
  outdated: AbortController;
}

/** A failure wastes the checks behind it, so only this many run at once. */
const MAX_CHECKING = 3;

export class MergeQueue<Built extends Candidate> {
  private readonly entries: Entry<Built>[] = [];
  private readonly changes = new Changes();

  constructor(private readonly branch: { tip: string }) {}

  join(build: (onto: string) => Promise<Built>): QueuePlace<Built> {
    const { entries, changes } = this;
    const entry = { build, state: "checking", outdated: new AbortController() } as Entry<Built>;
    this.rebuildFrom(entries.push(entry) - 1);
    const ahead = (state: Entry<Built>["state"]): Entry<Built>[] =>
      entries.slice(0, entries.indexOf(entry)).filter((it) => it.state === state);
    const become = (state: Entry<Built>["state"]): void => {
      entry.state = state;
      changes.notify();
    };
    return {
      async startCheck(signal) {
        become("checking");
        await changes.until(() => ahead("checking").length < MAX_CHECKING, signal);
        const { candidate, outdated } = entry;
        return { candidate: await candidate, outdated: outdated.signal };
      },
      afterChecksAhead: (signal) => changes.until(() => ahead("checking").length === 0, signal),
      endCheck: (result) => {
        entry.hasFailed = result === "failed";
        if (entry.hasFailed) this.rebuildFrom(entries.indexOf(entry) + 1);
        become(entry.hasFailed ? "waiting" : "reviewing");
      },
      reachFront: async (patienceMs, signal) => {
        become("waiting");
        let isPatient = true;
        const timer = setTimeout(() => {
          isPatient = false;
          changes.notify();
        }, patienceMs);
        const mayOvertake = (): boolean => !isPatient && ahead("reviewing").length === entries.indexOf(entry);
        await changes.until(() => entries[0] === entry || mayOvertake(), signal).finally(() => clearTimeout(timer));
        if (entries[0] === entry) return;
        entries.unshift(...entries.splice(entries.indexOf(entry), 1));
        this.rebuildFrom(0);
      },
      leave: (hasLanded = false) => {
        const at = entries.indexOf(entry);
        if (at < 0) return;
        entries.splice(at, 1);
        if (!hasLanded && !entry.hasFailed) this.rebuildFrom(at);
        changes.notify();
      },
    };
  }

  /** Runs a job that moves the branch in some other way, while nothing lands. */
  async alone<Result>(job: () => Promise<Result>, signal: AbortSignal): Promise<Result> {
    const place = this.join(async (onto) => ({ onto }) as Built);
    let before: string | undefined;
    try {
      await place.reachFront(0, signal);
      before = this.branch.tip;
      return await job();
    } finally {
      place.leave(before === this.branch.tip);
    }
  }

  /** Returns once the entries that are queued now have left. */
  flush(signal: AbortSignal): Promise<void> {
    const queued = [...this.entries];
    return this.changes.until(() => queued.every((entry) => !this.entries.includes(entry)), signal);
  }

  private rebuildFrom(index: number): void {
    for (const [at, entry] of [...this.entries.entries()].slice(index)) {
      entry.outdated.abort();
      entry.outdated = new AbortController();
      entry.hasFailed = false;
      entry.candidate = this.tipAfter(this.entries[at - 1]).then(entry.build);
      // Its own task is told of a failure, when it asks for the candidate.
      entry.candidate.catch(() => {});
    }
    this.changes.notify();
  }

  private async tipAfter(entry: Entry<Built> | undefined): Promise<string> {
    const hasFailed = entry?.hasFailed;
    const built = await entry?.candidate.catch(() => undefined);
    return (hasFailed ? undefined : built?.commit) ?? built?.onto ?? this.branch.tip;
  }
}
