// What `--json` prints and the store keeps. Its field names are public: a task is a `slice`, and a run an `arc`.
import type { Verdict } from "../../agents/verdict.ts";
import type { CommandResult } from "../gate/command.ts";
import type { SpendTotals } from "./ledger.ts";

export type TaskState =
  | "pending"
  | "running"
  /** The checkout could not be set up. */
  | "error"
  | "worker_failed"
  | "needs_decision"
  | "rejected"
  /** In the merge queue. */
  | "queued"
  | "noop"
  | "integrated"
  /** Done before this invocation. */
  | "memoized";

export interface AttemptRecord {
  /** How the worker's process ended. */
  status: "no_status" | "running" | "ok" | "failed" | "timed_out" | "killed";
  reason: string | null;
  changed_paths: string[];
  /** The ref that holds the work. */
  branch: string | null;
}

/** What a task was held to when it landed. */
export interface GateRecord {
  checks: string[];
  reviewed: boolean;
}

export interface TaskRecord extends AttemptRecord, SpendTotals {
  slice_id: string;
  title: string;
  /** A hash of the task's text. Null matches any text. */
  spec_sha: string | null;
  executor: string;
  model: string | null;
  state: TaskState;
  commit_sha: string | null;
  attempts: number;
  first_attempt?: AttemptRecord;
  /** The worker's account of its change. */
  summary?: string;
  question?: string;
  gate?: GateRecord;
  verdicts: Verdict[];
  follow_ups: string[];
  /** The follow-ups as the tracker filed them, each with its id. */
  filed?: string[];
  seconds: number;
  started_at?: string;
  ended_at?: string;
}

export interface CriterionRecord {
  id: string;
  criterion: string;
  passed: boolean;
  evidence: string;
}

/** `blocked`: nothing is ready, though work remains. `stopped`: a limit, a fault or the user ended the run early. */
export type RunOutcome = "running" | "finished" | "failed" | "blocked" | "stopped";

export interface RunManifest extends SpendTotals {
  arc_id: string;
  title: string;
  goal: string;
  base_commit: string;
  executor: string;
  outcome: RunOutcome;
  stop_reason: string | null;
  /** Null while it runs. */
  exit_code: number | null;
  checks: string[];
  /** Those of the checks that are lints. Absent from a run of 1.0.0. */
  lints?: string[];
  slices: TaskRecord[];
  criteria: CriterionRecord[];
  integration: {
    branch: string;
    /** All that the branch has beyond the base, from every invocation. */
    commits: { sha: string; subject: string }[];
    merged: string[];
    /** The files that keep the branch from merging into its base. */
    conflicts: string[];
    unfinished: string[];
    integrated: boolean;
    oracle: CommandResult | null;
  };
  warnings: string[];
  next_commands: string[];
  report_path: string;
}

export function isDone({ state }: TaskRecord): boolean {
  return state === "integrated" || state === "memoized" || state === "noop";
}

/** Set aside until a person looks at it. */
export function isParked({ state }: TaskRecord): boolean {
  return state === "error" || state === "worker_failed" || state === "needs_decision" || state === "rejected";
}
