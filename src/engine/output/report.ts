import { describeFinding } from "../../agents/verdict.ts";
import { isDone, type Manifest } from "../records.ts";
import { describeSpend, oneLine } from "./display.ts";

function table(heading: string[], rows: string[][]): string[] {
  const line = (cells: string[]): string =>
    `| ${cells.map((cell) => oneLine(cell).replaceAll("|", "\\|")).join(" | ")} |`;
  return rows.length > 0 ? [heading, heading.map(() => "---"), ...rows].map(line) : [];
}

function section(title: string, lines: string[]): string[] {
  return lines.length > 0 ? [`## ${title}\n\n${lines.join("\n")}`] : [];
}

export function bullets(items: string[]): string[] {
  return items.map((item) => `- ${oneLine(item)}`);
}

/** Markdown for a pull request. It ends with the commands that are the user's to run. */
export function report(manifest: Manifest): string {
  const { arc_id, outcome, stop_reason, slices, criteria, integration, next_commands } = manifest;
  const { oracle } = integration;
  const done = `${slices.filter(isDone).length} of ${slices.length} tasks done`;
  const ending = oracle?.exit_code === null ? "timed out" : `failed with exit code ${oracle?.exit_code}`;
  const summary = [
    `**${outcome[0]?.toUpperCase()}${outcome.slice(1)}**${stop_reason ? `: ${stop_reason.replace(/\.$/, "")}` : ""}.`,
    `Branch: \`${integration.branch}\`, ${done}.`,
    `Full suite: ${oracle ? `\`${oracle.command}\` ${oracle.passed ? "passed" : ending}` : "not run"}.`,
    `Spend: ${describeSpend(manifest)}.`,
  ];
  const tasks = slices.map((task) => [
    task.title,
    task.state,
    task.commit_sha?.slice(0, 7) ?? "",
    task.verdicts.map(({ verdict }) => verdict).join(", then "),
    describeSpend(task),
  ]);
  const unfinished = slices
    .filter((task) => !isDone(task) && task.reason)
    .map(({ slice_id, reason, branch }) => `${slice_id}: ${reason}${branch ? ` (see \`git show ${branch}\`)` : ""}`);
  const findings = slices.flatMap(({ slice_id, verdicts }) =>
    verdicts.flatMap(({ findings }, at) =>
      findings.map((it) => `${slice_id}, review ${at + 1}: ${describeFinding(it)}`),
    ),
  );
  const judged = criteria.map((it) => [`${it.id}: ${it.criterion}`, it.passed ? "PASS" : "FAIL", it.evidence]);
  const parts = [
    `# ${arc_id}`,
    bullets(summary).join("\n"),
    ...section("Tasks", table(["Task", "State", "Commit", "Verdict", "Spend"], tasks)),
    ...section("Not landed", bullets(unfinished)),
    ...section("Criteria", table(["Criterion", "Verdict", "Evidence"], judged)),
    ...section("Findings", bullets(findings)),
    ...section("Commits", bullets(integration.commits.map(({ sha, subject }) => `${sha.slice(0, 7)} ${subject}`))),
    ...section(
      "Follow-ups",
      bullets(slices.flatMap((task) => (task.filed_beads ?? task.follow_ups).map((it) => `${task.slice_id}: ${it}`))),
    ),
    ...section("Warnings", bullets(manifest.warnings)),
    ...section(
      "Next",
      next_commands.length > 0 ? ["Nothing was merged or pushed.", "", "```sh", ...next_commands, "```"] : [],
    ),
  ];
  return `${parts.join("\n\n")}\n`;
}
