import type { RunLog } from "../records/log.ts";
import { isDone } from "../task/life.ts";
import type { Backlog } from "./backlog.ts";

/** The keys of the parked tasks, and of all that wait for one. Each of the latter has the task that keeps it back. */
export function stuckTasks(log: RunLog, backlog: Backlog): Map<string, string | undefined> {
  const open = log.state.keys.filter((key) => !isDone(log.life(key)));
  const stuck = new Map<string, string | undefined>();
  for (const key of open) if (log.life(key).phase === "parked") stuck.set(key, undefined);
  // A map's iterator also visits what is added meanwhile.
  for (const cause of stuck.keys())
    for (const key of open) if (!stuck.has(key) && backlog.needs(key).includes(cause)) stuck.set(key, cause);
  return stuck;
}
