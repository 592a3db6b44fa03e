// Reads the target, works out what is wanted, and plans the writes. It changes nothing.
import { diskView } from "./disk-view.ts";
import { Draft } from "./plan/draft.ts";
import type { Goal } from "./plan/goal.ts";
import type { InstallPlan } from "./plan/plan.ts";
import { planGoal } from "./plan/planner.ts";
import type { InstallRequest } from "./request.ts";
import type { Target } from "./target.ts";
import { goalOf } from "./wanted/goal.ts";

export interface InstallRun {
  request: InstallRequest;
  goal: Goal;
  plan: InstallPlan;
}

/** Local time as YYYYMMDDHHMMSS, for the names of backups. */
export function timestamp(): string {
  const now = new Date();
  const parts = [now.getMonth() + 1, now.getDate(), now.getHours(), now.getMinutes(), now.getSeconds()];
  return now.getFullYear() + parts.map((part) => String(part).padStart(2, "0")).join("");
}

export async function preview(target: Target, request: InstallRequest): Promise<InstallRun> {
  const draft = new Draft(diskView(target), timestamp);
  const goal = request.pluginOf
    ? await (await import("./plugin/goal.ts")).pluginGoal(draft, target, request, request.pluginOf)
    : await goalOf(draft, target, request);
  return { request, goal, plan: await planGoal(draft, goal) };
}
