// The one diff for reviewers, in the gate and in `domestique review`. What they may not read never gets into it.
import { type GitOptions, gitAsync } from "../../git/run.ts";
import { isKind } from "../../project/path-kinds.ts";
import { loadScanner } from "../../secrets/scanner.ts";
import { deniedFiles } from "../denied-files.ts";

export const WITHHELD = { credential: "looks like credentials", denied: "your deny rules forbid reading it" } as const;
type WhyWithheld = (typeof WITHHELD)[keyof typeof WITHHELD];

/** Says why no reviewer may read a path, if that is so. */
export type WithholdRule = (path: string) => WhyWithheld | undefined;

/** The user's deny rules and lists of secrets are read from `folder`, in the work tree at `top`. */
export async function withholdRule(folder: string, top: string): Promise<WithholdRule> {
  const [scanner, isDenied] = [loadScanner(folder), await deniedFiles(folder, top)];
  return (path) =>
    scanner.isCredentialsFile(path) ? WITHHELD.credential : isDenied(path) ? WITHHELD.denied : undefined;
}

export interface FileDiff {
  path: string;
  /** Such as `added`, or `renamed from a.js`. */
  status: string;
  /** Such as `+3 -1`, or `binary`. */
  size: string;
  withheld?: WhyWithheld;
  /** Absent if it is withheld or too long. */
  patch?: string;
}

interface DiffRequest extends Pick<GitOptions, "env"> {
  top: string;
  /** Two trees, or commits. */
  from: string;
  to: string;
  withhold: WithholdRule;
  /** The patch of a file with more changed lines than this is not even read. */
  maxFileLines?: number;
}

const STATUS_WORDS: Record<string, string> = { A: "added", D: "deleted", M: "modified", T: "changed in type" };

export async function diffFiles(request: DiffRequest): Promise<FileDiff[]> {
  const { top, from, to, env, withhold, maxFileLines = Number.POSITIVE_INFINITY } = request;
  const diff = (flags: string[], pathspecs: string[] = []): Promise<string> =>
    gitAsync(top, ["-c", "core.quotePath=false", "diff-tree", "-r", "-M", ...flags, from, to, "--", ...pathspecs], {
      env,
    });
  const [names, counts] = await Promise.all([diff(["-z", "--name-status"]), diff(["-z", "--numstat"])]);
  const sizes = [...counts.matchAll(/([\d-]+)\t([\d-]+)\t(?:\0[^\0]+\0)?[^\0]+\0/g)];
  const files = [...names.matchAll(/(?:R\d+\0([^\0]+)|(\w))\0([^\0]+)\0/g)].map(
    ([, old, letter = "", path = ""], at) => {
      const [, added = "-", removed = "-"] = sizes[at] ?? [];
      const file: FileDiff = {
        path,
        status: old ? `renamed from ${old}` : (STATUS_WORDS[letter] ?? "changed"),
        size: added === "-" ? "binary" : `+${added} -${removed}`,
        withheld: withhold(path) ?? withhold(old ?? path),
      };
      return { file, paths: [path, old ?? path], isTooLong: Number(added) + Number(removed) > maxFileLines };
    },
  );

  const unread = files.flatMap(({ paths, isTooLong }) => (isTooLong ? paths : []));
  const output = await diff(
    ["-p"],
    unread.map((path) => `:(exclude,literal)${path}`),
  );
  const patches = `\n${output.slice(0, -1)}`
    .split("\ndiff --git ")
    .slice(1)
    .map((rest) => `diff --git ${rest}\n`)
    .values();
  for (const { file } of files.filter(({ isTooLong }) => !isTooLong)) {
    // git shows a change of type as a deletion and an addition.
    const patch = `${patches.next().value}${file.status === STATUS_WORDS.T ? patches.next().value : ""}`;
    if (!file.withheld) file.patch = patch;
  }
  return files.map(({ file }) => file);
}

/** Drops patches until the rest fit in `room` characters. No large or generated file pushes a small one out. */
export function fitted<File extends Pick<FileDiff, "path" | "patch">>(files: File[], room: number): File[] {
  const isGenerated = ({ path }: File): number => Number(isKind("generated", path));
  const length = ({ patch = "" }: File): number => patch.length;
  const dropped = new Set<File>();
  let left = room;
  for (const file of files.toSorted((a, b) => isGenerated(a) - isGenerated(b) || length(a) - length(b))) {
    if (length(file) > (isGenerated(file) ? Math.min(left, room / 10) : left)) dropped.add(file);
    else left -= length(file);
  }
  return files
    .toSorted((a, b) => isGenerated(a) - isGenerated(b))
    .map((file) => (dropped.has(file) ? { ...file, patch: undefined } : file));
}
