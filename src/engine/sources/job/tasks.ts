import { resolve } from "node:path";
import { expandHome } from "../../../platform/folders.ts";
import type { RunSettings } from "../../../project/config.ts";
import { matcher } from "../../../text/globs.ts";
import { findCycle } from "../../../trackers/cycles.ts";
import type { Task } from "../../task/task.ts";
import { taskOfText } from "../source.ts";
import { invalid, parseJob } from "./read.ts";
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

function taskOfSlice(slice: Slice): Task {
  const { files_in_scope: scope } = slice;
  return {
    ...taskOfText(slice.slice_id, slice.spec),
    scope: scope ?? [],
    // A scope that is given, and empty, allows no change at all.
    forbidden: scope?.length === 0 ? ["**"] : slice.forbidden_paths,
    allowEmpty: slice.allow_noop,
    after: slice.depends_on,
    executor: slice.executor,
    noRetry: slice.no_retry,
  };
}

/** A job's tasks, its settings, and the checkout that it starts from. */
export async function readJob(
  path: string,
  text: string,
): Promise<{ tasks: Task[]; settings: RunSettings; folder: string }> {
  const { slices, main_repo = ".", $schema: _, ...settings } = await parseJob(path, text);
  const problems = sliceProblems(slices);
  if (problems.length > 0) throw invalid(path === "-" ? "The job" : path, problems);
  return { tasks: slices.map(taskOfSlice), settings, folder: resolve(expandHome(main_repo)) };
}
