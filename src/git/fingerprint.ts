// Tells whether a folder has changed between two moments. Nothing here writes to it, or to git's index.
import { createHash } from "node:crypto";
import { lstatSync, readdirSync, readFileSync, readlinkSync, realpathSync, statSync } from "node:fs";
import { join, relative } from "node:path";
import { errorCode, UserError } from "../platform/errors.ts";
import { findRepository, type Repository } from "./repository.ts";
import { git, nulSeparated } from "./run.ts";

/** Each part is equal between two readings unless that part has changed. */
export interface Fingerprint {
  HEAD: string;
  branch: string;
  index: string;
  /** Tracked and untracked content. What git ignores does not count. */
  files: string;
}

/** A larger file, or one of more changed files than this, is known by its size and time of change. */
const MAX_READ_BYTES = 16 * 1024 * 1024;
const MAX_READ_FILES = 2000;
const MAX_WALKED_FILES = 100_000;
/** With a smaller index, the threads that git would start cost more than they save. */
const THREADED_INDEX_BYTES = 512 * 1024;
/** The fields before the path, for each kind of line in `git status --porcelain=v2`. */
const FIELD_COUNTS: Record<string, number> = { "1": 8, u: 10, "?": 1 };
const UNWALKED = [".git", "node_modules", "__pycache__", ".venv"];

/** What does not count as a change. */
export interface Unwatched {
  /** From the folder that is read. */
  paths?: string[];
  /** Files and folders of these names, at any depth. */
  names?: string[];
}

export function digest(content: string | Buffer): string {
  return createHash("sha256").update(content).digest("hex");
}

function contentOf(path: string, mayRead: boolean, names: string[]): string {
  try {
    const stats = lstatSync(path);
    if (stats.isSymbolicLink()) return `link ${readlinkSync(path)}`;
    if (stats.isDirectory()) return findRepository(path)?.top === path ? fingerprint(path, { names }) : "folder";
    const isReadable = mayRead && stats.isFile() && stats.size <= MAX_READ_BYTES;
    return `${stats.mode & 0o100} ${isReadable ? digest(readFileSync(path)) : `${stats.size} ${stats.mtimeMs}`}`;
  } catch (error) {
    return errorCode(error) ?? "unreadable";
  }
}

function walk(folder: string, skipped: string[], names: string[], found: string[] = []): string[] {
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    const path = join(folder, entry.name);
    if ([...UNWALKED, ...names].includes(entry.name) || skipped.includes(path)) continue;
    if (entry.isDirectory() && !findRepository(path)) walk(path, skipped, names, found);
    else if (found.push(path) > MAX_WALKED_FILES)
      throw new UserError(
        "Outside git, at most 100,000 files can be watched for changes. Run git init, or work in a smaller folder.",
      );
  }
  return found;
}

function contents(paths: string[], names: string[]): string {
  return digest(
    JSON.stringify(paths.sort().map((path) => [path, contentOf(path, paths.length <= MAX_READ_FILES, names)])),
  );
}

interface StatusEntry {
  path: string;
  isUntracked: boolean;
  /** What the index holds for it, if that differs from HEAD. */
  staged: string;
}

function readStatus(
  { top, gitDir }: Repository,
  skipped: string[],
  names: string[],
): { headers: string[]; entries: StatusEntry[] } {
  const isLarge = (statSync(join(gitDir, "index"), { throwIfNoEntry: false })?.size ?? 0) > THREADED_INDEX_BYTES;
  const status = `-c core.preloadIndex=${isLarge} --no-optional-locks status --porcelain=v2 -z --branch --no-ahead-behind --no-renames -uall`;
  const pathspecs = [
    ...names.flatMap((name) => [`:(exclude,glob)**/${name}`, `:(exclude,glob)**/${name}/**`]),
    ...skipped.map((path) => `:(exclude,literal)${relative(top, path)}`),
  ];
  const lines = nulSeparated(git(top, [...status.split(" "), "--ignore-submodules=none", "--", ...pathspecs]));
  const entries = lines
    .filter((line) => !line.startsWith("#"))
    .map((line) => {
      const fields = line.split(" ");
      const [kind = "", states = "", , , stagedMode, , , stagedBlob] = fields;
      const path = fields.slice(FIELD_COUNTS[kind]).join(" ").replace(/\/$/, "");
      const isStaged = kind !== "?" && states !== ".M" && states !== ".D" && states !== ".T";
      return { path, isUntracked: kind === "?", staged: isStaged ? `${path} ${stagedMode} ${stagedBlob}\0` : "" };
    });
  return { headers: lines.filter((line) => line.startsWith("#")), entries };
}

/** The state of each file that differs from HEAD, by its path from `top`. An untracked file's starts with `?`. */
export function uncommittedFiles(top: string, names: string[]): Record<string, string> {
  const repository = findRepository(top);
  const entries = repository ? readStatus(repository, [], names).entries : [];
  const stateOf = ({ path, isUntracked }: StatusEntry): string =>
    `${isUntracked ? "?" : ""}${contentOf(join(top, path), entries.length <= MAX_READ_FILES, names)}`;
  return Object.fromEntries(entries.map((entry) => [entry.path, stateOf(entry)]));
}

/** Reads the whole work tree around `folder`, or `folder` itself outside git. */
export function fingerprintParts(folder: string, { paths = [], names = [] }: Unwatched): Fingerprint {
  const real = realpathSync.native(folder);
  const skipped = paths.map((path) => join(real, path));
  const repository = findRepository(real);
  if (!repository) return { HEAD: "", branch: "", index: "", files: contents(walk(real, skipped, names), names) };
  const { top } = repository;
  const { headers, entries } = readStatus(repository, skipped, names);
  const header = (name: string): string => headers.find((line) => line.startsWith(`# branch.${name} `)) ?? "";
  return {
    HEAD: header("oid"),
    branch: header("head"),
    index: digest(entries.map(({ staged }) => staged).join("")),
    files: contents(
      entries.map(({ path }) => join(top, path)),
      names,
    ),
  };
}

/** One hash of HEAD, the branch, the index, and tracked and untracked content. */
export function fingerprint(folder: string, unwatched: Unwatched): string {
  return digest(JSON.stringify(fingerprintParts(folder, unwatched)));
}
