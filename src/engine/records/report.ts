// The report, in Markdown: once for a pull request, and once for the person at the terminal.
import { stripVTControlCharacters } from "node:util";
import { describeFinding } from "../../agents/verdict.ts";
import { postableWithin } from "../../forge/text.ts";
import { Exit } from "../../platform/errors.ts";
import { counted, listed, printable } from "../../platform/output.ts";
import type { OldCodeOutcome } from "../gate/evidence.ts";
import { placed, weightOf } from "../gate/evidence.ts";
import { describeDecisions } from "../task/briefs.ts";
import type { Setback } from "../task/life.ts";
import { questionOf } from "../task/life.ts";
import { bullets, describeDuration, oneLine } from "../text.ts";
import type { CommandResult } from "../workspace/command.ts";
import { describeCounts } from "../workspace/command.ts";
import type { RunState, SpendTotals } from "./state.ts";
import type { RunView, TaskView } from "./view.ts";

/** GitHub takes 65,536 characters in a pull request. */
const MAX_REPORT_LENGTH = 65_000;
const MAX_TASKS_IN_DETAIL = 60;
const MAX_FINDINGS = 30;
const MAX_SUMMARY_LENGTH = 400;

/** The setbacks that are about a change itself. */
const CAUGHT_AS: Partial<Record<Setback["kind"], string>> = {
  refused: "refused",
  check: "check failed",
  unproved: "proved nothing",
  review: "review failed",
};

function table(heading: string[], rows: string[][]): string[] {
  const line = (cells: string[]): string =>
    `| ${cells.map((cell) => oneLine(cell).replaceAll("|", "\\|")).join(" | ")} |`;
  return rows.length > 0 ? [heading, heading.map(() => "---"), ...rows].map(line) : [];
}

function section(title: string, lines: string[]): string[] {
  return lines.length > 0 ? [`## ${title}\n\n${lines.join("\n")}`] : [];
}

function cut(text: string, most: number): string {
  return text.length > most ? `${text.slice(0, most).replace(/\s+\S*$/, "")} …` : text;
}

export function describeSpend({ calls, inputTokens, outputTokens = 0, costUsd }: SpendTotals): string {
  const tokens = inputTokens === undefined ? [] : `${(inputTokens + outputTokens).toLocaleString("en")} tokens`;
  return [counted(calls, "call"), tokens, costUsd === undefined ? [] : `$${costUsd.toFixed(2)}`].flat().join(", ");
}

/** What keeps a run that has finished from a plain "Finished". */
export function shortfalls({ uncheckedAreas: areas, skippedTests: skipped, isInPlace }: RunView): string[] {
  return [
    ...(areas.length > 0 ? [`${listed(areas)} ${areas.length > 1 ? "are" : "is"} unchecked`] : []),
    ...(skipped.length > 0 ? [`${counted(skipped.length, "test")} did not run for want of a variable`] : []),
    ...(isInPlace ? ["it was checked only in place"] : []),
  ];
}

function isUnchecked({ checks, lints, suite }: RunView): boolean {
  return checks.every((check) => lints.includes(check)) && !suite;
}

/** By what was run here. CI has its say only after a pull request is open. */
export function isPlainlyFinished(view: RunView): boolean {
  return view.outcome === "finished" && !isUnchecked(view) && shortfalls(view).length === 0;
}

export function headline(view: RunView): string {
  const { outcome, reason: cause, exitCode, checks, tasks } = view;
  const { ci } = view.delivery;
  const less = [...shortfalls(view), ...(ci?.outcome === "none ran" ? ["no CI ran"] : (ci?.excused ?? []))];
  const dropped = tasks.filter(({ status }) => status === "dropped").map(({ id }) => id);
  const without = dropped.length > 0 ? `, without ${dropped.length > 1 ? "tasks" : "task"} ${listed(dropped)}` : "";
  if (outcome === "finished" && isUnchecked(view)) {
    const found = checks.length > 0 ? "only a lint" : "no check or suite";
    return `**Finished, but unchecked**: there is ${found}, so nothing has shown that the code works${ci?.outcome === "none ran" ? ", and no CI ran" : ""}.`;
  }
  if (outcome === "finished")
    return `**Finished${less.length > 0 ? `, but ${oneLine(less.join(", and "))}` : ""}**${without}.`;
  const word = exitCode === Exit.paused ? "Stopped for now" : `${outcome[0]?.toUpperCase()}${outcome.slice(1)}`;
  // A reason keeps its lines, since it may quote a command's output.
  const reason = stripVTControlCharacters(cause ?? "")
    .trim()
    .replace(/\.$/, "");
  return `**${word}**${reason && `: ${reason}`}.`;
}

