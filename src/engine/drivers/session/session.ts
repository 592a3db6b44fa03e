// One `domestique task` command's hold on its work tree and its run. What a session must remember is in the run's log,
// so the rules hold after an agent has lost its context.
import { rmSync } from "node:fs";
import { join, relative } from "node:path";
import type { Repository } from "../../../git/repository.ts";
import { ignoring, UserError } from "../../../platform/errors.ts";
import { readIfExists } from "../../../platform/files.ts";
import { tryLock } from "../../../platform/lock.ts";
import type { RunSettings } from "../../../project/config.ts";
import { withConfig } from "../../../project/config.ts";
import type { ProjectCommands } from "../../../project/stacks/commands.ts";
import { projectCommands } from "../../../project/stacks/commands.ts";
import { openPlan } from "../../../trackers/index.ts";
import type { TrackedPlan } from "../../../trackers/tracker.ts";
import { checkedOutBranch, commitAt } from "../../git/repo.ts";
import { otherPlanOf, RunFolder, RunLog } from "../../records/log.ts";
import type { GateCommands, RunInvocation } from "../../records/state.ts";
import { Backlog } from "../../sources/backlog.ts";
import { EpicSource } from "../../sources/epic.ts";
import { PlanFileSource } from "../../sources/plan-file.ts";
import { fixedSource, taskOfText } from "../../sources/source.ts";
import type { Judgement } from "../../task/acceptance.ts";
import { DEFAULT_ATTEMPTS } from "../../task/life.ts";
import type { Baseline } from "../../workspace/baseline.ts";
import { replaceFile, shortHash } from "../../workspace/files.ts";

/** Each part is equal between two readings unless it has changed. */
export type ReviewFingerprint = Record<string, string | undefined>;

/** The task in flight, and the user's checkout around it. */
export interface Flight {
  key: string;
  /** Of the text that its worker was given. */
  hash: string;
  /** Empty on a detached HEAD. */
  branch: string;
  /** Empty before the first commit. */
  head: string;
  /** The tree of the files on disk before it, the user's uncommitted edits included. */
  start: string;
  startedAt?: number;
  /** Paths that the user changed while it was in flight. */
  except: string[];
  allowEmpty?: boolean;
  /** Files in which its lines cannot be parted from the user's uncommitted ones. */
  mixed: string[];
  /** The folder with a copy of the user's uncommitted work as the task found it, and the losses that they have been told of. */
  backup?: string;
  knownLosses?: string[];
  /** The files that were changed already when the task adopted them. */
  adopted?: string[];
  /** What the checkout was like when its review began. */
  fingerprint?: ReviewFingerprint;
  /** `git commit` has been started on `head`, so a kill may have come after it. */
  isCommitting?: boolean;
  /** A commit hook has rewritten its files once already. */
  wasRewritten?: boolean;
}

export interface SessionState {
  /** The folder that it was started in. */
  folder: string;
  /** The plan as its tracker names it, or else the text of a task that is in no plan. */
  plan?: string;
  text?: string;
  /** One task, on the branch that the user is on. */
  once: boolean;
  closed: number;
  ceiling: number;
  /** From the flags. */
  settings: RunSettings;
  /** Absent until the project's commands have been tried. */
  baseline?: Baseline;
  /** `undecided` follows adopted work, which was in the way of trying the starting commit in place. */
  checksRun?: "in a copy" | "in place" | "undecided";
  /** See `Testbed.reached`. */
  reached?: string[];
  /** The files of tasks that were closed with `--no-commit`. Later tasks are checked with them. */
  leftUncommitted?: string[];
  /** Paths that are never a task's work, such as what the checks write. */
  except: string[];
  /** The branch that the user was on before the plan's own. */
  baseBranch?: string;
  /** Why it waits for the user. */
  stopped?: string;
  flight?: Flight;
  /** A reviewer is at work on the acceptance criteria. */
  judging?: { round: number; fingerprint: ReviewFingerprint; settled: Judgement[]; idle: string[] };
}

export interface TaskSession {
  readonly repo: Repository;
  readonly log: RunLog;
  readonly state: SessionState;
  readonly plan?: TrackedPlan;
  readonly backlog: Backlog;
  /** Where the next task would land. */
  readonly branch: { name: string; tip: string };
  readonly signal: AbortSignal;
  /** What to tell the caller, ahead of the next step. */
  readonly notes: string[];
}

/** Names the run that the work tree's session is of. */
const POINTER = "run";

/** A file of the work tree's own, such as a brief. */
export function sessionFile({ gitDir }: Repository, name: string): string {
  return join(gitDir, "domestique", "session", name);
}

/** Several work trees may have sessions on one plan. */
function savedName({ gitDir, commonDir }: Repository): string {
  return `session ${relative(commonDir, gitDir)}`.trim();
}

