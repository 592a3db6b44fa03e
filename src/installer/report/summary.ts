import type { Palette } from "../../platform/output.ts";
import { printable } from "../../platform/output.ts";
import { ACTIONS, type Action, type Change } from "../plan/plan.ts";

const HEADINGS: Record<Action, [title: string, colour: keyof Palette]> = {
  created: ["Created", "green"],
  updated: ["Updated", "cyan"],
  merged: ["Merged", "cyan"],
  adopted: ["Adopted", "yellow"],
  removed: ["Removed", "cyan"],
  kept: ["Kept", "yellow"],
  "backed-up": ["Backed up", "yellow"],
  skipped: ["Skipped", "dim"],
  conflicted: ["Conflicted", "red"],
};

/** The changes, grouped by action. */
export function summaryLines(changes: Change[], colours: Palette, dryRun: boolean): string[] {
  return ACTIONS.flatMap((action) => {
    const [title, colour] = HEADINGS[action];
    const group = changes.filter((change) => change.action === action);
    const modified = action === "kept" && group.every(({ reason }) => reason === "set-aside");
    const bullet = dryRun && action !== "skipped" ? "- [dry-run]" : "-";
    // Listing what needed nothing would bury what happened. `status` has that list.
    const listed = group.filter(({ standing }) => action !== "skipped" || standing !== "current");
    const lines = listed.map(
      ({ path, note }) => `    ${bullet} ${printable(path)}${note ? colours.dim(` (${printable(note)})`) : ""}`,
    );
    if (listed.length < group.length) lines.push(`    - ${group.length - listed.length} already current`);
    return group.length > 0 ? [`  ${colours[colour](`${title}${modified ? " (modified)" : ""}:`)}`, ...lines] : [];
  });
}
