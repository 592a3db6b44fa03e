import type { ResultBranch } from "../git/branch.ts";
import type { Rebased } from "../git/merge.ts";

/** A task's changes, carried over to the commit that they would land on. */
export interface MergeCandidate extends Rebased {
  onto: string;
  /** Absent if there are conflicts, or nothing to commit. */
  commit?: string;
}

export interface QueueEntry<Failure> {
  build(onto: string): Promise<MergeCandidate>;
  check(candidate: MergeCandidate): Promise<Failure | undefined>;
}

/** It has landed unless it has conflicts or a failure. */
export interface QueueResult<Failure> extends MergeCandidate {
  failure?: Failure;
}

interface Trial<Failure> {
  /** Where the branch will be if the check passes. */
  expectedTip: Promise<string | undefined>;
  result: Promise<QueueResult<Failure>>;
}

interface Queued<Failure> {
  entry: QueueEntry<Failure>;
  trial: Trial<Failure>;
  resolve(result: QueueResult<Failure>): void;
  reject(error: unknown): void;
}

/**
 * Lands entries in order, each only if its check passed on exactly the commit that becomes the tip.
 * Checks overlap: an entry is built on those ahead of it, as if they had passed. If one fails, those behind it are
 * built and checked again.
 */
export class MergeQueue<Failure> {
  private readonly queued: Queued<Failure>[] = [];
  private readonly trials = new Set<Promise<unknown>>();
  private lastOut: Promise<unknown> = Promise.resolve();

  constructor(private readonly branch: Pick<ResultBranch, "tip" | "advanceTo">) {}

  land(entry: QueueEntry<Failure>): Promise<QueueResult<Failure>> {
    const result = new Promise<QueueResult<Failure>>((resolve, reject) => {
      const ahead = this.queued.at(-1);
      this.queued.push({ entry, trial: this.startTrial(entry, ahead?.trial), resolve, reject });
      if (!ahead) void this.drain();
    });
    this.lastOut = result.catch(() => {});
    return result;
  }

  get isEmpty(): boolean {
    return this.queued.length === 0;
  }

  /** Returns once the entries that are queued now have left. */
  async flush(): Promise<void> {
    await this.lastOut;
  }

  /** Waits for the checks whose results are no longer needed. */
  async close(): Promise<void> {
    await Promise.all(this.trials);
  }

  private startTrial(entry: QueueEntry<Failure>, ahead?: Trial<Failure>): Trial<Failure> {
    const candidate = (async () => entry.build((await ahead?.expectedTip) ?? this.branch.tip))();
    const result = candidate.then(async (built) =>
      built.conflicts.length > 0 ? built : { ...built, failure: await entry.check(built) },
    );
    const ended: Promise<unknown> = result.catch(() => {}).then(() => this.trials.delete(ended));
    this.trials.add(ended);
    const expectedTip = candidate.then(({ commit, onto }) => commit ?? onto).catch(() => undefined);
    return { expectedTip, result };
  }

  private async drain(): Promise<void> {
    for (let first = this.queued[0]; first; first = this.queued[0]) {
      const expectedTip = await first.trial.expectedTip;
      try {
        const result = await first.trial.result;
        if (result.commit && !result.failure) await this.branch.advanceTo(result.commit);
        first.resolve(result);
      } catch (error) {
        first.reject(error);
      }
      this.queued.shift();
      if (this.branch.tip !== expectedTip) this.restartTrials();
    }
  }

  private restartTrials(): void {
    let ahead: Trial<Failure> | undefined;
    for (const queued of this.queued) ahead = queued.trial = this.startTrial(queued.entry, ahead);
  }
}
