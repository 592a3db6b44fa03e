import type { ClientId } from "../../clients/client.ts";
import type { Bytes } from "../../text/bytes.ts";

export const ACTIONS = [
  "created",
  "updated",
  "merged",
  "adopted",
  "removed",
  "kept",
  "backed-up",
  "skipped",
  "conflicted",
] as const;
export type Action = (typeof ACTIONS)[number];

/** How an entry stood before the run. */
export type Standing = "current" | "edited" | "outdated" | "conflicted" | "missing";

/** One line of the summary. */
export interface Change {
  path: string;
  action: Action;
  note?: string;
  standing?: Standing;
  clients?: ClientId[];
  /** Git does not carry this path, so `--check` ignores it. */
  local?: boolean;
}

/** One file going from one content to another. Undefined content means that there is no file. */
export interface Write {
  path: string;
  real: string;
  before?: Bytes;
  after?: Bytes;
  mode?: number;
  /** For a snapshot: the real path of the file that it describes. */
  describes?: string;
  /** Our own bookkeeping, which a diff leaves out. */
  state?: boolean;
  local?: boolean;
  /** For a local file that is deleted: its folder was ours too, and goes if it ends up empty. */
  prunesFolder?: boolean;
}

/** Everything that a run would do, as data. */
export interface Plan {
  changes: Change[];
  warnings: string[];
  /** In the order in which they have to happen. */
  writes: Write[];
  /** Folders to remove if they end up empty, deepest first. */
  prune: string[];
  /** Paths that the exclude file hides from now on, relative to the work tree. */
  newlyHidden: string[];
  /** A folder to take out of the target whole. */
  purge?: string;
}

export function hasEffect(plan: Plan): boolean {
  return plan.writes.length > 0 || plan.purge !== undefined;
}

export function hasConflict(plan: Plan): boolean {
  return plan.changes.some((change) => change.action === "conflicted");
}

/** A plan for writes that were worked out earlier, such as those of an undo. */
export function planOf(writes: Write[]): Plan {
  const changes = new Map<string, Change>();
  for (const { path, before, after, state, local } of writes) {
    const action = before === undefined ? "created" : after === undefined ? "removed" : "updated";
    const folder = path.replace(/(?<=\/\.domestique)\/.*/, "");
    changes.set(folder, state ? { path: folder, action: "updated", note: "state" } : { path, action, local });
  }
  return { changes: [...changes.values()], warnings: [], writes, prune: [], newlyHidden: [] };
}