/** For a dry run or a session, which have no report to show them in. */
export function describePassedOver({ passedOver }: RunState): string[] {
  return passedOver.length > 0 ? ["These open boxes are in no task, so nobody does them:", ...bullets(passedOver)] : [];
}

function testCounts({ tests }: CommandResult): string {
  return tests ? ` (${describeCounts(tests)})` : "";
}

/** What the gate found in the tasks that landed. One line says what several tasks have in common. */
function evidence({ tasks, unchecked }: RunView): string[] {
  const idsByLine = new Map<string, string[]>();
  for (const { id, record } of tasks.filter(({ record }) => record.life.landing)) {
    for (const finding of record.evidence?.findings.filter(({ kind }) => kind !== "unchecked-path") ?? []) {
      const line = `${placed(finding)}${weightOf(finding) === "consent" ? " (the reviewer consented)" : ""}`;
      idsByLine.set(line, [...(idsByLine.get(line) ?? []), id]);
    }
  }
  const lines = [
    ...(unchecked.length > 0 ? [`No check reads ${listed(unchecked)}.`] : []),
    ...[...idsByLine].map(([line, ids]) => `${listed(ids)}: ${line}`),
  ];
  return shortList(lines);
}

function shortList(lines: string[]): string[] {
  return bullets(
    lines.length > MAX_FINDINGS
      ? [...lines.slice(0, MAX_FINDINGS), `${lines.length - MAX_FINDINGS} more are in report.html.`]
      : lines,
  );
}

/** What was sent back to a worker, in tasks that then landed. */
export function caughtIn({ tasks }: RunView): { task: TaskView; words: string; setback: Setback }[] {
  return tasks
    .filter(({ record }) => record.life.landing)
    .flatMap((task) =>
      (task.record.spans ?? []).flatMap(({ setback }) => {
        const words = setback && CAUGHT_AS[setback.kind];
        return words ? { task, words, setback } : [];
      }),
    );
}

/** Reviews are left to the section on their findings. */
function caught(view: RunView): string[] {
  const byCode = caughtIn(view).filter(({ setback }) => setback.kind !== "review");
  return shortList(byCode.map(({ task, setback }) => `${task.id}: ${oneLine(setback.reason)}`));
}

export function doneAmong({ tasks }: RunView): [done: number, all: number] {
  const wanted = tasks.filter(({ status }) => status !== "dropped");
  return [wanted.filter(({ isDone }) => isDone).length, wanted.length];
}

export const RUN_HEADING: string[] = ["RUN", "OUTCOME", "DONE", "SPEND", "BRANCH"];

/** A run as a row of a table of several. */
export function runRow(view: RunView): string[] {
  return [view.name, view.outcome, doneAmong(view).join("/"), describeSpend(view.spend), view.branch];
}

/** The lines under the headline, each as "Label: text". */
export function keyFacts(view: RunView): string[] {
  const { tasks, checks, suite, branch } = view;
  const { ci } = view.delivery;
  const [done, all] = doneAmong(view);
  const failure = suite?.exitCode === null ? "timed out" : `failed with exit code ${suite?.exitCode}`;
  const progress = `${done} of ${counted(all, "task")} done`;
  const hasBranch = view.commits.length > 0 || tasks.some(({ commit }) => commit);
  return [
    hasBranch ? `Branch: \`${branch}\`, ${progress}.` : `Nothing was committed: ${progress}.`,
    ...(checks.length > 0 ? [`Check on each task: ${checks.map((check) => `\`${check}\``).join(" and ")}.`] : []),
    `Full suite: ${suite ? `\`${suite.command}\` ${suite.passed ? "passed" : failure}${testCounts(suite)}` : "not run"}.`,
    ...(ci && ci.outcome !== "none ran"
      ? [`CI on ${ci.commit.slice(0, 7)}: ${ci.outcome}${ci.excused.length > 0 ? ", apart from the above" : ""}.`]
      : []),
    `Spend: ${describeSpend(view.spend)}.`,
  ];
}

function summary(view: RunView): string[] {
  return [`- ${headline(view).replace(/\s*\n/g, "\n  ")}`, ...bullets(keyFacts(view))];
}

export function answerCommand(name: string, ids: string[]): string {
  return `domestique runs resume ${name} ${ids.map((id) => `--answer '${id}=YOUR ANSWER'`).join(" ")}`;
}

export function questions({ name, tasks }: RunView): string[] {
  const asking = tasks.filter(({ status }) => status === "has a question");
  if (asking.length === 0) return [];
  const quoted = asking.flatMap(({ id, title, record }) => [
    `**${id}** (${oneLine(title)}) asks:\n`,
    `${(questionOf(record.life) ?? "").trim().replace(/^/gm, "> ")}\n`,
  ]);
  const ids = asking.map(({ id }) => id);
  const how = "To answer, add to the task's text and run again, or run:\n";
  return [...quoted, how, "```sh", answerCommand(name, ids), "```"];
}

function changes(tasks: TaskView[]): string[] {
  const landed = tasks.filter(
    ({ isDone, status, record }) => isDone && status !== "dropped" && record.paths.length > 0,
  );
  const describe = ({ title, record: { summary, paths } }: TaskView): string => {
    const files = listed(paths.map((path) => `\`${path}\``));
    return `**${title}**. ${cut(summary ?? "", MAX_SUMMARY_LENGTH)} (${files})`;
  };
  return landed.length > MAX_TASKS_IN_DETAIL ? [] : bullets(landed.map(describe));
}

