import type { Palette } from "../../platform/output.ts";
import { printable } from "../../platform/output.ts";
import { ACTIONS, type Action, type PlanChange } from "../plan/plan.ts";

interface Listed {
  path: string;
  note?: string;
  /** How many files the line stands for, if it is a folder's. */
  files?: number;
}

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

/** Puts one line in the place of the lines below each folder of this depth that has more than `most` of them. */
function fold(lines: Listed[], depth: number, most: number): Listed[] {
  const groups = new Map<string, Listed[]>();
  for (const [index, line] of lines.entries()) {
    const names = line.path.replace(/\/$/, "").split("/");
    const key = line.note || names.length <= depth ? String(index) : `${names.slice(0, depth).join("/")}/`;
    if (!groups.get(key)?.push(line)) groups.set(key, [line]);
  }
  return [...groups].flatMap(([path, group]) =>
    group.length > most ? [{ path, files: group.reduce((sum, { files = 1 }) => sum + files, 0) }] : group,
  );
}

/** A collection has hundreds of files, so a skill gets one line, as does a crowded folder. A file with a note keeps its own. */
export function foldedPaths(files: Listed[]): { path: string; note?: string }[] {
  return fold(fold(files, 3, 2), 2, 30).map((line) =>
    line.files ? { path: line.path, note: `${line.files} files` } : line,
  );
}

/** The changes, grouped by action. */
export function summaryLines(changes: PlanChange[], colours: Palette, dryRun: boolean): string[] {
  return ACTIONS.flatMap((action) => {
    const [title, colour] = HEADINGS[action];
    const group = changes.filter((change) => change.action === action);
    const modified = action === "kept" && group.every(({ reason }) => reason === "set-aside");
    const bullet = dryRun && action !== "skipped" ? "- [dry-run]" : "-";
    // Listing what needed nothing would bury what happened. `status` has that list.
    const listed = group.filter(({ standing }) => action !== "skipped" || standing !== "current");
    const lines = (["created", "updated", "removed"].includes(action) ? foldedPaths(listed) : listed).map(
      ({ path, note }) => `    ${bullet} ${printable(path)}${note ? colours.dim(` (${printable(note)})`) : ""}`,
    );
    if (listed.length < group.length) lines.push(`    - ${group.length - listed.length} already current`);
    return group.length > 0 ? [`  ${colours[colour](`${title}${modified ? " (modified)" : ""}:`)}`, ...lines] : [];
  });
}
