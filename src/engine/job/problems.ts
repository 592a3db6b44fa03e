import { matcher } from "../../text/globs.ts";
import { findCycle } from "../../trackers/cycles.ts";
import type { Slice } from "./schema.ts";

/** All that stands in the way of running these slices, beyond what their schema checks. */
export function sliceProblems(slices: Slice[]): string[] {
  const problems: string[] = [];
  const ids = new Set(slices.map(({ slice_id }) => slice_id));
  const seen = new Set<string>();
  for (const { slice_id: id, depends_on, files_in_scope: scope, forbidden_paths, allow_noop } of slices) {
    // Ids name folders, and some file systems ignore case.
    if (seen.has(id.toLowerCase())) problems.push(`the slice_id "${id}" is a duplicate`);
    seen.add(id.toLowerCase());
    for (const other of depends_on.filter((it) => !ids.has(it)))
      problems.push(`${id} depends on "${other}", which is not a task of this job`);
    if (allow_noop || !scope) continue;
    if (scope.length === 0) problems.push(`${id} has an empty files_in_scope. Leave it out to allow every path`);
    else if (scope.every(matcher(forbidden_paths, { below: true })))
      problems.push(`all of ${id}'s scope is in its forbidden_paths`);
  }
  const cycle = findCycle(new Map(slices.map(({ slice_id, depends_on }) => [slice_id, depends_on])));
  return cycle ? [...problems, `depends_on makes a cycle: ${cycle.join(" -> ")}`] : problems;
}
