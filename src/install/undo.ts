import { existsSync } from "node:fs";
import { relative } from "node:path";
import type { Change, Plan, Write } from "../plan/plan.ts";
import { UserError } from "../system/errors.ts";
import { contentAt } from "../workspace/apply.ts";
import { commit, isInterrupted, lastRun, resume, withLock } from "../workspace/journal.ts";
import { preflight } from "../workspace/preflight.ts";
import type { Target } from "../workspace/target.ts";

/** Puts back what the last run changed. Undefined if there is no such run. */
export async function undo(target: Target, dryRun: boolean): Promise<Plan | undefined> {
  if (dryRun || !(isInterrupted(target) || lastRun(target))) return reverseLastRun(target, true);
  return withLock(target, async () => {
    const finished = resume(target);
    const wasUndo = finished && finished.intent === undefined;
    return wasUndo ? planOf(finished.writes) : reverseLastRun(target, false);
  });
}

function reverseLastRun(target: Target, dryRun: boolean): Plan | undefined {
  const record = lastRun(target);
  if (!record) return undefined;
  const reversed = record.writes.toReversed().map((write) => ({ ...write, before: write.after, after: write.before }));
  const firstOfFile = reversed.filter((write) => reversed.find(({ real }) => real === write.real) === write);
  const edited = firstOfFile.filter(({ real, before, after }) => {
    const current = contentAt(real);
    // A backup that the user has tidied away is no obstacle.
    return current !== before && current !== after;
  });
  const move = record.move && { from: record.move.to, to: record.move.from };
  const inTheWay = [
    ...edited.map(({ path }) => path),
    ...(move && existsSync(move.to) ? [relative(target.root, move.to)] : []),
  ];
  if (inTheWay.length > 0) {
    throw new UserError(
      `Cannot undo, since that would overwrite changes made after the last run:\n  ${inTheWay.join("\n  ")}\n` +
        "Nothing was changed. Take those changes back, then run undo again.",
    );
  }
  const folders = preflight(reversed, { permissions: !dryRun });
  if (!dryRun) commit(target, { writes: reversed, folders, prune: record.folders.toReversed(), move });
  const plan = planOf(reversed);
  if (move) plan.changes.push({ path: relative(target.root, move.to), action: "created" });
  return plan;
}

function planOf(writes: Write[]): Plan {
  const changes = new Map<string, Change>();
  for (const { path, before, after, state } of writes) {
    const action = before === undefined ? "created" : after === undefined ? "removed" : "updated";
    const folder = path.replace(/(?<=\/\.domestique)\/.*/, "");
    changes.set(state ? folder : path, state ? { path: folder, action: "updated", note: "state" } : { path, action });
  }
  return { changes: [...changes.values()], warnings: [], writes, prune: [], newlyHidden: [] };
}
