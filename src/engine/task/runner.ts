// The steps of one attempt at one task: work, check and review. Each takes a checkout for as long as it needs one.
// Waiting, retrying and keeping records are the caller's.
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import type { AnswerFormat } from "../../agents/answer.ts";
import { judge, judgeWith } from "../../agents/judge.ts";
import type { Agent } from "../../agents/resolve.ts";
import { type AgentReply, type AgentRequest, runAgent } from "../../agents/run.ts";
import { describeFinding, type Verdict } from "../../agents/verdict.ts";
import { readWorkerReply } from "../../agents/worker-reply.ts";
import { errorMessage } from "../../platform/errors.ts";
import { listed } from "../../platform/output.ts";
import { type ProjectCommands, projectCommands } from "../../project/stacks/commands.ts";
import { decode } from "../../text/bytes.ts";
import { TRACKERS } from "../../trackers/index.ts";
import type { Checkout } from "../checkouts/checkout.ts";
import { CheckoutPool } from "../checkouts/pool.ts";
import type { Baseline } from "../gate/baseline.ts";
import { reviewBrief, workBrief } from "../gate/briefs.ts";
import { type CommandResult, describeFailure } from "../gate/command.ts";
import { type GateResult, runGate } from "../gate/gate.ts";
import { inspectChange, refusal } from "../gate/inspect.ts";
import { isJunk } from "../gate/paths.ts";
import type { AttemptFailure, GateTask, PlanContext } from "../gate/task.ts";
import { type Change, commitOf } from "../git/commits.ts";
import { bullets, oneLine } from "../output/text.ts";
import { type Captured, capture } from "./capture.ts";
import { rescueWork, salvagedWork, withWorkNote } from "./salvage.ts";
import type { SetupOptions, StepPlace } from "./setup.ts";
import { treeOf, tryStart, type WorkingStart } from "./start.ts";

export type { StepPlace } from "./setup.ts";

export interface RunnerOptions extends SetupOptions {
  /** Where the user is, which decides the package that is checked. */
  folder: string;
  /** The user's refs, of which each checkout gets copies. */
  refs: Map<string, string>;
  warn(text: string): void;
  /** Every model launch goes through this, to be counted or delayed. It may throw. */
  launch<Answer>(id: string, agent: Agent, start: () => Promise<AgentReply<Answer>>): Promise<AgentReply<Answer>>;
  onActivity?(id: string, line: string): void;
}

interface StepRequest {
  at: StepPlace;
  task: GateTask;
  /** The commit that the task builds on. */
  start: string;
  /** The checks that fail already, and that this task need not mend. */
  tolerated?: string[];
}

export interface WorkRequest extends StepRequest {
  worker: Agent;
  context?: PlanContext;
  /** The work so far. */
  changes?: Change[];
  feedback?: string;
}

export interface WorkResult {
  /** All that the worker left, also if it failed or was cut short. `commit` is `start` with these. */
  changes: Change[];
  commit: string;
  /** Absent if no worker was launched. */
  reply?: AgentReply;
  summary: string;
  followUps: string[];
  failure?: AttemptFailure;
}

export interface ReviewRequest extends StepRequest {
  commit: string;
  /** Without one, only a change with no concerns passes. */
  reviewer?: Agent;
  context?: PlanContext;
  /** From `check`. */
  concerns: string[];
  checks: CommandResult[];
  earlier?: { commit: string; findings: string };
}

export interface ReviewResult {
  verdict?: Verdict;
  /** The findings as a Markdown list, for `earlier`. */
  findings?: string;
  failure?: AttemptFailure;
}

/** A judge's reply. If it changed anything, it has a failure and no answer. */
export type JudgeReply<Answer> = AgentReply<Answer> & { changed: string[] };

const DEFAULT_TIMEOUT_SEC = 1800;

export class TaskRunner {
  private pool?: Promise<CheckoutPool>;
  private starting?: Promise<WorkingStart>;
  /** As detected until the baseline has run, and as it left them from then on. */
  commands: ProjectCommands;
  /** The files that checks have been seen to write, by the tree that they ran on. */
  private readonly checkOutput = new Map<string, string[]>();

  /** It starts nothing and writes nothing until a step needs it to, so a dry run can use it. */
  constructor(private readonly options: RunnerOptions) {
    this.commands = projectCommands(options.repo, options.folder, options.settings);
  }

