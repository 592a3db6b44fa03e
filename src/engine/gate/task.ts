import type { AgentFailure } from "../../clients/headless-failure.ts";
import type { Change } from "../git/commits.ts";
import type { CommandResult } from "./command.ts";

/** What the gate and the briefs know of a task, wherever it comes from. */
export interface GateTask {
  id: string;
  /** The whole task, with its done-criteria. */
  spec: string;
  /** Paths or globs that it may change. With none, it may change any. */
  scope: string[];
  forbidden: string[];
  allowEmpty: boolean;
}

/** The plan around a task. Every worker and reviewer is given it. */
export interface PlanContext {
  title?: string;
  /** Why, the design, and what is out of scope. */
  goal?: string;
  acceptance?: string[];
  /** A line for each task that has landed. */
  done?: string[];
  /** Assumptions, and lessons that the tracker remembers. */
  notes?: string[];
}

/** Two trees, or commits: before a task and after it. */
export interface TreeRange {
  from: string;
  to: string;
}

/** Why an attempt at a task fell short. */
export interface AttemptFailure {
  /**
   * `setup`: the checkout could not be prepared. `agent`: see `agentFailure`. `question` and `incomplete`: the worker
   * said so. `empty`, `scope`, `tampering` and `check`: the gate refused the change. `unreviewed`: the change needs a
   * reviewer and there is none. `review`: the verdict was not PASS. `no-verdict`: the reviewer gave none that holds.
   */
  kind:
    | "setup"
    | "agent"
    | "question"
    | "incomplete"
    | "empty"
    | "scope"
    | "tampering"
    | "check"
    | "unreviewed"
    | "review"
    | "no-verdict";
  /** One line, for the report. */
  reason: string;
  /** What the next attempt is told, if there is more to say than the reason. */
  detail?: string;
  /** Whether the next attempt goes on from this one's files. Otherwise it starts from clean ones. */
  keepWork: boolean;
  /** Those files, if they are not all of the change: it lacks the paths that may not land. */
  kept?: Change[];
  agentFailure?: AgentFailure;
  /** The command that failed. */
  result?: CommandResult;
}

/** The most tasks that a run closes before it asks the user. */
export const DEFAULT_CEILING = 15;