export function saveSession({ repo, log, state }: TaskSession): void {
  log.record({ type: "saved", name: savedName(repo), value: structuredClone(state) });
  log.startWriting();
  if (readIfExists(sessionFile(repo, POINTER)) !== log.folder.name)
    replaceFile(sessionFile(repo, POINTER), log.folder.name);
}

export function forgetSession({ repo }: TaskSession): void {
  rmSync(sessionFile(repo, ""), { recursive: true, force: true });
}

export function settingsOf({ repo, state }: TaskSession): RunSettings {
  return withConfig(repo, state.folder, state.settings);
}

export function detectCommands(session: TaskSession): ProjectCommands {
  return projectCommands(session.repo, session.state.folder, settingsOf(session), { inPlace: true });
}

/** Starts an invocation of the run. */
export function recordBeginning(session: TaskSession, commands: GateCommands): void {
  const { repo, log, state, plan, branch } = session;
  const earlier = log.state.invocation;
  const isOnUsersBranch = state.once;
  const invocation: RunInvocation = {
    driver: "session",
    command: earlier?.command,
    planPath: plan?.file && relative(repo.top, plan.file.path),
    branch: isOnUsersBranch ? branch.name : (plan as TrackedPlan).branch,
    isOnUsersBranch,
    baseRef: earlier?.baseRef,
    baseTip: earlier?.baseTip || branch.tip,
    executor: "session",
    attempts: settingsOf(session).max_attempts ?? DEFAULT_ATTEMPTS,
    isReviewed: true,
  };
  log.record({ type: "began", invocation, commands });
}

export class WorkTreeHold {
  readonly notes: string[] = [];
  private readonly logs = new Map<string, RunLog>();
  private readonly unlocks: (() => void)[] = [];

  constructor(
    readonly repo: Repository,
    readonly folder: string,
    readonly signal: AbortSignal,
  ) {
    const attempt = ignoring(["EROFS", "EACCES", "EPERM"], () => tryLock(join(repo.gitDir, "domestique-task.lock")));
    if (!attempt)
      throw new UserError(
        `${repo.gitDir} is read-only here. If that is a sandbox, ask for approval to run this command outside it.`,
      );
    if ("heldBy" in attempt)
      throw new UserError(
        `Another \`domestique task\` is at work here, as process ${attempt.heldBy}. Wait for it to end.`,
      );
    this.unlocks.push(attempt.release);
  }

  release(): void {
    for (const unlock of this.unlocks) unlock();
  }

  async openLog(name: string): Promise<RunLog> {
    const known = this.logs.get(name);
    if (known) return known;
    const folder = new RunFolder(this.repo, name);
    this.unlocks.push(folder.lock());
    const log = await RunLog.open(folder);
    log.listen((event) => event.type === "warned" && this.notes.push(event.text));
    this.logs.set(name, log);
    return log;
  }

  /** The session that the work tree was last left in, if it has not finished. */
  async last(): Promise<{ name: string; state: SessionState } | undefined> {
    const name = readIfExists(sessionFile(this.repo, POINTER));
    if (name === undefined) return undefined;
    // Its run may be in other hands by now, which is no reason to refuse a session on another plan.
    const folder = new RunFolder(this.repo, name);
    const log = this.logs.get(name) ?? (await (folder.runningAs() ? RunLog.open(folder) : this.openLog(name)));
    const state = log.state.saved[savedName(this.repo)] as SessionState | undefined;
    return state && { name, state: structuredClone(state) };
  }

  /** The session on a run, before its plan has been read. */
  async open(name: string, state: SessionState, opened?: TrackedPlan): Promise<TaskSession> {
    const { repo, signal, notes } = this;
    const [log, plan, branchName, tip] = await Promise.all([
      this.openLog(name),
      opened ?? (state.plan === undefined ? undefined : openPlan(state.plan, state.folder)),
      checkedOutBranch(repo),
      commitAt(repo),
    ]);
    const branch = { name: branchName, tip };
    const source = !plan
      ? fixedSource([taskOfText("1", state.text ?? "")])
      : plan.file
        ? new PlanFileSource(log, plan, branch, true)
        : new EpicSource(log, plan);
    return { repo, log, state, plan, backlog: new Backlog(log, source, branch), branch, signal, notes };
  }

  /** A plan's run has the plan's name, unless another plan has taken that. */
  async nameFor(plan: TrackedPlan): Promise<string> {
    const path = plan.file && relative(this.repo.top, plan.file.path);
    const isTaken = path && otherPlanOf(await this.openLog(plan.name), path);
    return isTaken ? `${plan.name}-${shortHash(path).slice(0, 6)}` : plan.name;
  }
}
