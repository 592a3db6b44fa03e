import type { AgentFailure } from "../../clients/headless-failure.ts";
import type { RunDisplay } from "../output/display.ts";
import { describeDuration, describeTime, oneLine } from "../output/text.ts";
import type { RunControl } from "./control.ts";

export interface BackoffLimits {
  firstDelaySec?: number;
  maxWaitSec?: number;
  deadline?: number;
}

const FIRST_DELAY_SEC = 5;
/** The delay doubles up to this many times the first: five minutes by default. */
const MAX_DELAY_FACTOR = 60;
/** Longer than the five-hour window of a subscription's usage limit. */
const MAX_WAIT_SEC = 6 * 3600;

/** Exponential back-off from one client's limits and outages, shared by all its agents. */
export class Backoff {
  private resumeAt = 0;
  /** Both count from the last launch that got through. */
  private pauses = 0;
  private waitedMs = 0;

  constructor(
    private readonly client: string,
    private readonly limits: BackoffLimits,
    private readonly control: RunControl,
    private readonly display: RunDisplay,
  ) {}

  /** Returns once launches may start, or the run is ending. */
  async wait(): Promise<void> {
    while (Date.now() < this.resumeAt && !this.control.ending) await this.control.sleepUntil(this.resumeAt);
  }

  succeeded(): void {
    this.pauses = this.waitedMs = 0;
  }

  /** Starts a pause, or ends the run for now if that would pass its limits. */
  failed({ kind, message, retryAt = 0 }: AgentFailure): void {
    const { firstDelaySec = FIRST_DELAY_SEC, deadline, maxWaitSec } = this.limits;
    const now = Date.now();
    // Agents that were in flight together meet the same outage, which is one pause.
    if (now < this.resumeAt && retryAt <= this.resumeAt) return;
    const delayMs = firstDelaySec * 1000 * Math.min(2 ** this.pauses++, MAX_DELAY_FACTOR);
    const resumeAt = Math.max(retryAt, now + delayMs);
    this.waitedMs += resumeAt - Math.max(now, this.resumeAt);
    this.resumeAt = resumeAt;

    const cause = `${this.client}: ${kind.replace("_", " ")} (${oneLine(message).slice(0, 200)})`;
    const reset = retryAt > now ? ` It resets at ${describeTime(retryAt)}.` : "";
    const limitSec = maxWaitSec ?? (deadline === undefined ? MAX_WAIT_SEC : Number.POSITIVE_INFINITY);
    if (resumeAt > (deadline ?? resumeAt)) this.control.pause(`${cause}.${reset} Waiting would pass the deadline`);
    else if (this.waitedMs > limitSec * 1000)
      this.control.pause(`${cause}.${reset} Waiting would take more than ${describeDuration(limitSec)}`);
    else this.display.showWait(cause, resumeAt);
  }
}
