// A task, whatever its source, and how it is recognised after its plan was edited.
import type { Executor } from "../../agents/executors.ts";
import type { ReviewThread } from "../../forge/forge.ts";
import type { GateTask } from "../gate/subject.ts";

/** What the log keeps of a task's text. */
export interface TaskLabel {
  /** What the plan calls it now, such as `3` or `T012`. */
  id: string;
  title: string;
  /** Of its wording, in which white space, boxes and numbering do not count. Empty matches any wording. */
  hash: string;
  /** Its plan shows it as done, by anyone's tick. */
  isTicked?: boolean;
  noRetry?: boolean;
}

export interface Task extends TaskLabel, GateTask {
  /** The whole task, with its done-criteria. */
  spec: string;
  /** Its prose beyond the title, for its commit. */
  summary: string;
  /** The ids of the tasks that must land first. */
  after: string[];
  /** Its id is a name, as in a job or an epic, and not a position that an edit could move. */
  isNamed?: boolean;
  /** Its hash in the records and commits of releases before 3.0. */
  formerHash?: string;
  executor?: Executor;
  model?: string;
  /** Those of `after` that it says it needs. It follows the others only because they come first in the plan. */
  buildsOn?: string[];
  /** `repair`: of what an evaluator or CI has found, and no person. `comment`: it may need only an answer. */
  kind?: "repair" | "comment";
  /** The review thread that it comes from, which gets a reply. */
  thread?: ReviewThread;
  /** The number of the sub-issue that it is. */
  closes?: number;
}

export interface Plan {
  title: string;
  /** Why, the design, and what is out of scope. */
  goal: string;
  acceptance: string[];
  tasks: Task[];
  /** It was made from an issue, so it supplies no command. */
  isUntrusted?: boolean;
  /** Open boxes that are in no task. */
  passedOver?: { line: number; text: string }[];
  /** Where a tracker decides the order: the ids that may start, most urgent first, and why each other may not. */
  schedule?: { ready: string[]; holds: Map<string, string> };
}

export function hasWording(task: Task, hash: string): boolean {
  return [task.hash, task.formerHash, ""].includes(hash);
}

/** Names that hold from one version of a plan to the next. Tasks with the same words are told apart by their order. */
export function namesByWording(tasks: Task[]): Map<Task, string> {
  const counts = new Map<string, number>();
  const names = new Map<Task, string>();
  for (const task of tasks) {
    const count = (counts.get(task.hash) ?? 0) + 1;
    counts.set(task.hash, count);
    names.set(task, `${task.hash} ${count}`);
  }
  return names;
}

/**
 * Pairs each task with the key of the known task that it is, if any. `known` is in the order of the last reading.
 *
 * Say "A, Test, B, Test" becomes "C, Test, A, Test, B, Test". A and B are found by their wording. Each old "Test" is
 * told from the others by the task above it, so the first one is new. Had B been reworded, its title would find it.
 */
export function matchTasks(known: Map<string, TaskLabel>, tasks: Task[]): Map<Task, string> {
  const matches = new Map<Task, string>();
  const unmatched = new Map(known);
  const labels = [...known.values()];
  const hashAbove = new Map<TaskLabel, string | undefined>([
    ...labels.map((label, at) => [label, labels[at - 1]?.hash] as const),
    ...tasks.map((task, at) => [task, tasks[at - 1]?.hash] as const),
  ]);
  const pairBy = (
    candidates: Task[],
    ofKnown: (label: TaskLabel) => string,
    ofTask: (task: Task) => string | undefined = ofKnown,
  ): void => {
    const keys = new Map<string | undefined, string[]>();
    for (const [key, label] of unmatched) keys.set(ofKnown(label), [...(keys.get(ofKnown(label)) ?? []), key]);
    for (const task of candidates.filter((it) => !matches.has(it))) {
      const key = keys.get(ofTask(task))?.shift();
      if (key === undefined) continue;
      matches.set(task, key);
      unmatched.delete(key);
    }
  };

  const unnamed = tasks.filter(({ isNamed }) => !isNamed);
  pairBy(
    tasks.filter(({ isNamed }) => isNamed),
    ({ id }) => id,
  );
  pairBy(unnamed, (label) => `${hashAbove.get(label)} ${label.hash}`);
  pairBy(unnamed, ({ hash }) => hash);
  pairBy(
    unnamed,
    ({ id, hash }) => hash || id,
    ({ formerHash }) => formerHash,
  );
  pairBy(
    unnamed,
    ({ id, hash }) => hash || id,
    ({ id }) => id,
  );
  pairBy(unnamed, ({ title }) => title.toLowerCase());
  // A task that was rewritten, title and all, may still have our tick, which must not pass for the user's.
  const ticked = unnamed.filter(({ isTicked }) => isTicked);
  pairBy(ticked, (label) => `${label.isTicked} ${hashAbove.get(label)}`);
  pairBy(ticked, ({ isTicked, id }) => `${isTicked} ${id}`);
  return matches;
}
