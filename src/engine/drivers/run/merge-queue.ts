/** A task's work on top of the commit that it would land on. */
export interface Candidate {
  onto: string;
  /** Absent if there are conflicts, or nothing to commit. */
  commit?: string;
}

export interface QueueEntry<Built extends Candidate, Checked> {
  build(onto: string): Promise<Built>;
  check(candidate: Built): Promise<Checked>;
  /** Moves the branch to the candidate, or leaves it. The candidate is built on exactly the branch's tip. */
  decide(candidate: Built, checked: Checked): Promise<void>;
}

interface Trial<Built, Checked> {
  /** Where the branch will be if it lands. */
  expectedTip: Promise<string | undefined>;
  result: Promise<[Built, Checked]>;
}

interface Queued<Built extends Candidate, Checked> {
  entry: QueueEntry<Built, Checked>;
  trial: Trial<Built, Checked>;
  resolve(result: [Built, Checked]): void;
  reject(error: unknown): void;
}

/**
 * Decides on entries in order, each by a check of exactly the commit that would become the tip.
 * Checks overlap: an entry is built on those ahead of it, as if they had landed. If one does not, those behind it are
 * built and checked again.
 */
export class MergeQueue<Built extends Candidate, Checked> {
  private readonly queued: Queued<Built, Checked>[] = [];
  private readonly trials = new Set<Promise<unknown>>();
  private lastOut: Promise<unknown> = Promise.resolve();

  constructor(private readonly branch: { tip: string }) {}

  /** Returns what was decided on. */
  submit(entry: QueueEntry<Built, Checked>): Promise<[Built, Checked]> {
    const result = new Promise<[Built, Checked]>((resolve, reject) => {
      const ahead = this.queued.at(-1);
      this.queued.push({ entry, trial: this.startTrial(entry, ahead?.trial), resolve, reject });
      if (!ahead) void this.drain();
    });
    this.lastOut = result.catch(() => {});
    return result;
  }

  /** Returns once the entries that are queued now have left. */
  async flush(): Promise<void> {
    await this.lastOut;
  }

  /** Waits for the checks whose results are no longer needed. */
  async close(): Promise<void> {
    await Promise.all(this.trials);
  }

  private startTrial(entry: QueueEntry<Built, Checked>, ahead?: Trial<Built, Checked>): Trial<Built, Checked> {
    const candidate = (async () => entry.build((await ahead?.expectedTip) ?? this.branch.tip))();
    const result = candidate.then(async (built): Promise<[Built, Checked]> => [built, await entry.check(built)]);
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
        await first.entry.decide(...result);
        first.resolve(result);
      } catch (error) {
        first.reject(error);
      }
      this.queued.shift();
      if (this.branch.tip !== expectedTip) this.restartTrials();
    }
  }

  private restartTrials(): void {
    let ahead: Trial<Built, Checked> | undefined;
    for (const queued of this.queued) ahead = queued.trial = this.startTrial(queued.entry, ahead);
  }
}
