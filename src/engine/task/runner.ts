// The steps of one attempt at one task: work, check and review. Each takes a checkout for as long as it needs one.
// Waiting, retrying and keeping records are the caller's.
import type { AnswerFormat } from "../../agents/answer.ts";
import { judgeWith } from "../../agents/judge.ts";
import { type ProjectCommands, projectCommands } from "../../project/stacks/commands.ts";
import { CheckoutPool } from "../checkouts/pool.ts";
import type { Baseline } from "../gate/baseline.ts";
import type { CommandResult } from "../gate/command.ts";
import { type GateRequest, type GateResult, runGate } from "../gate/gate.ts";
import type { Change } from "../git/commits.ts";
import type { RunnerOptions, StepContext, StepRequest } from "./context.ts";
import { type AgentCall, type JudgeReply, launchJudge } from "./launch.ts";
import { type ReviewResult, type ReviewStep, review } from "./review.ts";
import { readSalvaged, salvageWork } from "./salvage.ts";
import type { StepPlace } from "./setup.ts";
import { tryStart } from "./start.ts";
import { type WorkRequest, type WorkResult, work } from "./work.ts";

export class TaskRunner {
  private pool?: Promise<CheckoutPool>;
  private starting?: Promise<StepContext>;
  /** As detected until the baseline has run, and as it left them from then on. */
  commands: ProjectCommands;

  /** It starts nothing and writes nothing until a step needs it to, so a dry run can use it. */
  constructor(private readonly options: RunnerOptions) {
    this.commands = projectCommands(options.repo, options.folder, options.settings);
  }

  /** What a task that lands has passed. */
  get checks(): string[] {
    return [...this.commands.checks, ...this.commands.lints].map(({ command }) => command);
  }

  private openPool(): Promise<CheckoutPool> {
    this.pool ??= CheckoutPool.open(this.options.repo, this.options.refs, salvageWork);
    return this.pool;
  }

  async close(): Promise<void> {
    (await this.pool?.catch(() => undefined))?.close();
  }

  /** Tries the setup and the checks on `commit`, once. Throws a UserError with the fix if they cannot run. */
  baseline(commit: string, at: StepPlace): Promise<Baseline> {
    return this.started(commit, at);
  }

  /** The first step of a run that has not asked for a baseline takes one. */
  private started(commit: string, at: StepPlace): Promise<StepContext> {
    this.starting ??= this.openPool().then(async (pool) => {
      const place = { ...at, logPrefix: at.id ? `${at.logPrefix}start-` : at.logPrefix, id: "" };
      const start = await tryStart({ ...this.options, pool, commands: this.commands, commit, place });
      this.commands = start.commands;
      start.warnings.forEach(this.options.warn);
      return { ...this.options, ...start, pool };
    });
    return this.starting;
  }

  /** The files of a worker that was at work on `start` when the engine was killed. */
  async salvage(at: StepPlace, start: string): Promise<Change[] | undefined> {
    await this.openPool();
    return readSalvaged(this.options.repo, at, start);
  }

  async work(request: WorkRequest): Promise<WorkResult> {
    return work(await this.started(request.start, request.at), request);
  }

  /** Holds `commit` to the gate, in a checkout of exactly its tree. */
  async check(request: StepRequest & Pick<GateRequest, "exempt"> & { commit: string }): Promise<GateResult> {
    const { at, task, start, commit, tolerated, exempt } = request;
    const { repo, checker, commands } = await this.started(start, at);
    return runGate({
      ...{ repo, from: start, to: commit, commands, tolerated, exempt },
      // Another task may have made the same change meanwhile, which is the caller's to judge.
      task: { ...task, allowEmpty: true },
      async run(tests, lints) {
        if (tests.length + lints.length === 0) return [];
        const { failedSetup, results } = await checker.check({
          place: at,
          commit,
          tests,
          lints,
          logName: "check",
          expectedToFail: tolerated,
        });
        return failedSetup ? [failedSetup] : results;
      },
    });
  }

  /** The suite on `commit`: its first failure, or else a pass. Undefined if there is no suite. */
  async suite(commit: string, at: StepPlace): Promise<CommandResult | undefined> {
    const { checker, commands } = await this.started(commit, at);
    const tests = commands.suite.map(({ command }) => command);
    if (tests.length === 0) return undefined;
    const { failedSetup, results } = await checker.check({ place: at, commit, tests, lints: [], logName: "suite" });
    const failed = failedSetup ?? results.find(({ passed }) => !passed);
    return failed ?? { ...(results.at(-1) as CommandResult), command: tests.join("; ") };
  }

  async review(request: ReviewStep): Promise<ReviewResult> {
    return review(await this.started(request.start, request.at), request);
  }

  /** Puts a question to a planner or an evaluator, in a checkout of `commit`. */
  async consult<Answer>({
    commit,
    format,
    ...call
  }: Omit<AgentCall<Answer>, "run"> & { commit: string; format: AnswerFormat<Answer> }): Promise<JudgeReply<Answer>> {
    const context = await this.started(commit, call.at);
    return launchJudge(context, commit, commit, {
      ...call,
      run: (agent, request) => judgeWith(agent, request, format),
    });
  }
}
