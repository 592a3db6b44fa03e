// Tasks that join a run from outside its plan: from `runs add`, a review thread or a failure in CI. The log holds them.
import { stripVTControlCharacters } from "node:util";
import type { ReviewThread } from "../../forge/forge.ts";
import { untrustedText, visibleCharacters } from "../../forge/text.ts";
import { Exit, UserError } from "../../platform/errors.ts";
import { titleOf } from "../git/message.ts";
import type { RunLog } from "../records/log.ts";
import { repairTask } from "../task/acceptance.ts";
import { isDone } from "../task/life.ts";
import type { Plan, Task } from "../task/task.ts";
import { shortTitle } from "../text.ts";
import { taskOfText, untrusted } from "./source.ts";

const MAX_LOG_CHARACTERS = 30_000;
const MAX_COMMENTS = 100;
const ITEM = /^(?:[-*+•]|\d+[.)])[ \t]+(?:\[ \][ \t]+)?/gm;
/** Such as "Review comments:", above a list. Any other opening makes the list the details of one task. */
const LIST_HEADING = /^(?:.*\b(?:comments|feedback|findings|review|todo|to do)\b.{0,40})?$/i;
const FAILURE = /\b(?:err(?:or)?|fail(?:ed|ure|ing)?|exception|traceback|panic|not ok)\b/i;

export const CI_REPAIR = "ci-repair";

/** Each follows the tasks that are open now, apart from parked ones. `nextId` gives `NAME-1`, `NAME-2` and so on. */
export function addTasks(log: RunLog, name: string, make: (nextId: () => string) => Task[]): void {
  const { keys, tasks } = log.state;
  const waitsFor = keys.filter((key) => !isDone(log.life(key)) && log.life(key).phase !== "parked");
  const taken = new Set([...tasks.values()].map(({ life }) => life.label.id));
  for (const { task } of log.state.added) taken.add(task.id);
  let number = 0;
  const nextId = (): string => (taken.has(`${name}-${++number}`) ? nextId() : `${name}-${number}`);
  for (const task of make(nextId)) log.record({ type: "added", task, waitsFor });
}

/** A log as a block of code, which nothing in it can close. */
function quotedLog(log: string): string {
  const tail = log.length > MAX_LOG_CHARACTERS ? `[its start is left out]\n${log.slice(-MAX_LOG_CHARACTERS)}` : log;
  const longest = (tail.match(/`+/g) ?? []).reduce((most, { length }) => Math.max(most, length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}\n${tail.trim()}\n${fence}`;
}

/** The items of a list that is all there is to the text. */
function itemsOf(text: string): string[] | undefined {
  const [heading = "", ...items] = text.split(ITEM).map((part) => part.trim());
  const isList = items.length > 1 && LIST_HEADING.test(heading) && items.every((item) => !/\n\S/.test(item));
  if (isList && items.length > MAX_COMMENTS)
    throw new UserError(`That list has over ${MAX_COMMENTS} items. Put them in a plan.`, Exit.usage);
  return isList ? items.filter(Boolean) : undefined;
}

/** A list is a task for each item. A log is one task, to mend what it shows. Anything else is one task as it stands. */
export function tasksOfFeedback(given: string, isPasted: boolean, nextId: () => string): Task[] {
  const text = stripVTControlCharacters(given).replace(/\r\n?/g, "\n").trim();
  const [, second = "", ...more] = text.split("\n");
  const items = itemsOf(text);
  if (!items && second.trim() && more.length > 0 && FAILURE.test(text) && !/^[-*+] /.test(second)) {
    const task = taskOfText(nextId(), `Fix the failure in this log\n\n${quotedLog(visibleCharacters(text))}`);
    return [untrusted(task)];
  }
  return (items ?? [text]).map((item): Task => {
    const task = taskOfText(nextId(), isPasted ? untrustedText(item) : item);
    const mayBeQuestion = items !== undefined || isPasted || item.includes("?");
    const kind = mayBeQuestion ? { kind: "comment" as const, allowEmpty: true } : {};
    return { ...(isPasted ? untrusted(task) : task), ...kind };
  });
}

export function taskOfThread(id: string, thread: ReviewThread, mask: (text: string) => string): Task {
  const { place, comments } = thread;
  const where = place ? `${place.file}${place.line ? `:${place.line}` : ""}` : "the pull request";
  const said = comments.map(({ author, body, isOurs }) => `${isOurs ? "We replied" : `${author} wrote`}:\n\n${body}`);
  const hunk =
    place?.diffHunk &&
    `It is about these lines${place.isOutdated ? ", which have changed since" : ""}:\n\n${quotedLog(place.diffHunk)}`;
  const spec = mask([`Address a review comment on ${where}`, ...said, hunk].filter(Boolean).join("\n\n"));
  const title = titleOf(comments.findLast(({ isOurs }) => !isOurs)?.body ?? "");
  const task = { ...taskOfText(id, spec), title: shortTitle(mask(`Address review: ${title || where}`), 72) };
  return { ...untrusted(task), kind: "comment", allowEmpty: true, thread };
}

/** One task for all that failed on a commit. It may change only what the plan's own tasks could. */
export function ciRepair(id: string, commit: string, failures: { name: string; log: string }[], plan: Plan): Task {
  const title = shortTitle(`Fix the failure of ${failures.map(({ name }) => name).join(", ")}`, 72);
  const logs = failures.map(
    ({ name, log }) => `${name}:\n\n${quotedLog(log.slice(-MAX_LOG_CHARACTERS / failures.length))}`,
  );
  const opening = `CI failed on commit ${commit}. Mend the cause in the code, and change nothing else.`;
  const spec = [title, opening, ...logs].join("\n\n");
  const repair = repairTask({ id, title, spec }, plan.tasks);
  return untrusted(repair);
}
