import { closeSync, openSync, readSync } from "node:fs";
import { builtInPacks } from "../../packs/catalog.ts";
import { gitIn } from "../git/repo.ts";
import { independent, type Task } from "../job/schedule.ts";
import type { Run } from "../run.ts";

const MAX_DIFF_BYTES = 200_000;

/** One of the engine's texts. It is filled in one pass, so braces in a value stay text. */
export async function brief(name: string, values: Record<string, string>): Promise<string> {
  const text = (await builtInPacks()).map(({ texts }) => texts[`engine-${name}`]).find(Boolean) ?? "";
  return text.replace(/\{\{(\w+)\}\}(\n\n)?/g, (_, key: string, gap = "") =>
    values[key] ? values[key].trimEnd() + gap : "",
  );
}

function codeList(items: string[]): string {
  return items.map((item) => `\`${item}\``).join(", ");
}

export function workBrief(run: Run, task: Task, others: Task[], feedback = ""): Promise<string> {
  // Worth naming only where a wide scope might seem to reach them.
  const taken = others
    .filter((other) => independent(task, other))
    .flatMap((other) => other.files_in_scope.filter((path) => task.inScope(path)));
  const bounds: [string, string[]][] = [
    ["You may change only", task.files_in_scope],
    ["You must not change", [...new Set([...task.forbidden_paths, ...taken])]],
    ["Your result must pass", run.parts.checks],
  ];
  const lines = bounds.filter(([, items]) => items.length > 0).map(([what, items]) => `- ${what}: ${codeList(items)}`);
  if (task.allow_noop) lines.push("- If the task needs no change, make none.");
  return brief("work", { id: task.slice_id, spec: task.spec, bounds: lines.join("\n"), feedback });
}

/** With `earlier`, it is a second review: of the findings of the first, and of the fix. */
export async function reviewBrief(
  run: Run,
  task: Task,
  range: { start: string; result: string },
  earlier?: { result: string; findings: string },
): Promise<string> {
  const { repo, store, checks } = run.parts;
  const file = store.file(`tasks/${task.slice_id}/review.diff`);
  await gitIn(repo, ["diff-tree", "-r", "-p", "-M", `--output=${file}`, earlier?.result ?? range.start, range.result]);
  const bytes = Buffer.alloc(MAX_DIFF_BYTES);
  const descriptor = openSync(file, "r");
  const length = readSync(descriptor, bytes);
  closeSync(descriptor);
  const cut = length === MAX_DIFF_BYTES ? "\n[Cut short here. Read the rest with git.]" : "";
  const diff = length > 0 ? bytes.toString("utf8", 0, length) + cut : "[No change.]";
  return brief("review", {
    id: task.slice_id,
    spec: task.spec,
    checks:
      checks.length > 0
        ? `It has passed ${codeList(checks)}, which proves nothing if the change weakens what that runs.`
        : "No check has run on it.",
    change: await brief(earlier ? "second-review" : "first-review", { diff, findings: earlier?.findings ?? "" }),
  });
}

export const MAX_FOLLOW_UPS = 10;
/** A model may fill in a line that it was meant to leave out. */
const NOTHING = /^(?:none|n\/a)\W*$/i;

/** The two kinds of line that a worker's reply may address to the engine. A line echoed from the brief is neither. */
export function readReply(text: string, prompt: string): { question?: string; followUps: string[] } {
  const echoes = new Set(prompt.split("\n"));
  const own = text.split("\n").filter((line) => line.length < 2000 && !echoes.has(line));
  const after = (mark: RegExp): string[] =>
    own
      .filter((line) => mark.test(line))
      .map((line) =>
        line
          .replace(mark, "")
          .replace(/^[\s*:`"',-]+/, "")
          .trim(),
      )
      .filter((rest) => !NOTHING.test(rest));
  const questions = after(/^\W*(?:(?:status\W+)?needs[ _-]decision\b|status\W+blocked\b)/i);
  const followUps = after(/^\W*follow[ _-]up\**:/i).filter((title) => /[\p{L}\p{N}]/u.test(title));
  return {
    question: questions.length > 0 ? questions.filter(Boolean).join(" ") || "see its log" : undefined,
    followUps: followUps.slice(0, MAX_FOLLOW_UPS),
  };
}
