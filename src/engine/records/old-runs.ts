// Turns the records of a run that 1.0.0 or 2.0.0 started into the events of a log.
import type { Verdict } from "../../agents/verdict.ts";
import type { Repository } from "../../git/repository.ts";
import type { OldTask } from "../../migrate/runs.ts";
import { readOldRun } from "../../migrate/runs.ts";
import type { ExitCode } from "../../platform/errors.ts";
import type { Change } from "../git/commits.ts";
import type { Work } from "../git/work.ts";
import { workOf } from "../git/work.ts";
import type { Life, Setback } from "../task/life.ts";
import { DEFAULT_ATTEMPTS, newLife } from "../task/life.ts";
import type { RunEvent, RunInvocation, TaskRecord } from "./state.ts";

export interface ConvertedRun {
  events: { event: RunEvent; time: number }[];
  /** The files that the log replaces. */
  obsolete: string[];
}

const PARKED_FOR: Record<string, Setback["kind"]> = {
  error: "setup",
  worker_failed: "agent",
  needs_decision: "question",
  rejected: "review",
};

/** Undefined if the folder holds no such run. */
export async function convertOldRun(repo: Repository, path: string): Promise<ConvertedRun | undefined> {
  const old = await readOldRun(path);
  if (!old) return undefined;
  const { manifest, state, tasks } = old;
  const { integration, checks, lints = [] } = manifest;
  const { oracle: suite, branch, commits, conflicts } = integration;
  const invocation: RunInvocation = {
    driver: "run",
    command: state.command,
    planPath: state.plan,
    branch,
    baseRef: state.baseRef,
    baseTip: state.origin,
    executor: manifest.executor,
    attempts: DEFAULT_ATTEMPTS,
    isReviewed: false,
  };
  const commands = {
    checks: checks.filter((it) => !lints.includes(it)),
    lints,
    suite: suite ? [suite.command] : [],
    red: [],
    detected: [],
  };
  const events: RunEvent[] = [
    { type: "began", invocation, commands },
    { type: "based", ref: state.baseRef, tip: manifest.base_commit },
  ];
  for (const [key, task] of tasks) events.push({ type: "imported", key, record: await recordOfOld(repo, task) });
  events.push({
    type: "planned",
    title: manifest.title,
    goal: manifest.goal,
    keys: manifest.slices.map((it) => it.slice_id),
  });
  for (const { task: payer, launch, refund, spend } of old.calls)
    events.push(
      launch
        ? { type: "launched", payer, role: launch }
        : { type: "replied", payer, role: refund ?? "", spend, isRefunded: Boolean(refund) },
    );
  for (const { repair, ...round } of old.rounds)
    events.push({ type: "judged", round: { ...round, repair: repair && { ...repair, isNamed: true, summary: "" } } });
  for (const text of manifest.warnings ?? []) events.push({ type: "warned", text });
  if (old.claims) events.push({ type: "saved", name: "claims", value: old.claims });
  if (suite) {
    const { command, passed, exit_code: exitCode, log_path: logPath } = suite;
    events.push({ type: "suite", commit: "", result: { command, passed, exitCode, logPath } });
  }
  if (manifest.outcome !== "running") {
    const ending = {
      outcome: manifest.outcome,
      reason: manifest.stop_reason,
      exitCode: manifest.exit_code as ExitCode,
    };
    const next = { nextCommands: manifest.next_commands, isPaused: state.unfinishedSince !== undefined };
    events.push({ type: "ended", result: { ...ending, ...next, forkPoint: manifest.base_commit, commits, conflicts } });
  }
  return { events: events.map((event) => ({ event, time: old.updatedAt })), obsolete: old.files };
}

async function recordOfOld(repo: Repository, task: OldTask): Promise<TaskRecord> {
  const { record } = task;
  const first = record.first_attempt;
  const time = (text?: string): number | undefined => (text ? Date.parse(text) : undefined);
  return {
    life: await lifeOfOld(repo, task),
    status: record.status,
    executor: record.executor,
    model: record.model ?? undefined,
    paths: record.changed_paths,
    summary: record.summary,
    followUps: record.follow_ups,
    filed: record.filed,
    note: record.reason ?? undefined,
    keptRef: record.branch?.startsWith("refs/") ? record.branch : undefined,
    firstAttempt: first && {
      status: first.status,
      reason: first.reason,
      paths: first.changed_paths,
      keptRef: first.branch ?? undefined,
    },
    verdicts: record.verdicts as Verdict[],
    isFresh: record.state !== "memoized",
    seconds: record.seconds,
    startedAt: time(record.started_at),
    endedAt: time(record.ended_at),
  };
}

async function lifeOfOld(repo: Repository, { record, progress, answers }: OldTask): Promise<Life> {
  const { slice_id: id, title, state, commit_sha: sha, gate, question } = record;
  const hash = record.spec_sha ?? "";
  const fresh = {
    ...newLife({ id, title, hash }),
    attempt: Math.max(1, record.attempts),
    answers,
    commits: sha ? [{ sha, hash }] : [],
  };
  const landing = { checks: gate?.checks ?? [], isReviewed: gate?.reviewed ?? false };
  if (state === "memoized" && !sha && !gate) return { ...fresh, phase: "ticked" };
  if (["integrated", "noop", "memoized"].includes(state) || (sha && !progress))
    return { ...fresh, phase: "landed", landing };

  // Git may have collected the saved objects as garbage.
  const workOn = async (changes?: Change[]): Promise<Work | undefined> =>
    progress && changes?.length ? workOf(repo, progress.start, changes).catch(() => undefined) : undefined;
  const [made, seen] = [await workOn(progress?.changes), await workOn(progress?.reviewed?.changes)];
  const work = made && { ...made, conflicts: progress?.isWorked ? undefined : progress?.conflicts };
  const { attempt = fresh.attempt, failures = 0, clashes = 0, interruptions = 0, feedback, reviewed } = progress ?? {};
  const life: Life = {
    ...fresh,
    phase: "ready",
    attempt,
    failures,
    clashes,
    interruptions,
    work,
    // Its feedback is a whole section of a brief, as that of a clash is.
    setback: feedback
      ? { kind: "clash", reason: record.reason ?? "an earlier attempt fell short", detail: feedback }
      : undefined,
    approved: progress?.isApproved ? work?.patch : undefined,
    rejected: seen && reviewed && { work: seen, findings: reviewed.findings },
  };
  const kind = state === "rejected" && progress?.isWorked ? "no-verdict" : PARKED_FOR[state];
  if (kind) return { ...life, phase: "parked", setback: { kind, reason: record.reason ?? state, detail: question } };
  if (progress?.isWorking) return { ...life, phase: "working", base: progress.start };
  return progress?.isWorked && work ? { ...life, phase: "landing", work } : life;
}
