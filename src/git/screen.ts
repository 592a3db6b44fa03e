// Starting git twice would add half to the time of a first install. In most repos a text search shows that git has
// nothing to say, because the names in question are nowhere in its files. A search never answers yes: then git is asked.
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { ignoring } from "../platform/errors.ts";
import { readIfExists } from "../platform/files.ts";
import { homeFolder, userFolder } from "../platform/folders.ts";
import { ancestors, type Repository } from "./repository.ts";

/** A test that is false for a text that is certainly in no tracked path. */
export function indexSearch({ gitDir }: Repository): (text: string) => boolean {
  const names = readdirSync(gitDir);
  const index = names.includes("index") ? readFileSync(join(gitDir, "index")) : Buffer.alloc(0);
  // Version 4 shortens paths, and a split index keeps most of them in another file.
  const isSearchable =
    !process.env.GIT_INDEX_FILE && (index[7] ?? 0) < 4 && !names.some((name) => name.startsWith("sharedindex."));
  // Git may store other letters in another Unicode form.
  return (text) => !isSearchable || /[^ -~]/.test(text) || index.includes(text);
}

/** For absolute paths in the work tree: false if git certainly tracks nothing at, above or below one. */
export function indexScreen(repository: Repository): (absolute: string) => boolean {
  const mayHold = indexSearch(repository);
  const answers = new Map<string, boolean>();
  return (absolute) => {
    const [first = ""] = relative(repository.top, absolute).split("/");
    if (!answers.has(first)) answers.set(first, mayHold(first));
    return answers.get(first) === true;
  };
}

/** False if no line of git's ignore files can match one of these absolute paths. */
export function mayBeIgnored({ top, gitDir, commonDir }: Repository, paths: string[]): boolean {
  const textOf = (path: string): string => ignoring(["EACCES", "EISDIR"], () => readIfExists(path)) ?? "";
  const personal = join(userFolder("XDG_CONFIG_HOME", ".config"), "git");
  const configs = [
    "/etc/gitconfig",
    join(homeFolder(), ".gitconfig"),
    `${personal}/config`,
    `${commonDir}/config`,
    `${gitDir}/config.worktree`,
  ];
  const isConfigMoved = ["GLOBAL", "SYSTEM", "COUNT", "PARAMETERS"].some((name) => process.env[`GIT_CONFIG_${name}`]);
  if (isConfigMoved || configs.some((path) => /excludesfile|\[include/i.test(textOf(path)))) return true;

  const folders = new Set(paths.flatMap((path) => ancestors(dirname(path), top)));
  const files = [
    `${personal}/ignore`,
    `${commonDir}/info/exclude`,
    ...[...folders].map((folder) => `${folder}/.gitignore`),
  ];
  const names = paths
    .map((path) => path.slice(top.length))
    .join("\n")
    .toLowerCase();
  const patterns = files.flatMap((file) => textOf(file).toLowerCase().split("\n")).map((line) => line.trim());
  // `*.py[cod]` can match only a path that has `.py` in it.
  const mayMatch = (pattern: string): boolean =>
    pattern.split(/^!|\[.*\]|[*?/\\]/).every((literal) => names.includes(literal));
  return patterns.some((pattern) => pattern !== "" && !pattern.startsWith("#") && mayMatch(pattern));
}