  /** What a task that lands has passed. */
  get checks(): string[] {
    return [...this.commands.checks, ...this.commands.lints].map(({ command }) => command);
  }

  private openPool(): Promise<CheckoutPool> {
    this.pool ??= CheckoutPool.open(this.options.repo, this.options.refs, rescueWork);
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
  private started(commit: string, at: StepPlace): Promise<WorkingStart> {
    this.starting ??= this.openPool().then(async (pool) => {
      const place = { ...at, logPrefix: at.id ? `${at.logPrefix}start-` : at.logPrefix, id: "" };
      const start = await tryStart({ ...this.options, pool, commands: this.commands, commit, place });
      this.commands = start.commands;
      start.warnings.forEach(this.options.warn);
      return start;
    });
    return this.starting;
  }

  /** The files of a worker that was at work on `start` when the engine was killed. */
  async salvage(at: StepPlace, start: string): Promise<Change[] | undefined> {
    await this.openPool();
    return salvagedWork(this.options.repo, at, start);
  }

  async work({
    at,
    task,
    start,
    worker,
    context,
    changes: before = [],
    feedback,
    tolerated,
  }: WorkRequest): Promise<WorkResult> {
    const { repo, warn } = this.options;
    const { setup, byProducts } = await this.started(start, at);
    const withTopInstructions = worker.executor === "command";
    const [from, brief] = await Promise.all([
      commitOf(repo, start, before),
      workBrief({ repo, task, context, commands: this.commands, tolerated, feedback, withTopInstructions }),
    ]);
    const outcome = await (await this.openPool()).use("agent", async (checkout) => {
      const failedSetup = await setup.prepare(checkout, at, from, start);
      // An attempt that has work to go on from may be here to mend the very change that broke the setup.
      if (failedSetup && before.length === 0) return { failedSetup };
      return withWorkNote(repo, checkout, at, { start, task, byProducts }, async () => {
        const reply = await this.launch(checkout, at, worker, brief, runAgent);
        const [captured, movedRefs] = await Promise.all([
          capture(checkout, start, task, byProducts).catch((error): Captured | string => {
            checkout.discard();
            return `git cannot record the result: ${errorMessage(error)}`;
          }),
          checkout.movedUserRefs(),
        ]);
        return { reply, captured, movedRefs };
      });
    });
    if ("failedSetup" in outcome) {
      const { failedSetup: result } = outcome;
      const failure: AttemptFailure = {
        kind: "setup",
        reason: `setup failed: ${describeFailure(result as CommandResult)}`,
        keepWork: false,
        result,
      };
      return { changes: [], commit: start, summary: "", followUps: [], failure };
    }

    const { reply, captured, movedRefs } = outcome;
    const { changes, problems, ignored, leftOut } =
      typeof captured === "string" ? { changes: before, problems: [], ignored: [], leftOut: [] } : captured;
    const commit = await commitOf(repo, start, changes);
    const { status, reason, summary, followUps } = readWorkerReply(reply.text, `${worker.body}\n${brief}`);
    const result = (failure?: AttemptFailure): WorkResult => ({
      changes,
      commit,
      reply,
      summary,
      followUps,
      failure: withRefusals(failure, reply),
    });
    if (movedRefs.length > 0)
      return result({
        kind: "tampering",
        reason: `it tried to move the user's branch: ${listed(movedRefs)}`,
        keepWork: false,
      });
    if (reply.failure) {
      const { kind, message } = reply.failure;
      const cause = kind === "timeout" ? `the worker ${message}` : `the worker failed: ${message}`;
      return result({ kind: "agent", reason: cause, keepWork: true, agentFailure: reply.failure });
    }
    if (typeof captured === "string") return result({ kind: "tampering", reason: captured, keepWork: false });
    if (status === "needs_decision")
      return result({
        kind: "question",
        reason: `the worker needs a decision: ${reason}`,
        detail: reason,
        keepWork: true,
      });
    if (status === "blocked")
      return result({ kind: "incomplete", reason: `the worker did not finish: ${reason}`, keepWork: true });

    if (ignored.length > 0) warn(`${task.id} made files that git ignores, so they are left out: ${listed(ignored)}`);
    if (leftOut.length > 0)
      warn(
        `${task.id} left scratch files, or files that the setup or the checks write. They do not land: ${listed(leftOut)}`,
      );
    const inspected = await inspectChange(repo, task, { from: start, to: commit });
    return result(refusal(task, changes, [...problems, ...inspected.problems]));
  }

  /** Holds `commit` to the gate, in a checkout of exactly its tree. */
  async check({ at, task, start, commit, tolerated }: StepRequest & { commit: string }): Promise<GateResult> {
    const { repo } = this.options;
    const [{ checker }, tree] = await Promise.all([this.started(start, at), treeOf(repo, commit)]);
    // Another task may have made the same change meanwhile, which is the caller's to judge.
    return runGate({
      ...{ repo, task: { ...task, allowEmpty: true }, from: start, to: commit, commands: this.commands, tolerated },
      run: async (tests, lints) => {
        if (tests.length + lints.length === 0) return [];
        const request = { place: at, commit, tree, tests, lints, logName: "check", expectedToFail: tolerated };
        const { failedSetup, results, written } = await checker.check(request);
        this.checkOutput.set(tree, [...(this.checkOutput.get(tree) ?? []), ...written.map(({ path }) => path)]);
        return failedSetup ? [failedSetup] : results;
      },
    });
  }

  /** The suite on `commit`: its first failure, or else its last pass. Undefined if there is no suite. */
  async suite(commit: string, at: StepPlace): Promise<CommandResult | undefined> {
    const { checker } = await this.started(commit, at);
    const tests = this.commands.suite.map(({ command }) => command);
    if (tests.length === 0) return undefined;
    const tree = await treeOf(this.options.repo, commit);
    const { failedSetup, results, written } = await checker.check({
      place: at,
      commit,
      tree,
      tests,
      lints: [],
      logName: "suite",
    });
    this.checkOutput.set(tree, [...(this.checkOutput.get(tree) ?? []), ...written.map(({ path }) => path)]);
    return (
      failedSetup ??
      results.find(({ passed }) => !passed) ?? { ...(results.at(-1) as CommandResult), command: tests.join("; ") }
    );
  }

  /** One review of a commit that has passed `check`. */
  async review({
    at,
    task,
    start,
    commit,
    reviewer,
    context,
    concerns,
    checks,
    earlier,
  }: ReviewRequest): Promise<ReviewResult> {
    const { repo, warn } = this.options;
    if (!reviewer) {
      if (concerns.length === 0) return {};
      const reason = `${concerns.join("; ")}. That needs a reviewer's consent, and there is none (--reviewer)`;
      const detail = `The change was refused, because ${concerns.join("; ")}. Put that back as it was, and make the task work with it.`;
      return { failure: { kind: "unreviewed", reason, detail, keepWork: true } };
    }
    const brief = await reviewBrief({
      ...{ repo, task, context, from: start, to: commit, checks, concerns, warn },
      earlier: earlier && { tree: earlier.commit, findings: earlier.findings },
      withTopInstructions: reviewer.executor === "command",
    });
    const reply = await this.judgeIn({ at, commit, head: start, agent: reviewer, brief }, judge);
    const { answer: verdict, failure } = reply;
    if (reply.changed.length > 0)
      return { failure: { kind: "tampering", reason: `${failure?.message}`, keepWork: true } };
    if (!verdict) {
      const reason = `the reviewer gave no verdict: ${failure?.message}`;
      return { failure: withRefusals({ kind: "no-verdict", reason, keepWork: true, agentFailure: failure }, reply) };
    }
    if (verdict.verdict === "PASS") {
      if (concerns.length > 0) warn(`${task.id}: ${concerns.join("; ")}. The reviewer was told, and passed it.`);
      return { verdict };
    }
    const found = verdict.findings.map(describeFinding);
    const findings = bullets(found).join("\n") || "- None was given.";
    const reason = `${earlier ? "second review" : "review"} failed (${verdict.verdict}): ${found.join("; ") || "no findings"}`;
    const detail = `A review gave ${verdict.verdict}, with these findings:\n\n${findings}`;
    return { verdict, findings, failure: { kind: "review", reason, detail, keepWork: true } };
  }

  /** Puts a question to a planner or an evaluator, in a checkout of `commit`. */
  consult<Answer>(request: {
    at: StepPlace;
    commit: string;
    agent: Agent;
    brief: string;
    format: AnswerFormat<Answer>;
  }): Promise<JudgeReply<Answer>> {
    return this.judgeIn({ ...request, head: request.commit }, (agent, launch) =>
      judgeWith(agent, launch, request.format),
    );
  }

  private async judgeIn<Answer>(
    { at, commit, head, agent, brief }: { at: StepPlace; commit: string; head: string; agent: Agent; brief: string },
    run: (agent: Agent, request: AgentRequest) => Promise<AgentReply<Answer>>,
  ): Promise<JudgeReply<Answer>> {
    const { setup, byProducts } = await this.started(head, at);
    return (await this.openPool()).use("agent", async (checkout) => {
      const failedSetup = await setup.prepare(checkout, at, commit, head);
      if (failedSetup)
        this.options.warn(`The ${agent.role} works in a checkout whose setup failed: ${describeFailure(failedSetup)}.`);
      const hasGitChanged = await checkout.privateRepo.watch(checkout.path);
      const reply = await this.launch(checkout, at, agent, brief, run);
      const [edits, movedRefs, gitChanged, tree] = await Promise.all([
        checkout.edits(),
        checkout.movedUserRefs(),
        hasGitChanged(),
        treeOf(this.options.repo, commit),
      ]);
      // A judge that runs the tests leaves what they leave.
      const expected = new Set([...byProducts, ...(this.checkOutput.get(tree) ?? [])]);
      const written = edits
        .filter(
          ({ path, kind, isFromSetup }) => kind !== "ignored" && !isFromSetup && !(kind === "added" && isJunk(path)),
        )
        .map(({ path }) => decode(path));
      const changed = [
        ...written.filter((path) => !expected.has(path)),
        ...movedRefs,
        ...(gitChanged ? ["the index or HEAD"] : []),
      ];
      if (changed.length === 0 || (reply.failure && reply.failure.kind !== "answer")) return { ...reply, changed: [] };
      const message = `the ${agent.role} changed ${listed(changed)}, so its verdict is void`;
      return { ...reply, answer: undefined, failure: { kind: "answer", message }, changed };
    });
  }

  private async launch<Answer>(
    checkout: Checkout,
    at: StepPlace,
    agent: Agent,
    brief: string,
    run: (agent: Agent, request: AgentRequest) => Promise<AgentReply<Answer>>,
  ): Promise<AgentReply<Answer>> {
    const { repo, settings, signal, warn, launch, onActivity } = this.options;
    const { setup } = await (this.starting as Promise<WorkingStart>);
    const logs = `${at.logPrefix}${agent.role}`;
    mkdirSync(dirname(logs), { recursive: true });
    writeFileSync(`${logs}-brief.md`, brief);
    const isUnconfined = agent.executor === "command" || settings.sandbox === "off";
    const env = {
      ...setup.environment(checkout, at),
      ...(isUnconfined && checkout.protection.markingEnvironment()),
      // Only the engine changes the tracker.
      ...Object.assign({}, ...TRACKERS.map(({ program }) => program?.agentEnv)),
      DOMESTIQUE_ROLE: agent.role,
    };
    const reply = await launch(at.id, agent, () =>
      run(agent, {
        ...{ folder: checkout.path, instructionsFrom: repo.top, brief, env, signal, logFile: `${logs}.log` },
        sandbox: setup.confinement(),
        timeoutMs: (settings.timeout_sec ?? DEFAULT_TIMEOUT_SEC) * 1000,
        onActivity: onActivity && ((line) => onActivity(at.id, line)),
      }),
    );
    reply.warnings.forEach(warn);
    if (reply.refused.length > 0) warn(`${at.id}: the ${agent.role} was refused ${refusedCalls(reply)}.`);
    if (reply.model && reply.substitutedFor)
      warn(`${agent.executor} ran the ${agent.role} on ${reply.model} in place of ${reply.substitutedFor}.`);
    return reply;
  }
}

function refusedCalls({ refused }: AgentReply): string {
  return listed(refused.map((call) => `\`${oneLine(call).slice(0, 100)}\``));
}

/** A refused tool call is often the real cause of a failure, as when the one file to change could not be written. */
function withRefusals(failure: AttemptFailure | undefined, reply: AgentReply): AttemptFailure | undefined {
  if (!failure || reply.refused.length === 0) return failure;
  return { ...failure, reason: `${failure.reason} (it was refused ${refusedCalls(reply)})` };
}
