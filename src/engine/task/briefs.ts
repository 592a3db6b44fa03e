// What a worker and a reviewer are told of a task. A brief holds facts. The method and the reply's format are the role's.
import type { FileDiff } from "../../agents/review/diff.ts";
import { diffFiles, fitted, WITHHELD, withholdRule } from "../../agents/review/diff.ts";
import type { Repository } from "../../git/repository.ts";
import { fillText } from "../../packs/texts.ts";
import { listed } from "../../platform/output.ts";
import { isKind } from "../../project/path-kinds.ts";
import type { ProjectCommands } from "../../project/stacks/commands.ts";
import type { Found, Weight } from "../gate/evidence.ts";
import { findingsThat, placed } from "../gate/evidence.ts";
import { scopeMatcher } from "../gate/scope.ts";
import type { Work } from "../git/work.ts";
import { rebaseWork } from "../git/work.ts";
import { oneLine } from "../text.ts";
import type { CommandResult } from "../workspace/command.ts";
import { instructionsFor } from "./instructions.ts";
import type { Life } from "./life.ts";
import type { Plan, Task } from "./task.ts";

const MAX_OTHER_TASKS = 40;
const MAX_DIFF_CHARACTERS = 200_000;
/** A longer patch could hardly fit. */
const MAX_FILE_LINES = 10_000;
const MAX_LISTED_FILES = 1000;

/** The plan around a task. */
export interface PlanContext extends Pick<Plan, "title" | "goal" | "acceptance"> {
  /** A line for each task that has landed. */
  done: string[];
  /** The titles of the other open tasks. */
  toCome: string[];
  /** What the user has said of the other tasks. */
  decisions: string[];
}

export interface BriefRequest {
  repo: Repository;
  task: Task;
  life: Life;
  context?: PlanContext;
  /** The agent works in the user's own checkout. `otherPaths` are changed there, and are not the task's. */
  session?: { otherPaths: string[] };
  /** Adds the instruction files at the top, for an agent that does not load them itself. */
  withTopInstructions?: boolean;
}

/** A line for each thing that the user has said of a task, for briefs and the report. */
export function describeDecisions({ label, answers, notes, phase }: Life): string[] {
  const said = [
    ...answers.map(({ question, answer }) => `asked "${oneLine(question)}", the user answered: ${answer}`),
    ...notes.map((note) => `the user had it redone, with the note: ${note}`),
    ...(phase === "dropped" ? ["the user dropped it, so its work is not wanted"] : []),
  ];
  return said.map((text) => `Task ${label.id} (${label.title}): ${text}`);
}

function codeList(items: string[]): string {
  return items.map((item) => `\`${item}\``).join(", ");
}

/** An item may have several lines. */
function markdownList(items: string[]): string {
  return items.map((item) => `- ${item.trim().replaceAll("\n", "\n  ")}`).join("\n");
}

async function commonValues(
  { repo, task, life, context, session, withTopInstructions: withTop }: BriefRequest,
  paths: string[],
  mayReach?: (path: string) => boolean,
): Promise<Record<string, string>> {
  const { texts, others } = await instructionsFor(repo, paths, { withTop, mayReach });
  const plan = context && {
    title: context.title,
    goal: context.goal.trim(),
    acceptance: markdownList(context.acceptance),
    done: markdownList(context.done.slice(-MAX_OTHER_TASKS)),
    tocome: markdownList(context.toCome.slice(0, MAX_OTHER_TASKS)),
    decisions: markdownList(context.decisions),
  };
  const decisions = [
    ...life.answers.map(({ question, answer }) => `A worker asked: ${question}\n\nThe user decided: ${answer}`),
    ...life.notes.map((note) => `The user has since added this note, which comes before the text above: ${note}`),
  ];
  return {
    id: task.id,
    spec: [task.spec, ...decisions].join("\n\n"),
    plan: plan && Object.values(plan).some(Boolean) ? await fillText("brief-plan", plan) : "",
    untrusted: task.isUntrusted ? "yes" : "",
    instructions: texts,
    moreinstructions: codeList(others),
    session: session ? "yes" : "",
    otherpaths: listed((session?.otherPaths ?? []).map((path) => `\`${path}\``)),
  };
}

