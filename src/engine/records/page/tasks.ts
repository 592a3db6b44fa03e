// Each task: what is known about it, its diff, and how to have it done again.
import { quote } from "shell-quote";
import type { Verdict } from "../../../agents/verdict.ts";
import { describeFinding } from "../../../agents/verdict.ts";
import { REPAIR_PREFIX } from "../../task/acceptance.ts";
import { questionOf } from "../../task/life.ts";
import { describeDuration } from "../../text.ts";
import { answerCommand, describeSpend } from "../report.ts";
import type { TaskRecord } from "../state.ts";
import type { TaskView } from "../view.ts";
import { tasksInSight } from "./attention.ts";
import { changeDiff } from "./diff.ts";
import { findingInFull } from "./findings.ts";
import type { Content, Markup } from "./markup.ts";
import { badge, command, html, labelled, list, prose, taskAnchor } from "./markup.ts";
import type { RunPage } from "./run-page.ts";
import { isSession, stateBadge } from "./run-page.ts";

/** In a longer plan, only the tasks that most need an eye start open. */
const MAX_ALL_OPEN = 12;

/** An earlier release kept no evidence, but did name the checks that a task passed. */
function evidence({ evidence, life }: TaskRecord): Content {
  const { notes, findings = [] } = evidence ?? {};
  const ran = notes ?? life.landing?.checks.map((check) => `\`${check}\` passed.`) ?? [];
  return list([...ran.map(prose), ...findings.map((it) => findingInFull(it, life.landing !== undefined))], "lines");
}

function review({ verdict, evidence, findings }: Verdict): Markup {
  return html`${badge(verdict === "PASS" ? "good" : "bad", verdict)} ${prose(evidence)}${list(findings.map(describeFinding).map(prose))}`;
}

function questions({ view }: RunPage, { id, record: { life } }: TaskView): Content {
  const open = questionOf(life);
  const rows = life.answers.map(
    ({ question, answer }) => html`${prose(question)}<blockquote>${prose(answer)}</blockquote>`,
  );
  if (open !== undefined) rows.push(html`${prose(open)}${command(answerCommand(view.name, [id]))}`);
  return list(rows, "lines");
}

/** Questions and reviews have rows of their own, as has the reason why it is parked. */
function setbacks({ spans = [], life }: TaskRecord): Content {
  const reasons = spans.flatMap(({ setback }) => {
    const isShownElsewhere = !setback || setback === life.setback || ["question", "review"].includes(setback.kind);
    return isShownElsewhere ? [] : prose(setback.reason);
  });
  return list(reasons, "lines");
}

function cost(page: RunPage, { spend, record: { seconds, model, models, executor } }: TaskView): string {
  if (isSession(page) && spend.calls === 0)
    return `${describeDuration(seconds)}. Your client counts what a session spends.`;
  const worker = models?.map((it) => it.model).join(", then ") ?? [executor, model].filter(Boolean).join(", ");
  return `${describeDuration(seconds)}, ${describeSpend(spend)}${worker && ` (${worker})`}`;
}

/** `runs redo` would start an unattended run. A session goes by its plan, where new words open a task again. */
function redo(page: RunPage, { key, id, isDone, record }: TaskView): Content {
  const { view, invocation } = page;
  if (!isSession(page)) return command(`${quote(["domestique", "runs", "redo", view.name, id])} "NOTE"`);
  const how = (advice: string, text: string): Markup => html`<p>${prose(advice)}</p>${command(text)}`;
  if (!isDone && record.session)
    return how("Tell your agent what to change, and to go on. It then runs:", "domestique task next --resume");
  const plan = invocation?.planPath;
  if (!plan || key.startsWith(REPAIR_PREFIX))
    return how("Tell your agent what to change. That is a new task:", "echo 'NOTE' | domestique task next --new");
  return how(
    `Add your note to the task's text in \`${plan}\`, and ask your agent to do it again. It then runs:`,
    quote(["domestique", "task", "next", plan, "--task", id, "--once"]),
  );
}

function redoAdvice(page: RunPage, task: TaskView): Markup {
  return html`<div class="redo"><h4>To redo it</h4>${redo(page, task)}</div>`;
}

function body(page: RunPage, task: TaskView): Markup {
  const { record, reason, status, key } = task;
  // What the gate saw of a dropped task is no longer on the branch.
  if (status === "dropped")
    return html`<div class="body">${labelled([["Time and cost", cost(page, task)]])}${redoAdvice(page, task)}</div>`;
  const facts = labelled([
    ["Not landed", reason && status !== "has a question" && prose(reason)],
    ["Worker's account", record.summary && prose(record.summary)],
    ["Earlier attempts", setbacks(record)],
    ["Evidence", evidence(record)],
    ["Verdict", list(record.verdicts.map(review), "lines")],
    ["Questions", questions(page, task)],
    ["Your notes", list(record.life.notes.map(prose), "lines")],
    ["Follow-ups", list((record.filed ?? record.followUps).map(prose), "lines")],
    ["Time and cost", cost(page, task)],
  ]);
  const diffs = page.changes.get(key)?.map((change) => changeDiff(change, page.invocation?.planPath));
  return html`<div class="body">${facts}${diffs}${redoAdvice(page, task)}</div>`;
}

function taskEntry(page: RunPage, task: TaskView, isOpen: boolean): Markup {
  const { key, id, title, reason, record } = task;
  const heading = html`<h3><span class="id">${id}</span> ${title}</h3> ${stateBadge(page, task)}`;
  const isUntouched = record.status === "no_status" && !record.life.setback && !page.changes.get(key)?.length;
  if (isUntouched)
    return html`<div class="task" id="${taskAnchor(key)}"><div class="heading">${heading}</div>${reason && html`<p class="waits">${prose(reason)}</p>`}</div>`;
  return html`<details class="task" id="${taskAnchor(key)}"${isOpen && html` open`}><summary class="heading">${heading}</summary>${body(page, task)}</details>`;
}

export function taskList(page: RunPage): Content {
  const { tasks } = page.view;
  const needingAnEye = tasksInSight(page);
  const entries = tasks.map((task) => taskEntry(page, task, tasks.length <= MAX_ALL_OPEN || needingAnEye.has(task)));
  return entries.length > 0 && html`<div class="tasks">${entries}</div>`;
}
