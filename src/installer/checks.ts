import { git, nulSeparated } from "../git/run.ts";
import { UserError } from "../platform/errors.ts";
import { isNewer, VERSION } from "../platform/version.ts";
import { stateFolder } from "../state/state.ts";
import type { Draft } from "./plan/draft.ts";
import type { Goal } from "./plan/goal.ts";
import type { Plan } from "./plan/plan.ts";
import type { Request } from "./request.ts";
import type { Target } from "./target.ts";

/** An older binary must not roll a teammate's templates back. */
export function refuseRollback(plan: Plan, goal: Goal): void {
  for (const { id, fate, force, state } of goal.clients) {
    if (!state || force || fate === "remove" || !isNewer(state.version, VERSION)) continue;
    if (plan.writes.some(({ path }) => path.startsWith(`${stateFolder(id)}/base/`))) {
      throw new UserError(
        `This install is from domestique ${state.version}, newer than this one (${VERSION}). Nothing was changed. ` +
          "Run `domestique update`, or pass --force to go back to the older templates.",
      );
    }
  }
}

/** A `!` rule in a .gitignore outranks the exclude file. */
export function refuseExposure({ newlyHidden }: Plan, { repository }: Target): void {
  if (!repository || newlyHidden.length === 0) return;
  const input = newlyHidden.map((path) => `./${path}\0`).join("");
  const fields = nulSeparated(
    git(repository.top, ["check-ignore", "--no-index", "-v", "-z", "--stdin"], { input, allow: [1] }),
  );
  for (let at = 0; at < fields.length; at += 4) {
    const [source = "", line, pattern, path] = fields.slice(at, at + 4);
    if (!pattern?.startsWith("!") || !source.endsWith(".gitignore") || source.startsWith("/")) continue;
    throw new UserError(
      `${source}:${line} (${pattern}) makes git show ${path?.slice(2)}, so a guest install cannot be hidden here. ` +
        "Nothing was changed. Use --global, which writes nothing in the repo.",
    );
  }
}

/** Sets `.beads/` to be purged, or says that it stays. */
export function planBeadsRemoval(plan: Plan, draft: Draft, goal: Goal, request: Request): void {
  const { isFolder, isLink } = draft.view.look(".beads");
  if (!request.uninstall || !(isFolder || isLink)) return;
  const ownsRepo = goal.clients.length > 0 && goal.clients.every(({ mode }) => mode !== "guest");
  if (!request.purgeBeads) {
    if (goal.clients.length > 0) plan.warnings.push(".beads/ is left in place. Pass --purge-beads to remove it.");
  } else if (!ownsRepo && draft.view.isTracked(".beads")) {
    plan.warnings.push(".beads/ is left in place: git tracks it, and it is the repo's own. Use git rm to remove it.");
  } else {
    plan.purge = ".beads";
    plan.changes.push({ path: ".beads", action: "removed", note: "--purge-beads" });
  }
}
