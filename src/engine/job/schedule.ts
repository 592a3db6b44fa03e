import { commonPath, type Matcher, matcher, shapesOf } from "../../text/globs.ts";
import type { Slice } from "./schema.ts";

export interface Task extends Slice {
  /** The subject of its commit. */
  title: string;
  /** Every task that it starts from, directly or not. */
  upstream: Set<string>;
  /** From 1. Tasks of one wave do not wait for each other. */
  wave: number;
  inScope: Matcher;
  isForbidden: Matcher;
}

export function taskOf(slice: Slice, upstream: Task[] = []): Task {
  const firstLine = slice.spec.trim().replace(/^#+\s*|[\r\n].*/gs, "");
  const title = `${slice.slice_id}: ${firstLine}`;
  return {
    ...slice,
    title: title.length > 72 ? `${title.slice(0, 71)}…` : title,
    upstream: new Set(upstream.flatMap((task) => [task.slice_id, ...task.upstream])),
    wave: Math.max(0, ...upstream.map(({ wave }) => wave)) + 1,
    inScope: matcher(slice.files_in_scope),
    isForbidden: matcher(slice.forbidden_paths, { below: true }),
  };
}

/** Whether neither task starts from the other, so that they may share no path. */
export function independent(a: Task, b: Task): boolean {
  return a !== b && !a.upstream.has(b.slice_id) && !b.upstream.has(a.slice_id);
}

/** What a task has fenced off is free for another. */
export function owns(task: Task, path: string): boolean {
  return task.inScope(path) && !task.isForbidden(path);
}

/** The tasks in the job's order, but each after those it depends on; and all that stands in the way of running them. */
export function schedule(slices: Slice[], top?: string): { tasks: Task[]; problems: string[] } {
  const problems: string[] = [];
  const seen = new Set<string>();
  for (const { slice_id } of slices) {
    // Ids name folders, and some file systems ignore case.
    if (seen.has(slice_id.toLowerCase())) problems.push(`the slice_id "${slice_id}" is a duplicate`);
    seen.add(slice_id.toLowerCase());
  }

  const byId = new Map(slices.map((slice) => [slice.slice_id, slice]));
  const placed = new Map<string, Task>();
  const trail = new Set<string>();
  const place = (id: string): Task[] => {
    const slice = byId.get(id);
    if (!slice) problems.push(`${[...trail].at(-1)} depends on "${id}", which is not a slice of this job`);
    else if (trail.has(id)) problems.push(`depends_on makes a cycle: ${[...trail, id].join(" -> ")}`);
    else if (!placed.has(id)) {
      trail.add(id);
      placed.set(id, taskOf(slice, slice.depends_on.flatMap(place)));
      trail.delete(id);
    }
    return [placed.get(id) ?? []].flat();
  };
  for (const id of byId.keys()) place(id);

  const tasks = [...placed.values()];
  for (const { slice_id, files_in_scope, isForbidden, allow_noop } of tasks) {
    if (allow_noop) continue;
    if (files_in_scope.length === 0) problems.push(`${slice_id} has no files_in_scope to change`);
    else if (files_in_scope.every(isForbidden)) problems.push(`all of ${slice_id}'s scope is in its forbidden_paths`);
  }
  return { tasks, problems: problems.length > 0 ? problems : overlaps(tasks, top) };
}

function overlaps(tasks: Task[], top?: string): string[] {
  const problems: string[] = [];
  const scopes = tasks.map((task) => ({ task, shapes: shapesOf(task.files_in_scope, top) }));
  for (const [index, a] of scopes.entries()) {
    for (const b of scopes.slice(index + 1).filter(({ task }) => independent(a.task, task))) {
      const candidates = a.shapes.flatMap((x) =>
        b.shapes.flatMap((y) => [commonPath(x, y) ?? [], nested(x, y)].flat()),
      );
      const shared = candidates.find((path) => owns(a.task, path) && owns(b.task, path));
      if (!shared) continue;
      const pair = `${a.task.slice_id} and ${b.task.slice_id}`;
      problems.push(`the scopes of ${pair} overlap at ${shared}: narrow one, or order them with depends_on`);
      break;
    }
  }
  return problems;
}

/** A folder with a dot in its name looks like a file, until another scope names something inside it. */
function nested(a: string[], b: string[]): string[] {
  const [outer, inner] = a.length < b.length ? [a, b] : [b, a];
  return outer.every((segment, at) => segment === inner[at]) ? [inner.join("/")] : [];
}
