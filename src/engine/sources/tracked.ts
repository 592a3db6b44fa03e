// What a tracker's plans and tasks are to the engine.
import type { PlanOutline, TrackedTask } from "../../trackers/tracker.ts";
import { shortHash } from "../checkouts/files.ts";
import type { PlanContext } from "../gate/task.ts";
import { gateTaskOf } from "../gate/tracked.ts";
import type { RunTask } from "../queue/task.ts";
import type { Run } from "../run.ts";

export function fromTracked(run: Run, task: TrackedTask): RunTask {
  const { title, summary, definition, after } = task;
  return {
    ...gateTaskOf(task, run.agents.reviewer !== undefined),
    title,
    summary: summary || definition,
    hash: shortHash(`${title}\n\n${definition}`),
    after,
  };
}

/** Names the run after its plan, and returns what every brief is told of it. */
export function adoptOutline(run: Run, { title, context, acceptance }: PlanOutline): PlanContext {
  run.title = title;
  run.goal = context;
  return { title, goal: context, acceptance };
}
