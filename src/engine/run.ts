import type * as z from "zod";
import { jsonAnswer } from "../agents/answer.ts";
import { agentProblems } from "../agents/preflight.ts";
import type { Agent } from "../agents/resolve.ts";
import type { AgentReply } from "../agents/run.ts";
import type { Repository } from "../git/repository.ts";
import { Exit, errorMessage, UserError } from "../platform/errors.ts";
import { homeFolder } from "../platform/folders.ts";
import { counted } from "../platform/output.ts";
import type { RunSettings } from "../project/config.ts";
import { loadScanner, type Scanner } from "../secrets/scanner.ts";
import type { RunAgents } from "./agents.ts";
import { poolFolder } from "./checkouts/location.ts";
import { type BaseBranch, catchUpWithBase } from "./finish/base.ts";
import { runningManifest } from "./finish/manifest.ts";
import type { Baseline } from "./gate/baseline.ts";
import { type CommandResult, describeFailure } from "./gate/command.ts";
import type { AttemptFailure } from "./gate/task.ts";
import type { ResultBranch } from "./git/branch.ts";
import type { Committer } from "./git/committer.ts";
import { type RunControl, RunEnded } from "./limits/control.ts";
import { Launcher } from "./limits/launcher.ts";
import type { RunDisplay } from "./output/display.ts";
import type { CriterionRecord } from "./records/manifest.ts";
import { type RunState, writeRunState } from "./records/run-state.ts";
import type { RunStore } from "./records/store.ts";
import { TaskRecords } from "./records/task-records.ts";
import { TaskRunner } from "./task/runner.ts";
import type { StepPlace } from "./task/setup.ts";

/** What an invocation has found out before it looks at any task. */
export interface RunSetup {
  repo: Repository;
  folder: string;
  settings: RunSettings;
  agents: RunAgents;
  store: RunStore;
  state: RunState;
  branch: ResultBranch;
  base: BaseBranch;
  committer: Committer;
  refs: Map<string, string>;
  display: RunDisplay;
  control: RunControl;
  deadline?: number;
  dryRun: boolean;
}

/** What the tasks of one invocation share. */
export class Run {
  readonly repo: Repository;
  readonly settings: RunSettings;
  readonly agents: RunAgents;
  readonly store: RunStore;
  readonly state: RunState;
  readonly branch: ResultBranch;
  readonly base: BaseBranch;
  readonly committer: Committer;
  readonly display: RunDisplay;
  readonly control: RunControl;
  readonly dryRun: boolean;
  readonly records: TaskRecords;
  readonly launcher: Launcher;
  readonly runner: TaskRunner;

  title: string;
  goal = "";
  criteria: CriterionRecord[] = [];
  readonly warnings: string[] = [];
  readonly nextCommands: string[] = [];
  /** What the commands did before any work. It is known once `start` has returned. */
  baseline?: Baseline;
  /** Detected checks that have failed since before any work. A task may land without them, until they first pass. */
  tolerated: string[] = [];

  private readonly suiteResults = new Map<string, CommandResult>();
  private readonly scanner: Scanner;
  private localFolders?: RegExp;
  private started?: Promise<void>;

  constructor(setup: RunSetup) {
    this.repo = setup.repo;
    this.settings = setup.settings;
    this.agents = setup.agents;
    this.store = setup.store;
    this.state = setup.state;
    this.branch = setup.branch;
    this.base = setup.base;
    this.committer = setup.committer;
    this.display = setup.display;
    this.control = setup.control;
    this.dryRun = setup.dryRun;
    this.title = setup.store.name;
    this.scanner = loadScanner(setup.folder);
    this.records = new TaskRecords(setup.store, setup.display, setup.dryRun);
    this.launcher = new Launcher(this, setup.deadline);
    this.runner = new TaskRunner({
      ...setup,
      signal: this.control.signal,
      warn: (text) => this.warn(text),
      launch: (id, agent, start) => this.launcher.launch(id, agent, start),
      onActivity: (id, line) => this.display.showActivity(id, line),
    });
  }

  /** What each task must pass. A detected lint is left out, since it counts only where it passed at the start. */
  get requiredChecks(): string[] {
    const { checks, lints } = this.runner.commands;
    return [...checks, ...lints.filter(({ origin }) => origin === "given")].map(({ command }) => command);
  }

  warn(text: string): void {
    if (this.warnings.includes(text)) return;
    this.warnings.push(text);
    this.display.warn(text);
  }

  /** Text for a commit or a pull request: with no secret, and none of this machine's folders. */
  forPublishing(text: string): string {
    this.localFolders ??= localFolders(this.repo);
    return this.scanner.mask(text).replace(this.localFolders, "");
  }

  /** Once work has begun, an error ends the run with a manifest and a report like any other. */
  async endOnError<Result>(step: () => Promise<Result>): Promise<Result | undefined> {
    try {
      return await step();
    } catch (error) {
      const exitCode = error instanceof UserError ? error.exitCode : Exit.failed;
      if (!(error instanceof RunEnded)) this.control.end("stopped", errorMessage(error), exitCode);
      return undefined;
    }
  }

