// What a worker and a reviewer are told of a task. A brief holds facts. The method and the reply's format are the role's.
import type { Repository } from "../../git/repository.ts";
import { fillText } from "../../packs/texts.ts";
import { listed } from "../../platform/output.ts";
import type { ProjectCommands } from "../../project/stacks/commands.ts";
import { type CommandResult, describeFailure } from "./command.ts";
import { instructionsFor } from "./instructions.ts";
import { scopeMatcher } from "./paths.ts";
import { reviewDiff } from "./review-diff.ts";
import type { AttemptFailure, GateTask, PlanContext, TreeRange } from "./task.ts";

const MAX_DONE_LINES = 40;

interface BriefRequest {
  repo: Repository;
  task: GateTask;
  context?: PlanContext;
  /** The agent works in the user's own checkout. `otherPaths` are changed there, and are not the task's. */
  session?: { otherPaths: string[] };
  /** Adds the instruction files at the top, for an agent that does not load them itself. */
  withTopInstructions?: boolean;
}

export interface WorkBriefRequest extends BriefRequest {
  commands: ProjectCommands;
  /** Checks that fail before the task. */
  tolerated?: string[];
  /** From `feedbackOn`. */
  feedback?: string;
}

export interface ReviewBriefRequest extends BriefRequest, TreeRange {
  checks: Pick<CommandResult, "command" | "passed" | "exit_code">[];
  concerns: string[];
  /** For a second review: what the first one saw, and what it found. */
  earlier?: { tree: string; findings: string };
  warn?(text: string): void;
}

function codeList(items: string[]): string {
  return items.map((item) => `\`${item}\``).join(", ");
}

/** An item may have several lines. */
function markdownList(items: string[] = []): string {
  return items.map((item) => `- ${item.trim().replaceAll("\n", "\n  ")}`).join("\n");
}

async function commonValues(
  request: BriefRequest,
  paths: string[],
  mayReach?: (path: string) => boolean,
): Promise<Record<string, string>> {
  const { repo, task, context = {}, session, withTopInstructions: withTop } = request;
  const { texts, others } = await instructionsFor(repo, paths, { withTop, mayReach });
  const plan = {
    title: context.title ?? "",
    goal: context.goal?.trim() ?? "",
    acceptance: markdownList(context.acceptance),
    notes: markdownList(context.notes),
    done: markdownList(context.done?.slice(-MAX_DONE_LINES)),
  };
  return {
    id: task.id,
    spec: task.spec,
    plan: Object.values(plan).some(Boolean) ? await fillText("brief-plan", plan) : "",
    instructions: texts,
    moreinstructions: codeList(others),
    session: session ? "yes" : "",
    otherpaths: listed((session?.otherPaths ?? []).map((path) => `\`${path}\``)),
  };
}

export async function workBrief(request: WorkBriefRequest): Promise<string> {
  const { task, commands, tolerated = [], feedback = "" } = request;
  const checks = [...commands.checks, ...commands.lints].map(({ command }) => command);
  const facts: [string, string[]][] = [
    ["You may change only", task.scope.filter(() => !task.scope.includes("**"))],
    ["You must not change", task.forbidden],
    ["Your result must pass", checks.filter((command) => !tolerated.includes(command))],
    ["This fails already, so mend it only if that is your task", tolerated],
  ];
  const lines = facts.filter(([, items]) => items.length > 0).map(([what, items]) => `${what}: ${codeList(items)}`);
  if (task.allowEmpty) lines.push("If the task needs no change, make none.");
  const mentioned = task.spec.match(/[\w@.-]+(?:\/[\w@.-]+)+/g) ?? [];
  const inScope = scopeMatcher(task);
  return fillText("brief-work", {
    ...(await commonValues(request, [...task.scope, ...mentioned], inScope)),
    bounds: markdownList(lines),
    feedback,
  });
}

export async function reviewBrief(request: ReviewBriefRequest): Promise<string> {
  const { repo, task, from, to, checks, concerns, earlier, warn } = request;
  const [whole, fix] = await Promise.all([
    reviewDiff(repo, { from, to }),
    earlier && reviewDiff(repo, { from: earlier.tree, to }),
  ]);
  const shown = fix ?? whole;
  if (shown.omitted.length > 0)
    warn?.(
      `${task.id}: the change is too large to show in full, so the reviewer is told to read these itself: ${listed(shown.omitted)}`,
    );
  const outcomes = checks.map((check) =>
    check.passed ? `\`${check.command}\` passed.` : `${describeFailure(check)}. It failed before this change too.`,
  );
  return fillText("brief-review", {
    ...(await commonValues(request, whole.paths)),
    from,
    to,
    checks: markdownList(outcomes),
    concerns: markdownList(concerns.map((concern) => `${concern.charAt(0).toUpperCase()}${concern.slice(1)}.`)),
    files: whole.files,
    diff: shown.patch,
    findings: earlier?.findings ?? "",
  });
}

/** What the next attempt is told of this one. */
export function feedbackOn({ reason, detail, keepWork, kept }: Omit<AttemptFailure, "kind">): Promise<string> {
  return fillText("brief-retry", {
    reason: detail ?? reason,
    kept: keepWork ? "yes" : "",
    takenback: kept ? "yes" : "",
  });
}