/** A Mermaid chart, which GitHub draws. */
function timeline(tasks: TaskView[]): string[] {
  const bars = tasks.slice(0, 2 * MAX_TASKS_IN_DETAIL).flatMap((task, at) => {
    const { startedAt, endedAt } = task.record;
    if (!startedAt || !endedAt) return [];
    const seconds = Math.max(1, Math.round((endedAt - startedAt) / 1000));
    // A colon, "#" or ";" ends a label, and one that starts with a keyword is a directive.
    const label = oneLine(`Task ${task.id} ${task.title}`.replace(/[^\p{L}\p{N} .,_/-]/gu, " ")).slice(0, 50);
    return `  ${label} :${task.isDone ? "done" : "crit"}, t${at}, ${new Date(startedAt).toISOString().slice(0, 19)}, ${seconds}s`;
  });
  const heading = ["gantt", "  dateFormat YYYY-MM-DDTHH:mm:ss", "  axisFormat %H:%M", "  todayMarker off"];
  return bars.length > 0 ? ["```mermaid", ...heading, ...bars, "```"] : [];
}

export const PROOF_WORDS: Record<OldCodeOutcome, string> = {
  fail: "fail on the old code",
  pass: "pass on the old code",
  "not shown": "not shown",
  "not tried": "",
};

/** By role, and then by model. A model's rate counts the tasks that it was the first worker on. */
export function spendRows({ spendByRole, spendByModel }: Pick<RunView, "spendByRole" | "spendByModel">): string[][] {
  const cells = ({ calls, inputTokens, outputTokens = 0, costUsd, seconds = 0 }: SpendTotals): string[] => [
    String(calls),
    inputTokens === undefined ? "" : (inputTokens + outputTokens).toLocaleString("en"),
    costUsd === undefined ? "" : `$${costUsd.toFixed(2)}`,
    describeDuration(seconds),
  ];
  return [
    ...[...spendByRole].map(([role, spend]) => [role, ...cells(spend), ""]),
    ...spendByModel.map(({ model, spend, tasks, passedFirst }) => [
      model,
      ...cells(spend),
      tasks > 0 ? `${passedFirst} of ${tasks}` : "",
    ]),
  ];
}

export const SPEND_HEADING: string[] = ["Role or model", "Calls", "Tokens", "Cost", "Time", "Passed first time"];

/** The tasks that did not stay on the usual model. */
export function modelChanges({ tasks }: RunView): string[] {
  return tasks.flatMap(({ id, record: { models = [] } }) =>
    models.length > 1 || models[0]?.why
      ? `${id} ran on ${models.map(({ model, why }) => `${model}${why ? ` (${why})` : ""}`).join(", then on ")}.`
      : [],
  );
}

function spend(view: RunView): string[] {
  const changes = modelChanges(view);
  return [...table(SPEND_HEADING, spendRows(view)), ...(changes.length > 0 ? ["", ...bullets(changes)] : [])];
}

/** What workers replied to tasks that needed no change, such as a reviewer's question. */
function replies(tasks: TaskView[]): string[] {
  const answered = tasks.filter(
    ({ record: { life, summary } }) => life.landing && life.commits.length === 0 && summary,
  );
  return bullets(answered.map(({ id, title, record }) => `${id}: **${title}** ${record.summary}`));
}

