// The report, in Markdown: once for a pull request, and once for the person at the terminal.
import { stripVTControlCharacters } from "node:util";
import { describeFinding } from "../../agents/verdict.ts";
import { Exit } from "../../platform/errors.ts";
import { counted, listed, printable } from "../../platform/output.ts";
import { isDone, type RunManifest, type TaskRecord } from "../records/manifest.ts";
import { bullets, describeDuration, describeSpend, describeState, oneLine } from "./text.ts";

/** GitHub takes 65,536 characters in a pull request. */
const MAX_REPORT_LENGTH = 65_000;
const MAX_TASKS_IN_DETAIL = 60;
const MAX_SUMMARY_LENGTH = 400;

/** Outside code spans, `<T>` would vanish as HTML and `@name` would notify someone. */
function asText(text: string): string {
  return text.replace(/`[^`\n]*`|<|(?<!\w)@(?=\w)/g, (found) => ({ "<": "&lt;", "@": "@<!-- -->" })[found] ?? found);
}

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

export function headline({ outcome, stop_reason, exit_code, checks, lints, integration }: RunManifest): string {
  if (outcome === "finished" && checks.every((check) => lints?.includes(check)) && !integration.oracle) {
    const found = checks.length > 0 ? "only a lint" : "no check or suite";
    return `**Finished, but unchecked**: there is ${found}, so nothing has shown that the code works.`;
  }
  const word = exit_code === Exit.paused ? "Stopped for now" : `${outcome[0]?.toUpperCase()}${outcome.slice(1)}`;
  // A reason keeps its lines, since it may quote a command's output.
  const reason = stripVTControlCharacters(stop_reason ?? "")
    .trim()
    .replace(/\.$/, "");
  return `**${word}**${reason && `: ${reason}`}.`;
}

function summary(manifest: RunManifest): string[] {
  const { slices, checks, integration } = manifest;
  const { oracle: suite, branch } = integration;
  const failure = suite?.exit_code === null ? "timed out" : `failed with exit code ${suite?.exit_code}`;
  const facts = bullets([
    `Branch: \`${branch}\`, ${slices.filter(isDone).length} of ${counted(slices.length, "task")} done.`,
    ...(checks.length > 0 ? [`Check on each task: ${checks.map((check) => `\`${check}\``).join(" and ")}.`] : []),
    `Full suite: ${suite ? `\`${suite.command}\` ${suite.passed ? "passed" : failure}` : "not run"}.`,
    `Spend: ${describeSpend(manifest)}.`,
  ]);
  return [`- ${headline(manifest).replace(/\s*\n/g, "\n  ")}`, ...facts];
}

function questions({ arc_id, slices }: RunManifest): string[] {
  const asking = slices.filter(({ state }) => state === "needs_decision");
  if (asking.length === 0) return [];
  const quoted = asking.flatMap(({ slice_id, title, question, reason }) => [
    `**${slice_id}** (${oneLine(title)}) asks:\n`,
    `${(question ?? reason ?? "").trim().replace(/^/gm, "> ")}\n`,
  ]);
  const answers = asking.map(({ slice_id }) => `--answer '${slice_id}=YOUR ANSWER'`).join(" ");
  const how = "To answer, add to the task's text and run again, or run:\n";
  return [...quoted, how, "```sh", `domestique runs resume ${arc_id} ${answers}`, "```"];
}

function changes(tasks: TaskRecord[]): string[] {
  const landed = tasks.filter((task) => isDone(task) && task.changed_paths.length > 0);
  const describe = ({ title, summary, changed_paths }: TaskRecord): string => {
    const files = listed(changed_paths.map((path) => `\`${path}\``));
    return `**${title}**. ${cut(summary ?? "", MAX_SUMMARY_LENGTH)} (${files})`;
  };
  return landed.length > MAX_TASKS_IN_DETAIL ? [] : bullets(landed.map(describe));
}

