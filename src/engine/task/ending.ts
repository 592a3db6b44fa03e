// The end of a plan: what is left to do once no task can start, and when the plan is finished. It does no I/O.
import { listed } from "../../platform/output.ts";
import type { CommandResult } from "../workspace/command.ts";
import { describeFailure } from "../workspace/command.ts";
import type { Life } from "./life.ts";
import { isDone } from "./life.ts";
import type { Task } from "./task.ts";

export const MAX_ROUNDS = 3;

export interface JudgedCriterion {
  id: string;
  criterion: string;
  passed: boolean;
  evidence: string;
}

/** One judgement of the acceptance criteria. It holds only for the commit that it was made on. */
export interface Round {
  tip: string;
  criteria: JudgedCriterion[];
  /** The task that is to put its failures right. Absent if there are none. */
  repair?: Task;
}

/** The suite on one commit of the branch. */
export interface SuiteResult {
  commit: string;
  result: CommandResult;
  /** All that fails in it did so before any work. */
  isOnlyOld?: boolean;
  /** The source on the branch that it does not read. */
  unchecked?: string[];
}

export interface PlanFacts {
  /** The plan as it now stands, repairs included. `hold` is why its tracker keeps a task back. */
  tasks: { life: Life; hold?: string }[];
  hasCriteria: boolean;
  /** How many repairs have landed, and the round that judged the branch as it stands. */
  repairs: number;
  round?: Round;
  /** The suite on the branch as it stands. Null if there is none, and undefined until it has run. */
  suite?: SuiteResult | null;
}

export type EndStep =
  | { step: "run-suite" }
  | { step: "judge"; round: number }
  | { step: "finished" }
  | { step: "failed" | "blocked"; reason: string };

export function endOfPlan({ tasks, hasCriteria, repairs, round, suite }: PlanFacts): EndStep {
  const open = tasks.filter(({ life }) => !isDone(life));
  const parked = open.filter(({ life }) => life.phase === "parked").map(({ life }) => life.label.id);
  if (parked.length > 0)
    return { step: "failed", reason: `${parked.length > 1 ? "tasks" : "task"} ${listed(parked)} did not land` };
  if (open.length > 0) {
    const waiting = open.map(({ life, hold }) => `${life.label.id}${hold ? ` (${hold})` : ""}`);
    return { step: "blocked", reason: `no task is ready, and these remain: ${listed(waiting)}` };
  }
  if (suite === undefined) return { step: "run-suite" };
  if (hasCriteria && !round) return { step: "judge", round: Math.min(repairs + 1, MAX_ROUNDS) };
  if (round?.repair) {
    const failed = round.criteria.filter(({ passed }) => !passed).map(({ id }) => id);
    return {
      step: "failed",
      reason: `${failed.join(", ") || "the full suite"} still failed after ${MAX_ROUNDS} rounds`,
    };
  }
  if (suite === null || suite.result.passed) return { step: "finished" };
  const state = suite.isOnlyOld ? "was red at the start, and still is" : "is red";
  return { step: "failed", reason: `the full suite ${state}: ${describeFailure(suite.result)}` };
}
