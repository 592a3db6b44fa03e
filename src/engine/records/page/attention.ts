// What the page leads with: all that needs a person's eye, the most pressing first, and then what needed none.
import { listed } from "../../../platform/output.ts";
import type { Weight } from "../../gate/evidence.ts";
import { findingsThat } from "../../gate/evidence.ts";
import { questionOf } from "../../task/life.ts";
import { describeFailure } from "../../workspace/command.ts";
import { answerCommand, caughtIn } from "../report.ts";
import type { TaskView } from "../view.ts";
import { findingBadge, findingText } from "./findings.ts";
import type { Content, Markup } from "./markup.ts";
import { badge, command, folded, html, list, prose } from "./markup.ts";
import type { RunPage } from "./run-page.ts";
import { stateBadge, taskLink } from "./run-page.ts";

/** The rest are one click away, so that they do not push the tasks out of sight. */
const MAX_UNFOLDED = 10;
export interface AttentionItem {
  label: Markup;
  text: Content;
  task?: TaskView;
  /** What to run about it. */
  action?: string;
}

function questions({ view }: RunPage): AttentionItem[] {
  return view.tasks.flatMap((task) => {
    const question = questionOf(task.record.life);
    const action = answerCommand(view.name, [task.id]);
    return question === undefined ? [] : { label: badge("warning", "question"), text: prose(question), task, action };
  });
}

/** A task that only waits for another has its reason in the list of tasks. */
function notLanded(page: RunPage): AttentionItem[] {
  const isStuck = ({ key, status, step, record }: TaskView): boolean =>
    record.life.phase === "parked"
      ? status !== "has a question"
      : page.view.outcome !== "running" && (step !== undefined || page.changes.get(key)?.at(-1)?.kind === "kept");
  return page.view.tasks.filter(isStuck).map((task) => ({
    label: stateBadge(page, task),
    text: prose(task.reason ?? "It was begun, and has not landed."),
    task,
  }));
}

function failuresOfBranch({ view: { criteria, suite, conflicts } }: RunPage): AttentionItem[] {
  const failures = [
    ...criteria
      .filter(({ passed }) => !passed)
      .map(({ id, criterion, evidence }) => ["criterion not met", `${id}: ${criterion}\n${evidence}`]),
    ...(suite?.passed === false ? [["suite failed", `${describeFailure(suite)}. See \`${suite.logPath}\`.`]] : []),
    ...(conflicts.length > 0 ? [["conflict", `The branch conflicts with its base in ${listed(conflicts)}.`]] : []),
  ];
  return failures.map(([label = "", text]) => ({ label: badge("bad", label), text: prose(text) }));
}

/** A later task may have tested what one left unchecked, so those paths are taken from the run as a whole. */
function landedFindings({ view }: RunPage, weight: Weight): AttentionItem[] {
  return view.tasks.flatMap((task) =>
    findingsThat(weight, (task.record.life.landing && task.record.evidence?.findings) ?? [])
      .filter(({ kind }) => kind !== "unchecked-path")
      .map((finding) => ({ label: findingBadge(finding), text: findingText(finding, true), task })),
  );
}

function plainItems(label: string, lines: string[]): AttentionItem[] {
  return lines.map((line) => ({ label: badge("warning", label), text: prose(line) }));
}

function attentionItems(page: RunPage): AttentionItem[] {
  const { unchecked, passedOver, warnings } = page.view;
  return [
    ...questions(page),
    ...notLanded(page),
    ...failuresOfBranch(page),
    ...landedFindings(page, "consent"),
    ...plainItems("unchecked", unchecked.length > 0 ? [`No check reads ${listed(unchecked)}.`] : []),
    ...plainItems("box in no task", passedOver),
    ...landedFindings(page, "informs"),
    ...plainItems("warning", warnings),
  ];
}

/** The tasks that the page names before anything is unfolded. */
export function tasksInSight(page: RunPage): Set<TaskView | undefined> {
  return new Set(
    attentionItems(page)
      .slice(0, MAX_UNFOLDED)
      .map(({ task }) => task),
  );
}

function itemList(items: AttentionItem[]): Content {
  const rows = items.map(
    ({ label, text, task, action }) => html`<div>${label}</div>
      <div><p>${text}</p>${task && html`<p class="where">${taskLink(task)}</p>`}${action && command(action)}</div>`,
  );
  const more = rows.slice(MAX_UNFOLDED);
  const first = list(rows.slice(0, MAX_UNFOLDED), "items");
  return more.length > 0 ? [first, folded(`${more.length} more`, list(more, "items"))] : first;
}

export function attention(page: RunPage): Content {
  return itemList(attentionItems(page)) || html`<p class="quiet">No question, failure or finding is open.</p>`;
}

export function caught({ view }: RunPage): Content {
  return itemList(
    caughtIn(view).map(({ task, words, setback }) => ({
      label: badge("quiet", words),
      text: prose(setback.reason),
      task,
    })),
  );
}
