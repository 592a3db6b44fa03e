// The registry of trackers. Hooks and the installer import it, so it loads no library.
import { beads } from "./beads/index.ts";
import { markdown } from "./markdown/index.ts";
import type { PlanDraft, TrackedPlan, TrackedTask, Tracker } from "./tracker.ts";

/** The last one needs no set-up, and so is the default. */
export const TRACKERS: Tracker[] = [beads, markdown];

/** The tracker behind `--with-beads` and `--epic`. */
export const DATABASE_TRACKER: Tracker = beads;

/** What trackers' own programs write, from a project's root: folders and single files. */
export const TRACKER_PATHS: string[] = TRACKERS.flatMap(({ store }) =>
  store ? [store.folder, ...store.localFiles] : [],
);

/** Whether `path` is one of `TRACKER_PATHS` or below one, in a project at any depth. */
export function isTrackerPath(path: string): boolean {
  return path.split("/").some((name) => TRACKER_PATHS.includes(name));
}

/** The tracker that takes new plans in the project at `root`. */
export function trackerOf(root: string): Tracker {
  return TRACKERS.find((tracker) => tracker.isUsedIn(root)) ?? markdown;
}

/** Opens what the user typed in `folder`: a plan file, or else an id in the project's tracker. */
export function openPlan(ref: string, folder: string): Promise<TrackedPlan> {
  const tracker = markdown.recognizes(ref, folder) ? markdown : trackerOf(folder);
  return tracker.open(ref, folder);
}

/** The text of a plan file, which `openPlan` reads back. */
export async function formatPlan(draft: PlanDraft): Promise<string> {
  return (await import("./markdown/write.ts")).writePlan(draft);
}

export async function limitsOfTask(text: string): Promise<Pick<TrackedTask, "files" | "forbidden">> {
  return (await import("./markdown/parse.ts")).limitsIn(text);
}
