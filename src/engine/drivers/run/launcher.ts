// Every model launch of a run goes through here, to be counted, held to the budgets, and delayed during an outage.
import { headlessClient, runsUnconfined } from "../../../agents/executors.ts";
import { FailureHistory } from "../../../agents/failure-history.ts";
import type { Agent } from "../../../agents/resolve.ts";
import { describeAgent } from "../../../agents/resolve.ts";
import type { AgentReply } from "../../../agents/run.ts";
import type { AgentFailure } from "../../../clients/headless-failure.ts";
import { isTemporary, needsPerson } from "../../../clients/headless-failure.ts";
import type { ExitCode } from "../../../platform/errors.ts";
import { Exit, UserError } from "../../../platform/errors.ts";
import type { RunSettings } from "../../../project/config.ts";
import type { RunLog } from "../../records/log.ts";
import type { RunEnding, RunState } from "../../records/state.ts";
import { rulesOf } from "../../records/state.ts";
import { describeDuration, describeTime, oneLine } from "../../text.ts";
import type { CutShort, RunControl } from "./control.ts";

export const FIRST_DELAY_SEC = 5;
/** The delay doubles up to this many times the first: five minutes by default. */
const MAX_DELAY_FACTOR = 60;
/** Longer than the five-hour window of a subscription's usage limit. */
export const MAX_WAIT_SEC = 6 * 3600;

/** One client's limit or outage, which all of its agents wait out together. It lasts until a launch gets through. */
interface Outage {
  resumeAt: number;
  pauses: number;
  waitedMs: number;
}

/** What the runs of one command have in common, so that they have one budget and wait out an outage together. */
export class Ledger {
  /** Each run's log, with what it had cost before this command. */
  readonly costAtStart = new Map<RunLog, number>();
  readonly outages = new Map<string, Outage>();
  readonly failures = new FailureHistory();
  /** Why no agent can start any more, in any run. */
  ending?: RunEnding;

  sum(amountOf: (state: RunState, costAtStart: number) => number | undefined): number {
    return [...this.costAtStart].reduce((sum, [{ state }, before]) => sum + (amountOf(state, before) ?? 0), 0);
  }
}

export class Launcher {
  /** Whether any agent has run outside the sandbox. */
  ranUnconfined = false;

  constructor(
    private readonly log: RunLog,
    private readonly settings: RunSettings,
    private readonly control: RunControl,
    private readonly ledger: Ledger,
  ) {
    ledger.costAtStart.set(log, log.state.spend.costUsd ?? 0);
  }

  /** Stops this run, and keeps the command's others from starting. */
  private stopAll(reason: string, exitCode: ExitCode = Exit.failed): CutShort {
    this.ledger.ending ??= { outcome: "stopped", reason, exitCode };
    return this.control.end("stopped", reason, exitCode);
  }

  /** Whether a worker can start ahead without taking the calls that the task before it may need. */
  hasCallsToSpare(): boolean {
    const needed = 2 * rulesOf(this.log.state).attempts;
    return this.budgets().every(({ limit, spent }) => limit - spent >= needed);
  }

  /** The limits on launches that are set. With `role`, those that count its launches. */
  private budgets(role = "implementer"): { key: string; limit: number; spent: number; unit: string }[] {
    const { ledger } = this;
    const { max_calls, max_codex_calls } = this.settings;
    const ofAll = {
      key: "max_calls",
      limit: max_calls,
      spent: ledger.sum(({ spend }) => spend.calls),
      unit: "model calls",
    };
    const ofWorkers = {
      key: "max_codex_calls",
      limit: max_codex_calls,
      spent: ledger.sum(({ spendByRole }) => spendByRole.get(role)?.calls),
      unit: "worker launches",
    };
    return [ofAll, ...(role === "implementer" ? [ofWorkers] : [])].flatMap(({ limit, ...rest }) =>
      limit === undefined ? [] : { limit, ...rest },
    );
  }

  describeBudgets(): string {
    return this.budgets()
      .map(({ limit, spent, unit }) => ` The budget is ${limit} ${unit}, with ${spent} spent.`)
      .join("");
  }

  /** A cost cap cannot count a client that reports no cost, so it may not be the only limit on one. */
  async requireCountableCost(agents: Agent[]): Promise<void> {
    const { max_cost, until } = this.settings;
    if (max_cost === undefined) return;
    for (const executor of new Set(agents.map((agent) => agent.executor))) {
      if ((await headlessClient(executor)).reportsCost) continue;
      const problem = `${executor} reports no cost, so --max-cost does not count it.`;
      if (executor !== "command" && until === undefined && this.budgets().length === 0)
        throw new UserError(`${problem} Add --max-calls or --until.`, Exit.usage);
      this.log.warn(problem);
    }
  }

