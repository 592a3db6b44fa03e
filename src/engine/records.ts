import type { Verdict } from "../agents/verdict.ts";
import type { Totals } from "./store.ts";

export type TaskState =
  | "pending"
  | "running"
  /** The worktree could not be set up. Never retried. */
  | "error"
  | "worker_failed"
  | "needs_decision"
  | "rejected"
  /** Through every gate, and not yet on the branch. */
  | "committed"
  | "noop"
  | "integrated"
  | "memoized";

export interface AttemptRecord {
  /** How the worker's process ended. */
  status: "no_status" | "running" | "ok" | "failed" | "timed_out" | "killed";
  reason: string | null;
  changed_paths: string[];
  /** The ref that holds the work. */
  branch: string | null;
  /** Always null: worktrees are reused, so work is kept in refs. */
  worktree: null;
}

/** A slice of the manifest. */
export interface TaskRecord extends AttemptRecord, Totals {
  slice_id: string;
  title: string;
  spec_sha: string;
  agent_id: string;
  executor: string;
  model: string | null;
  state: TaskState;
  validated: boolean;
  commit_sha: string | null;
  attempts: number;
  retried?: true;
  retry_of?: string;
  first_attempt?: AttemptRecord & { codex_status: AttemptRecord["status"] };
  verdicts: Verdict[];
  follow_ups: string[];
  /** The follow-ups as they were filed, each with its id. */
  filed_beads?: string[];
  seconds: number;
}

export interface CommandRecord {
  command: string;
  /** Null after a time-out. */
  exit_code: number | null;
  passed: boolean;
  log_path: string;
}

export interface CriterionRecord {
  id: string;
  criterion: string;
  passed: boolean;
  evidence: string;
}

/** `blocked`: nothing is ready, though work remains. `stopped`: a bound, a fault or the user ended the run early. */
export type Outcome = "running" | "finished" | "failed" | "blocked" | "stopped";

export interface Manifest extends Totals {
  arc_id: string;
  base_commit: string;
  executor: string;
  outcome: Outcome;
  stop_reason: string | null;
  codex_calls: number;
  slices: TaskRecord[];
  criteria: CriterionRecord[];
  integration: {
    worktree: null;
    branch: string;
    /** All that the branch has beyond the base, from every run. */
    commits: { sha: string; subject: string }[];
    merged: string[];
    conflicts: string[];
    unfinished: string[];
    integrated: boolean;
    oracle: CommandRecord | null;
  };
  warnings: string[];
  next_commands: string[];
  report_path: string;
}

export function isDone({ state }: TaskRecord): boolean {
  return state === "integrated" || state === "memoized" || state === "noop";
}