/** What a worker is told of the attempts before it. */
async function feedbackOf({ life, session }: BriefRequest): Promise<string> {
  const { setback, work, landing, interruptions, mayBeEmpty, notes, redo } = life;
  const hasFiles = session !== undefined || Boolean(work?.paths.length);
  const told = setback?.detail ?? setback?.reason ?? "";
  const onSetback = (): Promise<string> | string => {
    if (!setback || setback.kind === "reverted" || (setback.kind === "empty" && session)) return "";
    if (setback.kind === "question") return fillText("engine-asked", { question: told });
    if (setback.kind === "clash" && hasFiles) return told;
    if (landing && !work) return fillText("engine-landed", { reason: told });
    const takenback = setback.kind === "refused" ? "yes" : "";
    return fillText("brief-retry", { reason: told, kept: hasFiles ? "yes" : "", takenback });
  };
  const parts = [
    mayBeEmpty ? fillText("brief-edited") : "",
    notes.length > 0 && (redo || hasFiles) ? fillText("brief-redo") : "",
    onSetback(),
    interruptions > 0 && hasFiles ? fillText("engine-continue") : "",
  ];
  return (await Promise.all(parts)).filter(Boolean).join("\n\n");
}

export async function workBrief(
  request: BriefRequest,
  commands: ProjectCommands,
  red: CommandResult[],
): Promise<string> {
  const { task } = request;
  const checks = [...commands.checks, ...commands.lints].map(({ command }) => command);
  const facts: [string, string[]][] = [
    ["You may change only", task.scope.filter(() => !task.scope.includes("**"))],
    ["You must not change", task.forbidden],
    ["Your result must pass", [...new Set([...checks, ...(task.verify ?? [])])]],
    [
      "This failed before any work. Mend it only if that is your task, and break nothing more",
      red.flatMap(({ command, tests }) => (tests?.failed ? tests.firstFailed : command)),
    ],
  ];
  const lines = facts.filter(([, items]) => items.length > 0).map(([what, items]) => `${what}: ${codeList(items)}`);
  if (task.kind === "comment")
    lines.push(
      "If it only asks a question, change nothing. Reply DONE, and then the answer, which its author will read.",
    );
  else if (task.allowEmpty) lines.push("If the task needs no change, make none.");
  const mentioned = task.spec.match(/[\w@.-]+(?:\/[\w@.-]+)+/g) ?? [];
  return fillText("brief-work", {
    ...(await commonValues(request, [...task.scope, ...mentioned], scopeMatcher(task))),
    bounds: markdownList(lines),
    refactor: task.isRefactor ? "yes" : "",
    feedback: await feedbackOf(request),
  });
}

function describeFile({ path, status, size, withheld, patch }: FileDiff): string {
  const whyNot = withheld
    ? `; withheld, as it ${withheld === WITHHELD.denied ? "is denied to you" : withheld}`
    : "; not in the diff below, read it with git";
  return `- ${path} (${status}, ${size}${patch === undefined ? whyNot : ""})`;
}

export interface ReviewSubject {
  /** Where the user is, whose rules say what a reviewer may not read. */
  folder: string;
  work: Work;
  evidence: Found;
  warn(text: string): void;
}

/** A second review is shown the findings of the first, and the fix alone. */
export async function reviewBrief(
  request: BriefRequest,
  { folder, work, evidence, warn }: ReviewSubject,
): Promise<string> {
  const { repo, task, life } = request;
  const withhold = await withholdRule(folder, repo.top);
  const diffFrom = async (from: string): Promise<FileDiff[]> =>
    fitted(
      await diffFiles({ top: repo.top, from, to: work.commit, withhold, maxFileLines: MAX_FILE_LINES }),
      MAX_DIFF_CHARACTERS,
    );
  const earlier = life.rejected && (await rebaseWork(repo, life.rejected.work, work.base));
  const [whole, fix] = await Promise.all([
    diffFrom(work.base),
    earlier && !earlier.conflicts ? diffFrom(earlier.commit) : undefined,
  ]);
  const shown = fix ?? whole;
  const omitted = shown.filter(
    ({ path, patch, withheld }) => patch === undefined && !withheld && !isKind("generated", path),
  );
  if (omitted.length > 0) {
    const paths = listed(omitted.map(({ path }) => path));
    warn(`${task.id}: the change is too large to show in full, so the reviewer is told to read these itself: ${paths}`);
  }
  const more = whole.length > MAX_LISTED_FILES ? [`- and ${whole.length - MAX_LISTED_FILES} more`] : [];
  const told = (weight: Weight): string =>
    markdownList(
      findingsThat(weight, evidence.findings).map((it) =>
        it.kind === "changed-expectation" ? `${placed(it)}\n${it.detail ?? ""}` : placed(it),
      ),
    );
  return fillText("brief-review", {
    ...(await commonValues(request, work.paths)),
    from: work.base,
    to: work.commit,
    checks: markdownList(evidence.notes ?? []),
    concerns: told("consent"),
    signs: told("informs"),
    files: [...whole.slice(0, MAX_LISTED_FILES).map(describeFile), ...more].join("\n"),
    diff: shown.map(({ patch = "" }) => patch).join(""),
    findings: (fix && life.rejected?.findings) ?? "",
  });
}