/** A Mermaid chart, which GitHub draws. */
function timeline(tasks: TaskRecord[]): string[] {
  const bars = tasks.slice(0, 2 * MAX_TASKS_IN_DETAIL).flatMap((task, at) => {
    if (!task.started_at || !task.ended_at) return [];
    const start = Date.parse(task.started_at);
    const seconds = Math.max(1, Math.round((Date.parse(task.ended_at) - start) / 1000));
    // A colon, "#" or ";" ends a label, and one that starts with a keyword is a directive.
    const label = oneLine(`Task ${task.slice_id} ${task.title}`.replace(/[^\p{L}\p{N} .,_/-]/gu, " ")).slice(0, 50);
    return `  ${label} :${isDone(task) ? "done" : "crit"}, t${at}, ${task.started_at.slice(0, 19)}, ${seconds}s`;
  });
  const heading = ["gantt", "  dateFormat YYYY-MM-DDTHH:mm:ss", "  axisFormat %H:%M", "  todayMarker off"];
  return bars.length > 0 ? ["```mermaid", ...heading, ...bars, "```"] : [];
}

function taskTable(tasks: TaskRecord[]): string[] {
  const rows = tasks.map((task) => [
    `${task.slice_id}: ${cut(task.title, 72)}`,
    describeState(task.state),
    task.commit_sha?.slice(0, 7) ?? "",
    task.verdicts.map(({ verdict }) => verdict).join(", then "),
    describeDuration(task.seconds),
    describeSpend(task),
  ]);
  return table(["Task", "State", "Commit", "Verdict", "Time", "Spend"], rows);
}

/** `showRefs` adds the command that shows kept work, which only this clone has. */
function results({ slices, criteria }: RunManifest, showRefs: boolean): string[] {
  const unfinished = slices
    .filter((task) => !isDone(task) && task.reason)
    .map(({ slice_id, reason, branch }) => {
      return `${slice_id}: ${reason}${branch && showRefs ? ` (see \`git show ${branch}\`)` : ""}`;
    });
  const findings = slices.flatMap(({ slice_id, verdicts }) =>
    verdicts.flatMap(({ findings }, at) =>
      findings.map((it) => `${slice_id}, review ${at + 1}: ${describeFinding(it)}`),
    ),
  );
  const judged = criteria.map((it) => [`${it.id}: ${it.criterion}`, it.passed ? "PASS" : "FAIL", it.evidence]);
  const followUps = slices.flatMap((task) => (task.filed ?? task.follow_ups).map((it) => `${task.slice_id}: ${it}`));
  return [
    ...section("Not landed", bullets(unfinished)),
    ...section("What changed", changes(slices)),
    ...section("Acceptance", table(["Criterion", "Verdict", "Evidence"], judged)),
    ...section("Tasks", taskTable(slices)),
    ...section("Findings", bullets(findings)),
    ...section("Follow-ups", bullets(followUps)),
  ];
}

function opening(manifest: RunManifest): string[] {
  return [`# ${oneLine(manifest.title)}`, ...section("Questions", questions(manifest)), summary(manifest).join("\n")];
}

/** A plan's opening prose, up to its first heading or code block. */
function purpose({ goal }: RunManifest): string[] {
  const [prose = ""] = goal.replace(/^(?:\s*#.*\n)+/, "").split(/^ *(?:#|```|~~~)/m, 1);
  return prose.trim() ? [cut(prose.trim(), 1500)] : [];
}

/** The body of a pull request. It leaves out the warnings and commands, which are about this machine. */
export function pullRequestReport(manifest: RunManifest): string {
  const prose = [...opening(manifest), ...section("Why", purpose(manifest)), ...results(manifest, false)].join("\n\n");
  const chart = section("Timeline", timeline(manifest.slices));
  const text = cut(asText(printable(prose)), MAX_REPORT_LENGTH - chart.join().length);
  return `${[text, ...chart].join("\n\n")}\n`;
}

/** It ends with the commands that are the user's to run. */
export function terminalReport(manifest: RunManifest): string {
  const { warnings, next_commands: next } = manifest;
  const parts = [
    ...opening(manifest),
    ...results(manifest, true),
    ...section("Warnings", bullets(warnings)),
    ...section("Next", next.length > 0 ? ["Nothing was merged or pushed.", "", "```sh", ...next, "```"] : []),
  ];
  return printable(parts.join("\n\n"));
}
