// A change as a reviewer is shown it: every file is listed, and no large file can push a small one out.
import type { Repository } from "../../git/repository.ts";
import { gitAsync } from "../../git/run.ts";
import { isLockFile } from "../../project/stacks/manifests.ts";
import type { TreeRange } from "./task.ts";

const MAX_DIFF_CHARACTERS = 200_000;
/** A longer patch could hardly fit, so it is not even read. */
const MAX_FILE_LINES = 10_000;
const MAX_LISTED_FILES = 1000;
const GENERATED = /\.min\.(?:js|css)$|\.(?:map|snap)$|(?:^|\/)(?:dist|vendor)\//;

export interface ReviewDiff {
  paths: string[];
  /** A Markdown list. */
  files: string;
  patch: string;
  /** Source files whose patch did not fit. */
  omitted: string[];
}

interface ChangedFile {
  path: string;
  status: string;
  lines: number;
  size: string;
  patch?: string;
}

const STATUS_WORDS: Record<string, string> = { A: "added", D: "deleted", M: "modified", T: "changed in type" };

function isSource({ path }: ChangedFile): boolean {
  return !isLockFile(path) && !GENERATED.test(path);
}

export async function reviewDiff({ top }: Repository, { from, to }: TreeRange): Promise<ReviewDiff> {
  const diff = (flags: string[], pathspecs: string[] = []): Promise<string> =>
    gitAsync(top, ["diff-tree", "-r", "-M", ...flags, from, to, "--", ...pathspecs]);
  const [names, counts] = await Promise.all([diff(["-z", "--name-status"]), diff(["-z", "--numstat"])]);
  const sizes = [...counts.matchAll(/([\d-]+)\t([\d-]+)\t(?:\0[^\0]+\0)?[^\0]+\0/g)];
  const files = [...names.matchAll(/(?:R\d+\0([^\0]+)|(\w))\0([^\0]+)\0/g)].map(
    ([, oldPath, letter = "", path = ""], at): ChangedFile => {
      const [, added = "-", removed = "-"] = sizes[at] ?? [];
      const status = oldPath ? `renamed from ${oldPath}` : (STATUS_WORDS[letter] ?? "changed");
      return {
        path,
        status,
        lines: Number(added) + Number(removed) || 0,
        size: added === "-" ? "binary" : `+${added} -${removed}`,
      };
    },
  );

  const tooLong = files.filter(({ lines }) => lines > MAX_FILE_LINES).map(({ path }) => `:(exclude,literal)${path}`);
  const patches = (await diff(["-p"], tooLong)).split(/^(?=diff --git )/m);
  let next = 0;
  for (const file of files.filter(({ lines }) => lines <= MAX_FILE_LINES)) {
    // git shows a change of type as a deletion and an addition.
    const count = file.status === STATUS_WORDS.T ? 2 : 1;
    file.patch = patches.slice(next, next + count).join("");
    next += count;
  }

  const ordered = [...files.filter(isSource), ...files.filter((file) => !isSource(file))];
  const length = ({ patch }: ChangedFile): number => patch?.length ?? 0;
  let room = MAX_DIFF_CHARACTERS;
  for (const file of ordered.toSorted((a, b) => Number(isSource(b)) - Number(isSource(a)) || length(a) - length(b))) {
    if (length(file) > (isSource(file) ? room : Math.min(room, MAX_DIFF_CHARACTERS / 10))) file.patch = undefined;
    room -= length(file);
  }
  const lines = ordered
    .slice(0, MAX_LISTED_FILES)
    .map(
      ({ path, status, size, patch }) =>
        `- ${path} (${status}, ${size}${patch === undefined ? "; not in the diff below, read it with git" : ""})`,
    );
  if (ordered.length > MAX_LISTED_FILES) lines.push(`- and ${ordered.length - MAX_LISTED_FILES} more`);
  return {
    paths: ordered.map(({ path }) => path),
    files: lines.join("\n"),
    patch: ordered.map(({ patch }) => patch ?? "").join(""),
    omitted: ordered.filter((file) => isSource(file) && file.patch === undefined).map(({ path }) => path),
  };
}
