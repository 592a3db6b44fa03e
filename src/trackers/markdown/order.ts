// Works out which tasks wait for which.
import type { Heading } from "./blocks.ts";

export interface Unordered {
  id: string;
  isDone: boolean;
  isParallel: boolean;
  under?: Heading;
  /** From an `After:` line, which replaces the order of the file. */
  stated?: string[];
  /** From `(depends on T012)`, which adds to it. */
  mentioned: string[];
}

/** What each task waits for. With no `After:` line that is all before it, apart from its `[P]` neighbours. */
export function orderTasks(tasks: Unordered[]): Map<string, string[]> {
  const after = new Map<string, string[]>();
  const done = new Set(tasks.filter(({ isDone }) => isDone).map(({ id }) => id));
  /** The tasks so far that nothing waits for. Waiting for these is waiting for all. */
  const latest = new Set<string>();
  let previous: Unordered | undefined;
  let before: string[] = [];
  for (const task of tasks) {
    if (!(task.isParallel && previous?.isParallel && previous.under === task.under)) before = [...latest];
    const waits = task.stated ?? [...new Set([...before, ...task.mentioned])];
    after.set(task.id, waits);
    // A task that was ticked out of turn must not let later ones overtake an open one.
    for (const id of waits) if (!task.isDone || done.has(id)) latest.delete(id);
    latest.add(task.id);
    previous = task;
  }
  return after;
}
