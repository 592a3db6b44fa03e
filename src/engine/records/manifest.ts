// The one place that knows the released names of a run's JSON: a task is a `slice`, a run an `arc`, the suite an `oracle`.
import type { Evidence } from "../gate/evidence.ts";
import { questionOf } from "../task/life.ts";
import type { SpendTotals } from "./state.ts";
import type { RunView, TaskStatus, TaskView } from "./view.ts";

/** What `--json` prints, and manifest.json holds. */
export function manifestOf(view: RunView): object {
  const { name, tasks, branch, suite } = view;
  const { pullRequest, ci } = view.delivery;
  const ids = (some: TaskView[]): string[] => some.map(({ id }) => id);
  return {
    arc_id: name,
    title: view.title,
    goal: view.goal,
    base_commit: view.forkPoint,
    executor: view.executor,
    outcome: view.outcome,
    stop_reason: view.reason,
    exit_code: view.exitCode,
    ...spendFields(view.spend),
    by_role: [...view.spendByRole].map(([role, spend]) => ({
      role,
      ...spendFields(spend),
      seconds: spend.seconds ?? 0,
    })),
    by_model: view.spendByModel.map(({ model, spend, tasks: first, passedFirst }) => ({
      model,
      ...spendFields(spend),
      seconds: spend.seconds ?? 0,
      tasks: first,
      passed_first_time: passedFirst,
    })),
    checks: view.checks,
    lints: view.lints,
    slices: tasks.map((task) => sliceOf(view, task)),
    unchecked: view.unchecked,
    passed_over: view.passedOver,
    criteria: view.criteria,
    integration: {
      branch,
      commits: view.commits,
      merged: ids(tasks.filter((task) => task.isDone && task.commit)),
      conflicts: view.conflicts,
      unfinished: ids(tasks.filter((task) => !task.isDone)),
      integrated: tasks.every((task) => task.isDone),
      oracle: suite
        ? { command: suite.command, exit_code: suite.exitCode, passed: suite.passed, log_path: suite.logPath }
        : null,
    },
    pull_request: pullRequest ? { number: pullRequest.number, url: pullRequest.url, ci: ci ?? null } : null,
    warnings: view.warnings,
    next_commands: view.nextCommands,
    report_path: view.reportPath,
  };
}

/** For one of several runs that did not start. */
export function skippedManifest({
  name,
  reason,
  exitCode,
}: {
  name: string;
  reason: string;
  exitCode: number;
}): object {
  return { arc_id: name, outcome: exitCode === 0 ? "skipped" : "stopped", stop_reason: reason, exit_code: exitCode };
}

export const RELEASED_STATES: Record<TaskStatus, string> = {
  pending: "pending",
  running: "running",
  queued: "queued",
  landed: "integrated",
  "needed no change": "noop",
  "done already": "memoized",
  dropped: "dropped",
  "has a question": "needs_decision",
  rejected: "rejected",
  reverted: "rejected",
  "worker failed": "worker_failed",
  error: "error",
};

/** Also what `verify --json` prints. */
export function evidenceOf({ findings, checks, notes = [] }: Evidence): {
  findings: object[];
  checks: object[];
  notes: string[];
} {
  return {
    findings: findings.map(({ kind, file = null, line = null, test = null, summary, detail }) => ({
      kind,
      file,
      line,
      test,
      summary,
      detail,
    })),
    checks: checks.map(({ command, passed, exitCode, tests }) => ({
      command,
      passed,
      exit_code: exitCode,
      tests: tests
        ? { runner: tests.runner, passed: tests.passed, failed: tests.failed, skipped: tests.skipped }
        : null,
    })),
    notes,
  };
}

function spendFields({ calls, inputTokens, outputTokens, costUsd }: SpendTotals): object {
  return { calls, input_tokens: inputTokens ?? null, output_tokens: outputTokens ?? null, cost_usd: costUsd ?? null };
}

function sliceOf(view: RunView, task: TaskView): object {
  const { record, commit } = task;
  const { life, firstAttempt: first } = record;
  const date = (time?: number): string | undefined => (time === undefined ? undefined : new Date(time).toISOString());
  return {
    slice_id: task.id,
    title: task.title,
    spec_sha: life.label.hash || null,
    executor: record.executor ?? view.executor,
    model: record.model ?? null,
    models: record.models ?? [],
    state: RELEASED_STATES[task.status],
    status: record.status,
    reason: task.reason ?? null,
    question: questionOf(life),
    summary: record.summary ?? (record.status === "ok" ? "" : undefined),
    answers: life.answers,
    notes: life.notes,
    branch: task.isDone ? (commit ? view.branch : null) : (record.keptRef ?? null),
    commit_sha: commit ?? null,
    changed_paths: record.paths,
    attempts: record.status === "no_status" && !life.setback ? 0 : life.attempt,
    first_attempt: first && {
      status: first.status,
      reason: first.reason,
      changed_paths: first.paths,
      branch: first.keptRef ?? null,
    },
    gate: life.landing && { checks: life.landing.checks, reviewed: life.landing.isReviewed },
    evidence: record.evidence && evidenceOf(record.evidence),
    verdicts: record.verdicts,
    follow_ups: record.followUps,
    filed: record.filed,
    seconds: record.seconds,
    started_at: date(record.startedAt),
    ended_at: date(record.endedAt),
    ...spendFields(task.spend),
  };
}
