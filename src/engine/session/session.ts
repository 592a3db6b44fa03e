// The state of `domestique task`. It is on disk, so the rules hold after an agent has lost its context.
import { mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Verdict } from "../../agents/verdict.ts";
import { findRepository, type Repository } from "../../git/repository.ts";
import { ignoring, UserError } from "../../platform/errors.ts";
import { readIfExists, realFolder } from "../../platform/files.ts";
import { withInterrupts } from "../../platform/interrupts.ts";
import { tryLock } from "../../platform/lock.ts";
import type { ProjectCommands } from "../../project/stacks/commands.ts";
import { openPlan } from "../../trackers/index.ts";
import type { TrackedPlan, TrackedTask } from "../../trackers/tracker.ts";
import type { GateTask, PlanContext } from "../gate/task.ts";
import type { ReviewFingerprint } from "./checkout.ts";

export interface SessionTask extends GateTask {
  title: string;
  /** As it was when it was taken. A change that is in no plan has none. */
  tracked?: TrackedTask;
  context?: PlanContext;
  /** The plan's other tasks that were not done when it was taken. */
  othersOpen: string[];
  /** Empty on a detached HEAD. */
  branch: string;
  /** Empty before the first commit. */
  head: string;
  /** The tree of the files on disk before it, the user's uncommitted edits included. */
  start: string;
  /** Paths that the user changed while it was in flight. */
  except: string[];
  /** Its work is in place, and awaits `task review`. */
  isBuilt: boolean;
  gateFailures: number;
  reviewFailures: number;
  /** What the last failed review saw, and found. */
  earlier?: { tree: string; findings: string };
  /** The review that awaits its verdict. */
  review?: { tree: string; fingerprint: ReviewFingerprint };
  /** Saved before the commit is made, so that `done` can go on from there if it is cut short. */
  passed?: { verdict: Verdict; parent: string; paths: string[]; isTicked: boolean };
}

export interface SessionRun {
  /** The folder that it was started in, and the plan as the tracker names it. */
  folder: string;
  plan?: string;
  /** One task, on the branch that the user is on. */
  once: boolean;
  closed: number;
  ceiling: number;
  commands: ProjectCommands;
  /** Checks that failed before the run. */
  tolerated: string[];
  timeoutSec?: number;
  /** Paths that are never a task's work, such as what the checks write. */
  except: string[];
  /** The branch that the user was on before the plan's own. */
  baseBranch?: string;
  /** The reviewers' risks that no tracker took, kept for the final report. */
  looseEnds: string[];
  /** Why it waits for the user. */
  stopped?: string;
  task?: SessionTask;
}

const FORMAT = 1;

function readRun(path: string): SessionRun | undefined {
  const text = readIfExists(path);
  if (text === undefined) return undefined;
  try {
    const { format, run } = JSON.parse(text);
    if (format === FORMAT) return run;
  } catch {
    // The same advice holds for a damaged file and for another release's.
  }
  throw new UserError(
    `${path} is damaged, or is from a newer domestique. Delete it, and take up any work in the tree with \`domestique task next --adopt\`.`,
  );
}

/** One command's hold on the work tree's state. */
export class TaskSession {
  run: SessionRun | undefined;
  /** What to tell the caller, ahead of the next step. */
  readonly notes: string[] = [];

  constructor(
    readonly repo: Repository,
    readonly folder: string,
    readonly signal: AbortSignal,
  ) {
    this.run = readRun(this.file("state.json"));
  }

  file(name: string): string {
    return join(this.repo.gitDir, "domestique", "session", name);
  }

  write(name: string, text: string): string {
    const path = this.file(name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(`${path}.tmp`, text);
    renameSync(`${path}.tmp`, path);
    return path;
  }

  save(): void {
    this.write("state.json", JSON.stringify({ format: FORMAT, run: this.run }));
  }

  /** Forgets the task in flight, with its briefs. */
  endTask(run: SessionRun): void {
    run.task = undefined;
    this.save();
    for (const name of ["work.md", "review.md"]) rmSync(this.file(name), { force: true });
  }

  async plan({ plan, folder }: SessionRun): Promise<TrackedPlan | undefined> {
    return plan === undefined ? undefined : openPlan(plan, folder);
  }

  /** An interrupted check has not failed, and must not count against the task. */
  throwIfInterrupted(): void {
    if (this.signal.aborted) throw new UserError("Interrupted. Run the same command again.");
  }
}

export async function withSession<Result>(
  given: string,
  use: (session: TaskSession) => Promise<Result>,
): Promise<Result> {
  const folder = realFolder(given) ?? given;
  const repo = findRepository(folder);
  if (!repo)
    throw new UserError(
      `${folder} is not in a git repository, and each task ends in a commit. Run \`git init\` first.`,
    );
  const lock = lockWorkTree(repo);
  try {
    return await withInterrupts((signal) => use(new TaskSession(repo, folder, signal)));
  } finally {
    lock();
  }
}

function lockWorkTree({ gitDir }: Repository): () => void {
  const attempt = ignoring(["EROFS", "EACCES", "EPERM"], () => tryLock(join(gitDir, "domestique-task.lock")));
  if (!attempt)
    throw new UserError(
      `${gitDir} is read-only here. If that is a sandbox, ask for approval to run this command outside it.`,
    );
  if ("heldBy" in attempt)
    throw new UserError(
      `Another \`domestique task\` is at work here, as process ${attempt.heldBy}. Wait for it to end.`,
    );
  return attempt.release;
}