  async requireAgents(agents: (Agent | undefined)[]): Promise<void> {
    const present = agents.filter((agent) => agent !== undefined);
    await this.launcher.requireCountableCost(present);
    const problems = await agentProblems(present, this.settings);
    if (problems.length === 0) return;
    const { reviewer, executor } = this.agents;
    const isOnlyForReviews = reviewer && reviewer.executor !== executor && present.includes(reviewer);
    if (isOnlyForReviews && !this.settings.reviewer && !this.settings.reviewer_command)
      problems.push(
        `Each task is reviewed, by ${reviewer.executor} unless you name another. For no reviews, pass \`--reviewer none\`.`,
      );
    if (!this.dryRun) throw new UserError(problems.join("\n"), Exit.usage);
    for (const problem of problems) this.warn(problem);
  }

  sayWorstCase(calls: number, qualifier: string): void {
    const cap = this.launcher.maxCalls;
    const budget = cap === undefined ? "" : ` The budget is ${cap}, with ${this.store.ledger.totals().calls} spent.`;
    const hasFallback = !this.agents.reviewer && this.agents.executor !== "command";
    const fallback = hasFallback ? " A change that weakens the tests is also reviewed." : "";
    const worst = `Worst case: ${counted(calls, "model call")}${qualifier}. Each is a whole agent session.`;
    this.display.say(worst + fallback + budget);
  }

  /** Lets `runs` see a run that is in flight, or was killed. */
  checkpoint(): void {
    this.store.write("manifest.json", runningManifest(this));
  }

  /** Names a step, and where its logs go. With no `id`, it is the whole run's and no task's. */
  place(prefix: string, id = "", attempt = 1): StepPlace {
    return { id, attempt, logPrefix: this.store.file(prefix) };
  }

  /** Fails unless the project's commands can run and commits can be signed. It spends nothing. */
  async start(): Promise<void> {
    this.checkpoint();
    this.started ??= this.tryStartingPoint();
    await this.started;
  }

  private async tryStartingPoint(): Promise<void> {
    const { control, branch, base, runner } = this;
    control.throwIfAborted();
    await this.committer.requireSigning(branch.tip);
    this.baseline = await runner.baseline(base.tip, this.place("start-")).finally(() => control.throwIfAborted());
    const { red, tolerated } = this.baseline;
    this.tolerated = tolerated;
    writeRunState(this.store, Object.assign(this.state, { readyPid: process.pid }));
    if (red) this.warn(`${describeFailure(red)} before any work.`);
    if (runner.checks.length + runner.commands.suite.length === 0)
      this.warn("No test command was found, so nothing checks the work. Give one with --check-command.");

    const outOfDate = await catchUpWithBase(this);
    if (outOfDate) this.warn(`${outOfDate}.`);
    // Earlier tasks may have turned the checks green.
    const mayBeGreen = tolerated.length > 0 && branch.tip !== base.tip;
    if (mayBeGreen && !(await this.checkCommit(branch.tip, this.place("branch-"), []))) this.tolerated = [];
  }

  /** Runs each task's checks on a commit as it stands. */
  async checkCommit(commit: string, at: StepPlace, tolerated = this.tolerated): Promise<AttemptFailure | undefined> {
    const task = { id: at.id, spec: "", scope: [], forbidden: [], allowEmpty: true };
    const { failure } = await this.runner.check({ at, task, start: commit, commit, tolerated });
    this.control.throwIfAborted();
    return failure;
  }

  /** The full suite on a commit. It runs once for each. */
  async suite(commit = this.branch.tip): Promise<CommandResult | undefined> {
    const { suite } = this.runner.commands;
    if (suite.length === 0 || this.suiteResults.has(commit)) return this.suiteResults.get(commit);
    this.display.say(`Running the full suite: ${suite.map(({ command }) => command).join(" and ")}`);
    const result = await this.runner.suite(commit, this.place(""));
    this.control.throwIfAborted();
    if (result) this.suiteResults.set(commit, result);
    return result;
  }

  /** The suite's result on the branch as it stands, if it has run. */
  suiteRecord(): CommandResult | null {
    return this.suiteResults.get(this.branch.tip) ?? null;
  }

  /** Asks a planner or an evaluator about the branch as it stands. If it changes anything, the run stops. */
  async consult<Answer>(
    agent: Agent,
    id: string,
    attempt: number,
    brief: string,
    schema: z.ZodType<Answer>,
  ): Promise<AgentReply<Answer>> {
    const at = this.place(`${attempt}-`, id, attempt);
    const reply = await this.runner.consult({ at, agent, commit: this.branch.tip, brief, format: jsonAnswer(schema) });
    if (reply.changed.length > 0) throw this.control.end("stopped", `${reply.failure?.message}`);
    return reply;
  }
}

/** Matches this machine's folders at the start of a path: the checkouts that agents work in, the user's, and their home. */
function localFolders(repo: Repository): RegExp {
  const literal = (path: string): string => path.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  const checkout = `${literal(poolFolder(repo))}/(?:\\S*?/tree/)?`;
  const others = [repo.top, homeFolder()].filter((path) => path !== "/").map((path) => `${literal(path)}/`);
  return new RegExp(`(?<![\\w.-])(?:${[checkout, ...others].join("|")})`, "g");
}
