import type { ClientId } from "../../clients/index.ts";
import type { Bytes } from "../../text/bytes.ts";
import type { Sides } from "../../text/merge/lines.ts";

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

/** Why an entry got its action, where the action alone does not tell. */
export type Reason =
  /** The user's edits and the template's clash, and the merge is in `FILE.new`. */
  | "conflict"
  /** Something about the file stops us from changing it. */
  | "refused"
  /** A `!` rule makes git show a guest's file. */
  | "exposed"
  | "edited"
  | "mandatory-edited"
  | "forced"
  /** It had gone missing. */
  | "restored"
  /** Only its name is ours. */
  | "users-own"
  /** A guest found it tracked by git. */
  | "tracked"
  /** It is no longer wanted, and was renamed because it has edits. */
  | "set-aside"
  /** It is no longer wanted, and lost only its markers because the user filled it in. */
  | "unwrapped"
  | "state";

/** One line of the summary. */
export interface PlanChange {
  path: string;
  action: Action;
  reason?: Reason;
  /** For people. No code reads it. */
  note?: string;
  /** The part of a pack that it comes from. */
  part?: string;
  standing?: Standing;
  /** What `resolve` has settled. */
  conflicts?: Sides[];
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
  /** The mode that the file had, if this write changes it. The content may then stay the same. */
  modeBefore?: number;
  /** It holds the user's own text, which no run can write again. */
  userText?: boolean;
  /** Our own bookkeeping, which a diff leaves out. */
  state?: boolean;
  local?: boolean;
  /** For a local file that is deleted: its folder was ours too, and goes if it ends up empty. */
  prunesFolder?: boolean;
}

/** Everything that a run would do, as data. */
export interface InstallPlan {
  changes: PlanChange[];
  warnings: string[];
  notes?: string[];
  /** In the order in which they have to happen. */
  writes: Write[];
  /** Folders to remove if they end up empty, deepest first. */
  prune: string[];
  /** A folder to take out of the target whole. */
  purge?: string;
  /** A later release made this install, so this one can neither upgrade nor check it. */
  isFromLaterRelease?: boolean;
}

export function hasEffect(plan: InstallPlan): boolean {
  return plan.writes.length > 0 || plan.purge !== undefined;
}

export function hasConflict(plan: InstallPlan): boolean {
  return plan.changes.some((change) => change.action === "conflicted");
}

/** A plan for writes that were worked out earlier, such as those of an undo. */
export function planOf(writes: Write[]): InstallPlan {
  const changes = new Map<string, PlanChange>();
  for (const { path, before, after, state, local } of writes) {
    const action = before === undefined ? "created" : after === undefined ? "removed" : "updated";
    const folder = state ? path.replace(/(?<=\/\.domestique|\/domestique\/guest)\/.*/, "") : path;
    changes.set(
      folder,
      state ? { path: folder, action: "updated", reason: "state", note: "state", local } : { path, action, local },
    );
  }
  return { changes: [...changes.values()], warnings: [], writes, prune: [] };
}
