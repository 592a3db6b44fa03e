import { structuredPatch } from "diff";
import type { Palette } from "../../platform/output.ts";
import { decode } from "../../text/bytes.ts";
import type { Write } from "../plan/plan.ts";

const MAX_EDITS = 5000;

function hunksOf(before: string, after: string): string[] {
  const patch = structuredPatch("", "", before, after, undefined, undefined, { context: 3, maxEditLength: MAX_EDITS });
  if (!patch) return [`(over ${MAX_EDITS} lines differ)`];
  const range = (start: number, lines: number): string => `${lines === 0 ? start - 1 : start},${lines}`;
  return patch.hunks.flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
    `@@ -${range(oldStart, oldLines)} +${range(newStart, newLines)} @@`,
    ...lines,
  ]);
}

/** A unified diff of a plan's writes, without our own state and the backups, which only repeat other files. */
export function unifiedDiff(writes: Write[], colours: Palette): string {
  const files = new Map<string, Write>();
  for (const write of writes.filter(({ state, path }) => !state && !/\.bak\.\d+$/.test(path))) {
    files.set(write.real, { ...(files.get(write.real) ?? write), after: write.after });
  }
  const tints: Record<string, keyof Palette> = { "+": "green", "-": "red", "@": "cyan" };
  const tinted = (line: string): string => {
    const tint = tints[line.charAt(0)];
    return tint ? colours[tint](line) : line;
  };
  return [...files.values()]
    .flatMap(({ path, before, after }) => [
      colours.bold(`--- ${before === undefined ? "/dev/null" : `a/${path}`}`),
      colours.bold(`+++ ${after === undefined ? "/dev/null" : `b/${path}`}`),
      ...hunksOf(decode(before ?? ""), decode(after ?? "")).map(tinted),
    ])
    .join("\n");
}
