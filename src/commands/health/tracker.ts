import { trackerOf } from "../../trackers/index.ts";
import { type Check, failing } from "./check.ts";
import { type Install, installCommand } from "./install.ts";

/** A project whose plans are plain files has nothing to check. */
export async function checkTracker(install: Install): Promise<Check[]> {
  const { root, global } = install.target;
  const tracker = trackerOf(root);
  const health = global ? undefined : await tracker.check?.(root, installCommand(install));
  if (!health) return [];
  if ("problem" in health) return [failing(tracker.id, "error", health.problem, health.fix)];
  return [{ name: tracker.id, detail: `the tracker is ready (${health.detail})`, findings: [] }];
}
