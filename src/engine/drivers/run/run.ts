// What the parts of a run are given. All that changes as it goes is in its log.
import type { Executor } from "../../../agents/executors.ts";
import type { Forge, Issue, PullRequest } from "../../../forge/forge.ts";
import type { Repository } from "../../../git/repository.ts";
import type { RunSettings } from "../../../project/config.ts";
import { runChecks } from "../../gate/checks.ts";
import type { Finding } from "../../gate/evidence.ts";
import { findingsThat } from "../../gate/evidence.ts";
import type { ResultBranch } from "../../git/branch.ts";
import type { Committer } from "../../git/committer.ts";
import type { RunLog } from "../../records/log.ts";
import type { SavedCommand } from "../../records/state.ts";
import { recordOf } from "../../records/state.ts";
import type { Backlog } from "../../sources/backlog.ts";
import type { TaskSource } from "../../sources/source.ts";
import { recordCommands, recordSuite } from "../../sources/suite.ts";
import type { SuiteResult } from "../../task/ending.ts";
import { shortTitle } from "../../text.ts";
import type { StepPlace } from "../../workspace/setup.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import type { RunAgents } from "./agents.ts";
import type { RunControl } from "./control.ts";
import type { RunDisplay } from "./display.ts";
import type { RunGroup } from "./group.ts";
import type { Launcher } from "./launcher.ts";
import type { MergeQueue } from "./merge-queue.ts";
import type { TaskCandidate } from "./running-task.ts";

/** What the user has asked to be run. */
export interface RunRequest {
  folder: string;
  name: string;
  branch: string;
  /** From the flags and the job. The project's config and detection fill in the rest. */
  settings: RunSettings;
  kind: "plan" | "job" | "spec" | "epic" | "issue" | "pull request";
  /** What `runs resume` repeats. */
  command: SavedCommand;
  /** The user has named the branch, so it may be one of theirs. */
  isBranchGiven?: boolean;
  /** Where the work starts, if not where the user is. */
  base?: BaseBranch;
  onForge?: ForgeRequest;
  /** The user's plan, job or spec, which need not be committed. */
  file?: string;
  /** For a job: who each task names as its worker. */
  executors?: (Executor | undefined)[];
  /** The most tasks that one invocation starts. */
  ceiling?: number;
  spec?: { text: string; isApproved: boolean };
  openSource(log: RunLog, branch: ResultBranch): TaskSource;
}

/** What a run has to do with the forge. */
export interface ForgeRequest {
  forge: Forge;
  /** Without it, nothing is pushed or posted. */
  publishes: boolean;
  issue?: Issue;
  /** The one whose failed checks and review threads are to become tasks. */
  pullRequest?: PullRequest;
}

/** The user's branch that the result is for. */
export interface BaseBranch {
  /** What to call one that has no ref here. */
  name?: string;
  /** Absent if the run started from a detached HEAD. */
  ref?: string;
  /** Where it was when we last looked. */
  tip: string;
  /** The files that keep the result from merging into it. */
  conflicts: string[];
}

/** A run that has spent nothing yet. */
export interface PreparedRun {
  readonly request: RunRequest;
  readonly repo: Repository;
  readonly settings: RunSettings;
  readonly log: RunLog;
  readonly backlog: Backlog;
  readonly branch: ResultBranch;
  readonly base: BaseBranch;
  readonly committer: Committer;
  readonly agents: RunAgents;
  readonly launcher: Launcher;
  readonly control: RunControl;
  readonly display: RunDisplay;
  readonly group: RunGroup;
}

export interface Run extends PreparedRun {
  readonly workspace: Workspace;
  /** Makes text fit for a commit. */
  publish(text: string): string;
  readonly queue: MergeQueue<TaskCandidate>;
  /** Reading the plan, landing a task, taking feedback and changing a tracker each happen alone. */
  alone<Result>(job: () => Promise<Result>): Promise<Result>;
}

/** Names a step of the whole run, and where its logs go. */
export function runPlace({ log, control }: PreparedRun, prefix: string, id = "", attempt = 1): StepPlace {
  return { id, attempt, logPrefix: log.folder.file(prefix), signal: control.signal, onCommand: commandTeller(log) };
}

/** Records each command as what a task, or else the whole run, is now waiting for. */
export function commandTeller(log: RunLog, task?: string): StepPlace["onCommand"] {
  return (command, logName) => {
    const text = `${logName.startsWith("setup") ? "setting up with" : "running"} \`${shortTitle(command, 100)}\``;
    const current = task ? recordOf(log.state, task).activity : log.state.activity;
    if (current?.text !== text) log.record({ type: "doing", task, text });
  };
}

/** What the checks find against `commit`, that they did not against `parent`. */
export async function failuresOn(
  run: Run,
  commit: string,
  parent: string,
  place: StepPlace,
  verify?: string[],
): Promise<Finding[]> {
  const mustPassGiven = run.request.kind === "job";
  return findingsThat(
    "blocks",
    (await runChecks({ testbed: run.workspace, place, commit, parent, verify, mustPassGiven })).findings,
  );
}

/** The full suite on the branch as it stands. It runs once for each commit. */
export async function runSuite(run: Run): Promise<SuiteResult | undefined> {
  const { log, branch, base, workspace } = run;
  if (log.state.suite?.commit === branch.tip) return log.state.suite;
  const { suite } = await recordCommands(log, workspace, branch.tip);
  if (suite.length === 0) return undefined;
  log.say(`Running the full suite: ${suite.join(" and ")}`);
  return recordSuite(log, {
    testbed: workspace,
    place: runPlace(run, ""),
    commit: branch.tip,
    parent: workspace.baseline.commit ?? base.tip,
  });
}