  /** Returns once the agent may start, and throws if the run ends or `signal` is aborted first. */
  async waitForTurn(agent: Agent, signal?: AbortSignal): Promise<void> {
    for (;;) {
      this.control.throwIfAborted(signal);
      this.requireBudget(agent);
      const { resumeAt = 0 } = this.ledger.outages.get(agent.executor) ?? {};
      if (Date.now() >= resumeAt) return;
      await this.control.sleepUntil(resumeAt);
    }
  }

  private requireBudget({ role }: Agent): void {
    const { settings, control } = this;
    control.throwIfEnded({ isForReview: role === "reviewer" });
    const usedUp = this.budgets(role).find(({ spent, limit }) => spent >= limit);
    if (usedUp) {
      const reason = `the budget of ${usedUp.limit} ${usedUp.unit} is spent. Raise ${usedUp.key} to go on`;
      throw usedUp.key === "max_calls" ? this.stopAll(reason) : control.endWork(reason);
    }
    const cost = this.ledger.sum(({ spend: { costUsd = 0 } }, before) => costUsd - before);
    if (settings.max_cost !== undefined && cost >= settings.max_cost)
      throw this.stopAll(`$${cost.toFixed(2)} is spent, which reaches the cap of $${settings.max_cost}`, Exit.paused);
  }

  /**
   * A judge that meets an outage is started again here. A worker's reply is returned whatever went wrong, so that its
   * files are saved before any wait. `payer` is a task's key, or a step of the run such as `(plan)`.
   */
  async launch<Answer>(
    payer: string,
    agent: Agent,
    signal: AbortSignal | undefined,
    start: () => Promise<AgentReply<Answer>>,
  ): Promise<AgentReply<Answer>> {
    const { log } = this;
    const { role, executor, route, why } = agent;
    const launch = { payer, role, model: route.model ?? executor };
    for (;;) {
      await this.waitForTurn(agent, signal);
      // Others may have had their turn in the same instant.
      this.requireBudget(agent);
      log.record({ type: "launched", ...launch, why });
      if (await runsUnconfined(executor, this.settings)) this.ranUnconfined = true;
      const startedAt = Date.now();
      const reply = await this.ledger.failures.watch(payer, agent, start);
      const { failure, spend } = reply;
      const isTurnedAway = failure !== undefined && isTemporary(failure);
      log.record({
        type: "replied",
        ...launch,
        spend,
        seconds: (Date.now() - startedAt) / 1000,
        isRefunded: isTurnedAway,
      });
      const outage = this.ledger.outages.get(executor);
      if (isTurnedAway) this.backOff(executor, failure);
      else if (failure && needsPerson(failure))
        this.stopAll(`${failure.kind} error for the ${role}, ${describeAgent(agent)}: ${failure.message}`);
      else if (outage) outage.pauses = outage.waitedMs = 0;
      if (role === "implementer" || !isInterruption(failure)) return reply;
    }
  }

  /** Starts a pause, or ends the run for now if that would pass its limits. */
  private backOff(client: string, { kind, message, retryAt = 0 }: AgentFailure): void {
    const { backoff_sec: firstDelaySec = FIRST_DELAY_SEC, max_wait_sec: maxWaitSec } = this.settings;
    const { deadline } = this.control;
    const before = this.ledger.outages.get(client) ?? { resumeAt: 0, pauses: 0, waitedMs: 0 };
    const now = Date.now();
    // Agents that were in flight together meet the same outage, which is one pause.
    if (now < before.resumeAt && retryAt <= before.resumeAt) return;
    const resumeAt = Math.max(retryAt, now + firstDelaySec * 1000 * Math.min(2 ** before.pauses, MAX_DELAY_FACTOR));
    const waitedMs = before.waitedMs + resumeAt - Math.max(now, before.resumeAt);
    this.ledger.outages.set(client, { resumeAt, pauses: before.pauses + 1, waitedMs });

    const cause = `${client}: ${kind.replace("_", " ")} (${oneLine(message).slice(0, 200)})`;
    const reset = retryAt > now ? ` It resets at ${describeTime(retryAt)}.` : "";
    const limitSec = maxWaitSec ?? (deadline === undefined ? MAX_WAIT_SEC : Number.POSITIVE_INFINITY);
    if (resumeAt > (deadline ?? resumeAt))
      this.stopAll(`${cause}.${reset} Waiting would pass the deadline`, Exit.paused);
    else if (waitedMs > limitSec * 1000)
      this.stopAll(`${cause}.${reset} Waiting would take more than ${describeDuration(limitSec)}`, Exit.paused);
    else this.log.record({ type: "waiting", cause, until: resumeAt });
  }
}

/** Whether an agent was cut short through no fault of its own, which uses up no attempt. */
export function isInterruption(failure: AgentFailure | undefined): boolean {
  return failure !== undefined && (isTemporary(failure) || failure.kind === "aborted" || needsPerson(failure));
}
