// What the parts of a run are given. All that changes as it goes is in its log.
import type { Executor } from "../../../agents/executors.ts";
import type { Repository } from "../../../git/repository.ts";
import type { RunSettings } from "../../../project/config.ts";
import type { ResultBranch } from "../../git/branch.ts";
import type { Committer } from "../../git/committer.ts";
import type { RunLog } from "../../records/log.ts";
import type { Backlog } from "../../sources/backlog.ts";
import type { TaskSource } from "../../sources/source.ts";
import type { CommandResult } from "../../workspace/command.ts";
import { asOneResult } from "../../workspace/command.ts";
import type { StepPlace } from "../../workspace/setup.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import type { RunAgents } from "./agents.ts";
import type { RunControl } from "./control.ts";
import type { RunDisplay } from "./display.ts";
import type { Launcher } from "./launcher.ts";

/** What the user has asked to be run. */
export interface RunRequest {
  folder: string;
  name: string;
  branch: string;
  /** From the flags and the job. The project's config and detection fill in the rest. */
  settings: RunSettings;
  kind: "plan" | "job" | "spec" | "epic";
  /** The user's plan, job or spec, which need not be committed. */
  file?: string;
  /** For a job: who each task names as its worker. */
  executors?: (Executor | undefined)[];
  /** The most tasks that one invocation starts. */
  ceiling?: number;
  spec?: { text: string; isApproved: boolean };
  openSource(log: RunLog, branch: ResultBranch): TaskSource;
}

/** The user's branch that the result is for. */
export interface BaseBranch {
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
}

export interface Run extends PreparedRun {
  readonly workspace: Workspace;
  /** Makes text fit for a commit. */
  publish(text: string): string;
}

/** Names a step of the whole run, and where its logs go. */
export function runPlace({ log, control }: PreparedRun, prefix: string, id = "", attempt = 1): StepPlace {
  return { id, attempt, logPrefix: log.folder.file(prefix), signal: control.signal };
}

/** Runs each task's checks on a commit. A result of checks that were cut short would say nothing, so then it throws. */
export async function runChecks(run: Run, commit: string, place: StepPlace): Promise<CommandResult[]> {
  const { checks, lints, red, detected } = run.log.state.commands;
  const expectedToFail = red.filter((check) => detected.includes(check));
  const results = await run.workspace.checker.results({
    place,
    commit,
    tests: checks,
    lints,
    logName: "check",
    expectedToFail,
  });
  run.control.throwIfAborted(place.signal);
  return results;
}

/** The full suite on the branch as it stands. It runs once for each commit. */
export async function runSuite(run: Run): Promise<CommandResult | undefined> {
  const { log, branch } = run;
  const { commands, suite } = log.state;
  if (commands.suite.length === 0) return undefined;
  if (suite?.commit === branch.tip) return suite.result;
  log.say(`Running the full suite: ${commands.suite.join(" and ")}`);
  const request = { place: runPlace(run, ""), commit: branch.tip, tests: commands.suite, lints: [], logName: "suite" };
  const result = asOneResult(await run.workspace.checker.results(request));
  run.control.throwIfAborted();
  log.record({ type: "suite", commit: request.commit, result });
  return result;
}
