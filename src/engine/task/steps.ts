import type { Reply } from "../../agents/launch.ts";
import type { Agent } from "../../agents/resolve.ts";
import { describeFinding, isContradicted, verdictSchema } from "../../agents/verdict.ts";
import { decode } from "../../text/bytes.ts";
import { gate, listed } from "../gate/scope.ts";
import { commitOf } from "../git/commits.ts";
import type { Task } from "../job/schedule.ts";
import { bullets } from "../output/report.ts";
import type { TaskRecord, TaskState } from "../records.ts";
import { consult, describeFailure, explainFailure, launch, prepare, runCommand, type Station } from "./launch.ts";
import { brief, readReply, reviewBrief, workBrief } from "./old-briefs.ts";
import type { Progress } from "./progress.ts";

export interface Attempt extends Station {
  task: Task;
  others: Task[];
  record: TaskRecord;
  progress: Progress;
}

/** Why an attempt fell short, and what may follow. */
export interface Setback {
  state: TaskState;
  reason: string;
  /** `redo` starts from clean files, `fix` from the work so far. `review` leaves the work for the next run to review. */
  remedy?: "redo" | "fix" | "review";
  /** What the second attempt is told, if there is more to say than the reason. */
  detail?: string;
}

export function feedbackOn({ reason, remedy, detail }: Setback): Promise<string> {
  return brief(remedy === "fix" ? "fix" : "retry", { reason: detail ?? reason });
}

function statusOf({ failure, exitCode }: Reply): TaskRecord["status"] {
  if (failure?.kind === "timeout") return "timed_out";
  if ([130, 137, 143].includes(exitCode)) return "killed";
  return failure ? "failed" : "ok";
}

/** The worker's turn, and the gate on what it leaves. */
export async function work(attempt: Attempt): Promise<Setback | undefined> {
  const { run, worktree, task, others, record, progress } = attempt;
  const { repo, crew } = run.parts;
  run.requireBudget();
  const activity = progress.attempt === 1 ? "working" : `attempt 2, after: ${record.first_attempt?.reason}`;
  run.update(
    record,
    { state: "running", status: "running", reason: null, validated: false, attempts: progress.attempt },
    activity,
  );
  const setup = await prepare(attempt, progress.start, await commitOf(repo, progress.start, progress.changes));
  // A fix pass may be here to mend the very change that broke the setup.
  if (setup && progress.changes.length === 0)
    return { state: "error", reason: `setup failed: ${describeFailure(setup)}` };

  const worker = await crew.workerFor(task);
  const prompt = await workBrief(run, task, others, progress.feedback);
  const reply = await launch(attempt, worker, prompt);
  const { question, followUps } = readReply(reply.text, `${worker.body}\n${prompt}`);
  const { changes, problems, ignored } = await gate(worktree, progress.start, task, others).catch((error) => {
    worktree.discard();
    return { changes: [], problems: [`git cannot record the result: ${error.message}`], ignored: [] };
  });
  progress.changes = changes;
  Object.assign(record, {
    status: statusOf(reply),
    model: reply.model ?? null,
    changed_paths: changes.map(({ path }) => decode(path)),
    follow_ups: [...new Set([...record.follow_ups, ...followUps])],
  });

  if (question) return { state: "needs_decision", reason: `the worker needs a decision: ${question}` };
  if (reply.failure) {
    const { kind, message } = reply.failure;
    const cause = kind === "timeout" ? `the worker ${message}` : `infrastructure error in the worker: ${message}`;
    return { state: "worker_failed", reason: [cause, ...problems].join("; "), remedy: "redo" };
  }
  if (ignored.length > 0)
    run.warn(`${task.slice_id} made files that git ignores, so they are left out: ${listed(ignored)}`);
  if (changes.length === 0 && !task.allow_noop && problems.length === 0)
    problems.push("empty change: the worker changed nothing");
  if (problems.length > 0) return { state: "rejected", reason: problems.join("; "), remedy: "redo" };
  record.validated = true;
  return undefined;
}

/** The checks and the review, on a clean checkout of exactly what would be committed. */
export async function verify(attempt: Attempt): Promise<Setback | undefined> {
  const { run, worktree, record, progress } = attempt;
  const { repo, checks, crew } = run.parts;
  if (checks.length === 0 && !crew.reviewer) return undefined;
  run.update(record, { state: "running", reason: null }, checks.length > 0 ? "checking" : undefined);
  const result = await commitOf(repo, progress.start, progress.changes);
  let failed = await prepare(attempt, progress.start, result);
  for (const [index, command] of checks.entries()) {
    if (failed) break;
    const check = await runCommand(attempt, index === 0 ? "check" : "suite", command);
    if (!check.passed) failed = check;
    else if (crew.reviewer || index + 1 < checks.length) {
      // What follows must see the result, not what this check made of it.
      const { written, deleted, repositories } = await worktree.edits();
      if (written.length + deleted.length + repositories.length > 0)
        failed = await prepare(attempt, progress.start, result);
    }
  }
  if (!failed) return crew.reviewer && review(attempt, crew.reviewer, result);
  const what = failed.command === run.parts.oracle ? "check failed, a regression of the full suite" : "check failed";
  return {
    state: "rejected",
    reason: `${what}: ${describeFailure(failed)}`,
    remedy: "fix",
    detail: explainFailure(failed),
  };
}

const TWO_VERDICTS = { kind: "answer", message: "it gave two that differ" };

async function review(attempt: Attempt, reviewer: Agent, result: string): Promise<Setback | undefined> {
  const { run, task, record, progress } = attempt;
  const { start, reviewed } = progress;
  const earlier = reviewed && { ...reviewed, result: await commitOf(run.parts.repo, start, reviewed.changes) };
  const prompt = await reviewBrief(run, task, { start, result }, earlier);
  // A task has as many reviews as attempts, and one that gives no verdict counts.
  let left = task.no_retry || reviewed ? 1 : 2;
  for (;;) {
    run.update(record, {}, "reviewing");
    const { answer, text, failure: fault } = await consult(attempt, reviewer, prompt, verdictSchema);
    const failure = fault ?? (answer && isContradicted(answer, text) ? TWO_VERDICTS : undefined);
    left--;
    if (answer && (!failure || answer.verdict !== "PASS")) {
      record.verdicts.push(answer);
      const findings = answer.findings.map(describeFinding);
      if (answer.verdict === "PASS") return undefined;
      progress.reviewed = { changes: progress.changes, findings: bullets(findings).join("\n") || "- None was given." };
      return {
        state: "rejected",
        reason: `${reviewed ? "second review" : "review"} failed (${answer.verdict}): ${findings.join("; ") || "no findings"}`,
        remedy: left > 0 ? "fix" : undefined,
        detail: `A review gave ${answer.verdict}, with these findings:\n\n${progress.reviewed.findings}`,
      };
    }
    const cause = failure?.kind === "infrastructure" ? `infrastructure error: ${failure.message}` : failure?.message;
    if (left === 0) return { state: "rejected", reason: `the reviewer gave no verdict: ${cause}`, remedy: "review" };
  }
}
