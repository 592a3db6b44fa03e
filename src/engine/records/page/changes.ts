// Which diffs a task has to show, and which of their lines its findings are about.
import { parsePatch } from "diff";
import { fitted } from "../../../agents/review/diff.ts";
import type { Repository } from "../../../git/repository.ts";
import type { Finding } from "../../gate/evidence.ts";
import type { TaskView } from "../view.ts";
import type { CommitFile } from "./patches.ts";
import { readPatches } from "./patches.ts";

/** Characters of diff on the whole page. Past that, generated files and the longest go first. */
const MAX_PAGE_DIFF = 4_000_000;
const MAX_FILES = 300;

export interface ShownFile extends CommitFile {
  /** With their lines numbered as in this diff. */
  findings: Finding[];
}

export interface ShownChange {
  kind: "commit" | "uncommitted" | "kept";
  revision: string;
  /** Absent if git no longer has it. */
  files?: ShownFile[];
  /** How many more files it changes than are listed. */
  unlisted: number;
}

/** A task's commits, oldest first, and then any work of its that is on no branch. */
function sourcesOf({ record, isDone }: TaskView): Pick<ShownChange, "kind" | "revision">[] {
  const { life, keptRef, checkedCommit } = record;
  const commits = life.commits.map(({ sha }) => ({ kind: "commit" as const, revision: sha }));
  if (life.landing && commits.length === 0 && checkedCommit) return [{ kind: "uncommitted", revision: checkedCommit }];
  const work = life.work?.paths.length ? life.work.commit : undefined;
  // The ref of a parked task holds all that its last attempt made, also what was refused.
  const kept = life.phase === "parked" ? (keptRef ?? work) : (work ?? keptRef);
  return kept && !isDone ? [...commits, { kind: "kept", revision: kept }] : commits;
}

function addedLines({ patch = "" }: CommitFile): { number: number; text: string }[] {
  return parsePatch(patch)
    .flatMap(({ hunks }) => hunks)
    .flatMap(({ newStart, lines }) =>
      lines.filter((line) => /^[+ ]/.test(line)).map((text, at) => ({ number: newStart + at, text })),
    )
    .filter(({ text }) => text.startsWith("+"));
}

/**
 * Findings count lines in the file that was `checked`. If a rebase has moved those lines since, the findings move with
 * them. If the change is no longer the same, they are about no line of it.
 */
function moved(findings: Finding[], checked: CommitFile | undefined, shown: CommitFile): Finding[] {
  if (findings.length === 0 || checked?.patch === shown.patch) return findings;
  const [then, now] = [checked ? addedLines(checked) : [], addedLines(shown)];
  const isSameChange = then.length === now.length && then.every(({ text }, at) => text === now[at]?.text);
  if (!isSameChange) return [];
  const move = (line: number): number => {
    const nearest = Math.max(
      0,
      then.findLastIndex(({ number }) => number <= line),
    );
    return line + (now[nearest]?.number ?? 0) - (then[nearest]?.number ?? 0);
  };
  return findings.map((it) => ({ ...it, line: it.line && move(it.line), lines: it.lines?.map(move) }));
}

function findingsOnLines({ record }: TaskView): Finding[] {
  return record.evidence?.findings.filter(({ file, line }) => file && line) ?? [];
}

/** By each task's key. */
export async function changesOfTasks(repo: Repository, tasks: TaskView[]): Promise<Map<string, ShownChange[]>> {
  const revisions = tasks.flatMap((task) => [
    ...sourcesOf(task).map(({ revision }) => revision),
    ...(task.record.checkedCommit && findingsOnLines(task).length > 0 ? [task.record.checkedCommit] : []),
  ]);
  const patches = await readPatches(repo, revisions);
  const listed = (revision: string): CommitFile[] | undefined => patches.get(revision)?.slice(0, MAX_FILES);
  const all = tasks.flatMap(sourcesOf).flatMap(({ revision }) => listed(revision) ?? []);
  const fitting = new Set(fitted(all, MAX_PAGE_DIFF));

  const changesOf = (task: TaskView): ShownChange[] =>
    sourcesOf(task).map((source, at, { length }) => {
      const findings = at === length - 1 ? findingsOnLines(task) : [];
      const checked = patches.get(task.record.checkedCommit ?? "");
      const files = listed(source.revision)?.map((file) => {
        const own = findings.filter((it) => it.file === file.path);
        const asChecked = checked && own.length > 0 ? checked.find(({ path }) => path === file.path) : file;
        return { ...file, patch: fitting.has(file) ? file.patch : undefined, findings: moved(own, asChecked, file) };
      });
      return { ...source, files, unlisted: (patches.get(source.revision)?.length ?? 0) - (files?.length ?? 0) };
    });
  return new Map(tasks.map((task) => [task.key, changesOf(task)]));
}
