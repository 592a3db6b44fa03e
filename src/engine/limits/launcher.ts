import { headlessClient, runsUnconfined } from "../../agents/executors.ts";
import { type Agent, describeAgent } from "../../agents/resolve.ts";
import type { AgentReply } from "../../agents/run.ts";
import { type AgentFailure, isTemporary, needsPerson } from "../../clients/headless-failure.ts";
import { Exit, UserError } from "../../platform/errors.ts";
import type { Run } from "../run.ts";
import { Backoff } from "./backoff.ts";

/** Every model launch of a run goes through here, to be counted, held to the budgets, and delayed during an outage. */
export class Launcher {
  /** Whether any agent has run outside the sandbox. */
  ranUnconfined = false;
  private readonly backoffs = new Map<string, Backoff>();
  private readonly costAtStart: number;

  constructor(
    private readonly run: Run,
    private readonly deadline: number | undefined,
  ) {
    this.costAtStart = run.store.ledger.totals().cost_usd ?? 0;
  }

  /** The budget of model calls, under either of its names. */
  get maxCalls(): number | undefined {
    return this.run.settings.max_calls ?? this.run.settings.max_codex_calls;
  }

  private backoffOf({ executor }: Agent): Backoff {
    const { settings, control, display } = this.run;
    const limits = { firstDelaySec: settings.backoff_sec, maxWaitSec: settings.max_wait_sec, deadline: this.deadline };
    if (!this.backoffs.has(executor)) this.backoffs.set(executor, new Backoff(executor, limits, control, display));
    return this.backoffs.get(executor) as Backoff;
  }

  /** A cost cap cannot count a client that reports no cost, so it may not be the only limit on one. */
  async requireCountableCost(agents: Agent[]): Promise<void> {
    const { max_cost, until } = this.run.settings;
    if (max_cost === undefined) return;
    for (const executor of new Set(agents.map((agent) => agent.executor))) {
      if ((await headlessClient(executor)).reportsCost) continue;
      const problem = `${executor} reports no cost, so --max-cost does not count it.`;
      if (executor !== "command" && (until ?? this.maxCalls) === undefined)
        throw new UserError(`${problem} Add --max-calls or --until.`, Exit.usage);
      this.run.warn(problem);
    }
  }

  /** Returns once the agent may start, and throws if the run ends first. */
  async waitForTurn(agent: Agent): Promise<void> {
    this.requireBudget();
    await this.backoffOf(agent).wait();
    this.requireBudget();
  }

  private requireBudget(): void {
    const { settings, store, control } = this.run;
    control.throwIfEnded();
    const { calls, cost_usd } = store.ledger.totals();
    const maxCalls = this.maxCalls ?? Number.POSITIVE_INFINITY;
    if (calls >= maxCalls)
      throw control.end("stopped", `the budget of ${maxCalls} model calls is spent. Raise max_calls to go on`);
    const cost = (cost_usd ?? 0) - this.costAtStart;
    if (settings.max_cost !== undefined && cost >= settings.max_cost)
      throw control.pause(`$${cost.toFixed(2)} is spent, which reaches the cap of $${settings.max_cost}`);
  }

  /**
   * A judge that meets an outage is started again here. A worker's reply is returned whatever went wrong, so that its
   * files are saved before any wait.
   */
  async launch<Answer>(
    id: string,
    agent: Agent,
    start: () => Promise<AgentReply<Answer>>,
  ): Promise<AgentReply<Answer>> {
    for (;;) {
      await this.waitForTurn(agent);
      const reply = await this.launchOnce(id, agent, start);
      if (agent.role === "implementer" || !isInterruption(reply.failure)) return reply;
    }
  }

  private async launchOnce<Answer>(
    id: string,
    agent: Agent,
    start: () => Promise<AgentReply<Answer>>,
  ): Promise<AgentReply<Answer>> {
    const { store, control, records, settings } = this.run;
    store.ledger.add({ task: id, launch: agent.role });
    const record = records.find(id);
    if (record) records.update(record);
    if (await runsUnconfined(agent.executor, settings)) this.ranUnconfined = true;
    const reply = await start();
    const { failure, spend } = reply;
    if (spend) store.ledger.add({ task: id, spend });

    if (failure && isTemporary(failure)) {
      store.ledger.add({ task: id, refund: agent.role });
      this.backoffOf(agent).failed(failure);
    } else if (failure && needsPerson(failure)) {
      control.end(
        "stopped",
        `${failure.kind} error for the ${agent.role}, ${describeAgent(agent)}: ${failure.message}`,
      );
    } else this.backoffOf(agent).succeeded();
    return reply;
  }
}

/** Whether an agent was cut short through no fault of its own, which uses up no attempt. */
export function isInterruption(failure: AgentFailure | undefined): boolean {
  return failure !== undefined && (isTemporary(failure) || failure.kind === "aborted" || needsPerson(failure));
}
