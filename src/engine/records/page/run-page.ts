// What each section of the page is made from, and how all of them name a task.
import { lastingStatus } from "../report.ts";
import type { RunInvocation } from "../state.ts";
import type { RunView, TaskView } from "../view.ts";
import type { ShownChange } from "./changes.ts";
import type { Markup, Tone } from "./markup.ts";
import { badge, html, taskAnchor } from "./markup.ts";

export interface RunPage {
  view: RunView;
  invocation?: RunInvocation;
  /** By each task's key. */
  changes: Map<string, ShownChange[]>;
  /** The time of the log's last event. */
  updatedAt: number;
}

export function isSession({ invocation }: RunPage): boolean {
  return invocation?.driver === "session";
}

export function taskLink({ key, id, title }: TaskView): Markup {
  return html`<a href="#${taskAnchor(key)}">Task ${id}: ${title}</a>`;
}

export function stateBadge({ view, changes }: RunPage, task: TaskView): Markup {
  const { key, isDone, step, record } = task;
  const status = lastingStatus(task);
  // A run that is killed has no time to say that its tasks have stopped.
  if (step) return view.outcome === "running" ? badge("quiet", status) : badge("warning", "cut short");
  if (changes.get(key)?.[0]?.kind === "uncommitted") return badge("good", "done, not committed");
  if (status === "dropped") return badge("quiet", status);
  const parkedTone: Tone = status === "has a question" ? "warning" : "bad";
  return badge(isDone ? "good" : record.life.phase === "parked" ? parkedTone : "quiet", status);
}
