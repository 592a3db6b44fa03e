// What the runs of one command share: a deadline, a budget, the workers, the checkouts and the screen.
import pLimit from "p-limit";
import type { Repository } from "../../../git/repository.ts";
import type { RunSettings } from "../../../project/config.ts";
import { salvageWork } from "../../gate/salvage.ts";
import { CheckoutPool } from "../../workspace/pool.ts";
import { parseDeadline } from "./deadline.ts";
import type { RunScreen } from "./display.ts";
import { Ledger } from "./launcher.ts";
import type { RunRequest } from "./run.ts";
import { Slots } from "./turns.ts";

export class RunGroup {
  readonly deadline?: number;
  readonly workers: number;
  readonly slots: Slots;
  /** A run holds one while it has tasks to do, and not while it waits for CI. */
  readonly turns: Slots;
  readonly ledger = new Ledger();
  /** For trying the starting commit, which later runs then need not, and for asking the user. */
  readonly oneAtATime: <Result>(job: () => Promise<Result>) => Promise<Result> = pLimit(1);
  private pool?: Promise<CheckoutPool>;

  constructor(
    { until, max_workers }: RunSettings,
    kind: RunRequest["kind"],
    readonly screen: RunScreen,
  ) {
    this.deadline = until === undefined ? undefined : parseDeadline(until);
    this.workers = max_workers ?? (kind === "epic" ? 1 : 4);
    this.slots = new Slots(this.workers);
    this.turns = new Slots(this.workers);
  }

  checkouts(repo: Repository, refs: Map<string, string>): Promise<CheckoutPool> {
    this.pool ??= CheckoutPool.open(repo, refs, salvageWork);
    return this.pool;
  }

  /** After work that is not finished, its checkouts stay for the next invocation. */
  async close(isFinished: boolean): Promise<void> {
    const pool = await this.pool?.catch(() => undefined);
    try {
      if (isFinished) await pool?.trim();
    } finally {
      pool?.close();
    }
  }
}
