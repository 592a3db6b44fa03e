// The plan that a planner makes of a spec. It lies in the run's folder, and has no tasks until it is made.
import { existsSync } from "node:fs";
import { Exit, UserError } from "../../platform/errors.ts";
import { readIfExists } from "../../platform/files.ts";
import { openPlan } from "../../trackers/index.ts";
import type { FilePlan } from "../../trackers/tracker.ts";
import type { RunLog } from "../records/log.ts";
import { PlanFileSource } from "./plan-file.ts";
import type { TaskSource } from "./source.ts";
import { NO_PLAN } from "./source.ts";

export const SPEC_FILE = "spec.md";
export const SPEC_PLAN_FILE = "plan.md";
export const PLANNER_CALLS = 2;

/** `keepsPlan` is for a spec that others may edit while it is worked on, as an issue is. */
export function specSource(log: RunLog, branch: { tip: string }, spec: string, { keepsPlan = false } = {}): TaskSource {
  const path = log.folder.file(SPEC_PLAN_FILE);
  const isOutdated = existsSync(path) && readIfExists(log.folder.file(SPEC_FILE)) !== spec;
  if (isOutdated && keepsPlan)
    log.warn(`The issue has changed since it was planned. To plan it again, delete ${path}.`);
  else if (isOutdated)
    throw new UserError(`${log.folder.name} was planned for another spec. Use another --arc-id.`, Exit.usage);
  let planned: PlanFileSource | undefined;
  return {
    async read() {
      if (!planned && existsSync(path))
        planned = new PlanFileSource(log, (await openPlan(path, "/")) as FilePlan, branch);
      return planned?.read() ?? NO_PLAN;
    },
    begin: async () => planned?.begin(),
    settle: async () => planned?.settle(),
  };
}