/** Whoever reads a pull request or the page does not care which command did a task. */
export function lastingStatus({ status, commit }: TaskView): string {
  return status === "done already" ? (commit ? "landed" : "done") : status;
}

function taskTable(tasks: TaskView[], isForUser: boolean): string[] {
  const rows = tasks.map((task) => [
    `${task.id}: ${cut(task.title, 72)}`,
    isForUser ? task.status : lastingStatus(task),
    task.commit?.slice(0, 7) ?? "",
    PROOF_WORDS[task.record.evidence?.onOldCode ?? "not tried"],
    task.record.verdicts.map(({ verdict }) => verdict).join(", then "),
    describeDuration(task.record.seconds),
    describeSpend(task.spend),
  ]);
  return table(["Task", "State", "Commit", "New tests", "Verdict", "Time", "Spend"], rows);
}

/** What the user has answered, asked for again or dropped. */
export function decisions({ tasks }: RunView): string[] {
  return tasks.flatMap(({ record }) => describeDecisions(record.life));
}

/** `showRefs` adds the command that shows kept work, which only this clone has. */
function results(view: RunView, showRefs: boolean): string[] {
  const { tasks, criteria, passedOver } = view;
  const unfinished = tasks
    .filter((task) => !task.isDone && task.reason)
    .map(
      ({ id, reason, record: { keptRef } }) =>
        `${id}: ${reason}${keptRef && showRefs ? ` (see \`git show ${keptRef}\`)` : ""}`,
    );
  const findings = tasks.flatMap(({ id, record: { verdicts } }) =>
    verdicts.flatMap(({ findings }, at) => findings.map((it) => `${id}, review ${at + 1}: ${describeFinding(it)}`)),
  );
  const judged = criteria.map((it) => [`${it.id}: ${it.criterion}`, it.passed ? "PASS" : "FAIL", it.evidence]);
  const followUps = tasks.flatMap((task) =>
    (task.record.filed ?? task.record.followUps).map((it) => `${task.id}: ${it}`),
  );
  return [
    ...section("Not landed", bullets(unfinished)),
    ...section("Open boxes that are in no task", bullets(passedOver)),
    ...section("Worth a look", evidence(view)),
    ...section("Caught and sent back", caught(view)),
    ...section("What changed", changes(tasks)),
    ...section("Needed no change", replies(tasks)),
    ...section("Decisions", bullets(decisions(view))),
    ...section("Acceptance", table(["Criterion", "Verdict", "Evidence"], judged)),
    ...section("Tasks", taskTable(tasks, showRefs)),
    ...section("Findings", bullets(findings)),
    ...section("Follow-ups", bullets(followUps)),
    ...section("Spend", spend(view)),
  ];
}

function opening(view: RunView): string[] {
  return [`# ${oneLine(view.title)}`, ...section("Questions", questions(view)), summary(view).join("\n")];
}

/** A plan's opening prose, up to its first heading or code block. */
export function purpose({ goal }: RunView): string[] {
  const [prose = ""] = goal.replace(/^(?:\s*#.*\n)+/, "").split(/^ *(?:#|```|~~~)/m, 1);
  return prose.trim() ? [cut(prose.trim(), 1500)] : [];
}

/** The body of a pull request. It leaves out the warnings and commands, which are about this machine. */
export function pullRequestReport(view: RunView): string {
  const prose = [...opening(view), ...section("Why", purpose(view)), ...results(view, false)].join("\n\n");
  const chart = section("Timeline", timeline(view.tasks));
  const text = postableWithin(printable(prose), MAX_REPORT_LENGTH - chart.join().length);
  return `${[text, ...chart].join("\n\n")}\n`;
}

/** It ends with the commands that are the user's to run. */
export function terminalReport(view: RunView): string {
  const { warnings, nextCommands: next } = view;
  const { pushed, pullRequest } = view.delivery;
  const published = pullRequest
    ? `The pull request is ${pullRequest.url}`
    : `Nothing was merged${pushed ? "" : " or pushed"}.`;
  const parts = [
    ...opening(view),
    ...section("Now", bullets(view.waitedFor)),
    ...results(view, true),
    ...section("Warnings", bullets(warnings)),
    ...section("Next", next.length > 0 ? [published, "", "```sh", ...next, "```"] : []),
  ];
  return printable(parts.join("\n\n"));
}
