// Every model launch of a run goes through here, to be counted, held to the budgets, and delayed during an outage.
import { headlessClient, runsUnconfined } from "../../../agents/executors.ts";
import { FailureHistory } from "../../../agents/failure-history.ts";
import type { Agent } from "../../../agents/resolve.ts";
import { describeAgent } from "../../../agents/resolve.ts";
import type { AgentReply } from "../../../agents/run.ts";
import type { AgentFailure } from "../../../clients/headless-failure.ts";
import { isTemporary, needsPerson } from "../../../clients/headless-failure.ts";
import { Exit, UserError } from "../../../platform/errors.ts";
import type { RunSettings } from "../../../project/config.ts";
import type { RunLog } from "../../records/log.ts";
import { describeDuration, describeTime, oneLine } from "../../text.ts";
import type { RunControl } from "./control.ts";

const FIRST_DELAY_SEC = 5;
/** The delay doubles up to this many times the first: five minutes by default. */
const MAX_DELAY_FACTOR = 60;
/** Longer than the five-hour window of a subscription's usage limit. */
const MAX_WAIT_SEC = 6 * 3600;

/** One client's limit or outage, which all of its agents wait out together. It lasts until a launch gets through. */
interface Outage {
  resumeAt: number;
  pauses: number;
  waitedMs: number;
}

export class Launcher {
  /** Whether any agent has run outside the sandbox. */
  ranUnconfined = false;
  private readonly outages = new Map<string, Outage>();
  private readonly failures = new FailureHistory();
  private readonly costAtStart: number;

  constructor(
    private readonly log: RunLog,
    private readonly settings: RunSettings,
    private readonly control: RunControl,
  ) {
    this.costAtStart = log.state.spend.costUsd ?? 0;
  }

  /** The limits on launches that are set. With `role`, those that count its launches. */
  private budgets(role = "implementer"): { key: string; limit: number; spent: number; unit: string }[] {
    const { spend, spendByRole } = this.log.state;
    const { max_calls, max_codex_calls } = this.settings;
    const ofAll = { key: "max_calls", limit: max_calls, spent: spend.calls, unit: "model calls" };
    const ofWorkers = {
      key: "max_codex_calls",
      limit: max_codex_calls,
      spent: spendByRole.get(role)?.calls ?? 0,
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
      const { resumeAt = 0 } = this.outages.get(agent.executor) ?? {};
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
      throw usedUp.key === "max_calls" ? control.end("stopped", reason) : control.endWork(reason);
    }
    const { costUsd = 0 } = this.log.state.spend;
    const cost = costUsd - this.costAtStart;
    if (settings.max_cost !== undefined && cost >= settings.max_cost)
      throw control.pause(`$${cost.toFixed(2)} is spent, which reaches the cap of $${settings.max_cost}`);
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
    const { log, control } = this;
    const { role, executor } = agent;
    for (;;) {
      await this.waitForTurn(agent, signal);
      // Others may have had their turn in the same instant.
      this.requireBudget(agent);
      log.record({ type: "launched", payer, role });
      if (await runsUnconfined(executor, this.settings)) this.ranUnconfined = true;
      const reply = await this.failures.watch(payer, agent, start);
      const { failure, spend } = reply;
      const isTurnedAway = failure !== undefined && isTemporary(failure);
      log.record({ type: "replied", payer, role, spend, isRefunded: isTurnedAway });
      const outage = this.outages.get(executor);
      if (isTurnedAway) this.backOff(executor, failure);
      else if (failure && needsPerson(failure))
        control.end("stopped", `${failure.kind} error for the ${role}, ${describeAgent(agent)}: ${failure.message}`);
      else if (outage) outage.pauses = outage.waitedMs = 0;
      if (role === "implementer" || !isInterruption(failure)) return reply;
    }
  }

  /** Starts a pause, or ends the run for now if that would pass its limits. */
  private backOff(client: string, { kind, message, retryAt = 0 }: AgentFailure): void {
    const { backoff_sec: firstDelaySec = FIRST_DELAY_SEC, max_wait_sec: maxWaitSec } = this.settings;
    const { control } = this;
    const { deadline } = control;
    const before = this.outages.get(client) ?? { resumeAt: 0, pauses: 0, waitedMs: 0 };
    const now = Date.now();
    // Agents that were in flight together meet the same outage, which is one pause.
    if (now < before.resumeAt && retryAt <= before.resumeAt) return;
    const resumeAt = Math.max(retryAt, now + firstDelaySec * 1000 * Math.min(2 ** before.pauses, MAX_DELAY_FACTOR));
    const waitedMs = before.waitedMs + resumeAt - Math.max(now, before.resumeAt);
    this.outages.set(client, { resumeAt, pauses: before.pauses + 1, waitedMs });

    const cause = `${client}: ${kind.replace("_", " ")} (${oneLine(message).slice(0, 200)})`;
    const reset = retryAt > now ? ` It resets at ${describeTime(retryAt)}.` : "";
    const limitSec = maxWaitSec ?? (deadline === undefined ? MAX_WAIT_SEC : Number.POSITIVE_INFINITY);
    if (resumeAt > (deadline ?? resumeAt)) control.pause(`${cause}.${reset} Waiting would pass the deadline`);
    else if (waitedMs > limitSec * 1000)
      control.pause(`${cause}.${reset} Waiting would take more than ${describeDuration(limitSec)}`);
    else this.log.record({ type: "waiting", cause, until: resumeAt });
  }
}

/** Whether an agent was cut short through no fault of its own, which uses up no attempt. */
export function isInterruption(failure: AgentFailure | undefined): boolean {
  return failure !== undefined && (isTemporary(failure) || failure.kind === "aborted" || needsPerson(failure));
}
