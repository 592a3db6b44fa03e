// The commit that a task would add to the branch: building it, checking it, and saying why it may not land.
import { fillText } from "../../packs/texts.ts";
import { listed } from "../../platform/output.ts";
import { decode } from "../../text/bytes.ts";
import type { GateResult } from "../gate/gate.ts";
import type { AttemptFailure } from "../gate/task.ts";
import { commitOf } from "../git/commits.ts";
import { rebaseChanges } from "../git/merge.ts";
import { bullets } from "../output/text.ts";
import { isDone } from "../records/manifest.ts";
import type { Run } from "../run.ts";
import type { MergeCandidate, QueueResult } from "./merge-queue.ts";
import { placeOf, type RunningTask, resultOf, type StepFailure } from "./running-task.ts";

const MAX_COMMITS_NAMED = 20;

function messageOf(running: RunningTask, paths: string[]): string {
  const { run, task, record, progress, backlog } = running;
  const { title: plan } = backlog.context;
  const body = [record.summary || task.summary, plan && plan !== task.title && `Part of "${plan}".`];
  return run.committer.message({
    title: run.forPublishing(task.title),
    body: run.forPublishing(body.filter(Boolean).join("\n\n")),
    paths,
    trailers: [run.branch.trailerFor(task, progress.isApproved)],
  });
}

export async function buildCandidate(running: RunningTask, onto: string): Promise<MergeCandidate> {
  const { run, backlog, task, progress } = running;
  const rebased = await rebaseChanges(run.repo, progress.start, progress.changes, onto);
  if (rebased.conflicts.length > 0) return { ...rebased, onto };
  const bookkeeping = (await backlog.bookkeeping?.(task, onto, rebased.changes)) ?? [];
  const files = await commitOf(run.repo, onto, [...rebased.changes, ...bookkeeping]);
  if (files === onto) return { ...rebased, onto };
  const paths = rebased.changes.map(({ path }) => decode(path));
  return { ...rebased, onto, commit: await run.committer.commit(files, [onto], messageOf(running, paths)) };
}

/** The last task to land must turn the suite green, since no other will. */
export function toleratedChecks({ run, record }: RunningTask): string[] {
  const isLast = run.records.all().every((other) => other === record || isDone(other));
  const isSuite = (check: string): boolean => run.runner.commands.suite.some(({ command }) => command === check);
  return run.tolerated.filter((check) => !(isLast && isSuite(check)));
}

/** The gate on exactly a candidate's tree. */
export async function checkCandidate(
  running: RunningTask,
  { onto, commit = onto }: Pick<MergeCandidate, "onto" | "commit">,
): Promise<GateResult> {
  const { run, backlog, task } = running;
  // What the worker itself did to these was inspected when it handed its work in.
  const exempt = backlog.bookkeepingPaths;
  // Checks of one task may overlap in the merge queue, so each has logs of its own.
  const at = placeOf(running, running.checksStarted++ > 0 ? `${running.checksStarted}-` : "");
  const request = { at, task, start: onto, commit, exempt, tolerated: toleratedChecks(running) };
  const result = await run.runner.check(request);
  run.control.throwIfAborted();
  return result;
}

/** The gate on the work as the worker left it, without what has landed since. */
async function checkAlone(running: RunningTask): Promise<GateResult> {
  return checkCandidate(running, { onto: running.progress.start, commit: await resultOf(running) });
}

async function landedMeanwhile({ run, progress }: RunningTask): Promise<string> {
  const commits = (await run.branch.commits(progress.start)).slice(-MAX_COMMITS_NAMED);
  return bullets(commits.map(({ sha, subject }) => `${sha.slice(0, 7)} ${subject}`)).join("\n");
}

function wasRedAtStart({ baseline }: Run, { result }: AttemptFailure): boolean {
  return result !== undefined && [baseline?.red?.command, ...(baseline?.tolerated ?? [])].includes(result.command);
}

/** Tells a fault of the task's own from a clash with what has landed since it started. */
export async function diagnose(
  running: RunningTask,
  candidate: QueueResult<AttemptFailure>,
): Promise<StepFailure | undefined> {
  const { run, progress } = running;
  const { changes, conflicts, failure, onto } = candidate;
  if (conflicts.length > 0) {
    const values = { landed: await landedMeanwhile(running), files: bullets(conflicts).join("\n") };
    const detail = await fillText("engine-conflict", values);
    return { kind: "clash", reason: `it conflicts with the branch in ${listed(conflicts)}`, detail, candidate };
  }
  if (failure?.kind !== "check") return failure && { ...failure, kept: undefined };

  const own = onto === progress.start ? failure : (await checkAlone(running)).failure;
  if (own && !wasRedAtStart(run, own)) return own;
  if (own) {
    // The task's own start may lack the fix that has landed since, so its worker goes on from the branch.
    if (onto !== progress.start) Object.assign(progress, { start: onto, changes, reviewed: undefined });
    const hasPassed = run.records.all().some(({ gate }) => gate?.checks.includes(failure.result?.command ?? ""));
    const isStillRed = wasRedAtStart(run, failure) && !hasPassed;
    return isStillRed ? { ...failure, reason: `${failure.reason}, as it did before any work` } : failure;
  }
  const values = { landed: await landedMeanwhile(running), failure: failure.detail ?? failure.reason };
  const reason = `it passes alone, but beside the tasks that landed first, the ${failure.reason}`;
  return { kind: "clash", reason, detail: await fillText("engine-clash", values), candidate };
}
