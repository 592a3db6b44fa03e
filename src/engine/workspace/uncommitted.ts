// A copy of the user's uncommitted work, made before agents start and compared with their checkout afterwards.
import {
  constants,
  copyFileSync,
  existsSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  type Stats,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { quote } from "shell-quote";
import type { Repository } from "../../git/repository.ts";
import { gitAsync, nulSeparated } from "../../git/run.ts";
import { ignoring } from "../../platform/errors.ts";
import { readIfExists } from "../../platform/files.ts";
import { isKind } from "../../project/path-kinds.ts";
import { readRecord, shortHash } from "./files.ts";

const BACKUP_PREFIX = "uncommitted-";
const MAX_FILE_BYTES = 20 * 2 ** 20;
const MAX_TOTAL_BYTES = 200 * 2 ** 20;
const MAX_FILES = 5000;
const MAX_RESTORE_COMMANDS = 20;

export interface CheckoutStatus {
  /** Changed and untracked files. */
  uncommitted: string[];
  /** Files such as `.env`. Those in an ignored folder, such as `node_modules`, are left out. */
  ignored: string[];
  staged: string[];
  /** Those whose staged version is not the one on disk. */
  partlyStaged: string[];
}

export async function readCheckoutStatus(repo: Repository): Promise<CheckoutStatus> {
  const args = ["status", "--porcelain", "-z", "-uall", "--ignored=matching", "--no-renames"];
  const entries = nulSeparated(await gitAsync(repo.top, args));
  const paths = (code: RegExp): string[] => entries.filter((it) => code.test(it)).map((it) => it.slice(3));
  return {
    uncommitted: paths(/^[^!]/),
    ignored: paths(/^!!.*[^/]$/s).filter((path) => !isKind("volatile", path)),
    staged: paths(/^[^ ?!]/),
    partlyStaged: paths(/^[AM][MD]/),
  };
}

/** It is plain data, which lies beside its folder, so that a later process can compare. */
export interface Backup {
  folder: string;
  copied: string[];
  /** The files that are over the size limits. */
  skipped: string[];
  ignored: string[];
  changeTimes: [path: string, time: number][];
  staged: string[];
  /** The versions that only git's index has. Git keeps their content. */
  onlyStaged: { mode: string; oid: string; path: string }[];
  configHash: string;
}

export interface CheckoutDamage {
  /** Files that had uncommitted content which is now neither there nor in any commit. */
  lost: string[];
  /** Those of them that are gone, or back as they were committed. The others were overwritten. */
  wiped: string[];
  lostFromIndex: Backup["onlyStaged"];
  /** Whatever else was written to. */
  changed: string[];
}

function statOf({ top }: Repository, path: string): Stats | undefined {
  return ignoring(["ENOENT", "ENOTDIR", "EACCES"], () => lstatSync(join(top, path)));
}

function configHashOf({ commonDir }: Repository): string {
  return shortHash(readIfExists(join(commonDir, "config")) ?? "");
}

async function stagedVersions({ top }: Repository, paths: string[]): Promise<Backup["onlyStaged"]> {
  const listing = paths.length > 0 ? await gitAsync(top, ["ls-files", "-sz"]) : "";
  const wanted = new Set(paths);
  const entries = [...listing.matchAll(/(\d+) (\w+) 0\t([^\0]+)\0/g)];
  return entries
    .map(([, mode = "", oid = "", path = ""]) => ({ mode, oid, path }))
    .filter(({ path }) => wanted.has(path));
}

/** Copies the files that `isWatched` into a new private folder below `parent`. */
export async function backUp(
  repo: Repository,
  status: CheckoutStatus,
  parent: string,
  isWatched: (path: string) => boolean,
): Promise<Backup> {
  mkdirSync(parent, { recursive: true });
  const folder = mkdtempSync(join(parent, BACKUP_PREFIX));
  const onlyStaged = await stagedVersions(repo, status.partlyStaged.filter(isWatched));
  const backup: Backup = {
    folder,
    copied: [],
    skipped: [],
    ignored: status.ignored,
    changeTimes: [],
    staged: status.staged,
    onlyStaged,
    configHash: configHashOf(repo),
  };
  const copy = (path: string): boolean | undefined =>
    ignoring(["ENOENT", "EACCES"], () => {
      mkdirSync(dirname(join(folder, path)), { recursive: true });
      copyFileSync(join(repo.top, path), join(folder, path), constants.COPYFILE_FICLONE);
      return backup.copied.push(path) > 0;
    });
  let bytes = 0;
  for (const path of [...status.uncommitted, ...status.ignored].filter(isWatched)) {
    const stats = statOf(repo, path);
    backup.changeTimes.push([path, stats?.ctimeMs ?? 0]);
    if (!stats?.isFile()) continue;
    const fits = stats.size <= MAX_FILE_BYTES && bytes + stats.size <= MAX_TOTAL_BYTES;
    if (fits && backup.copied.length < MAX_FILES && copy(path)) bytes += stats.size;
    else backup.skipped.push(path);
  }
  writeFileSync(`${folder}.json`, JSON.stringify(backup));
  return backup;
}

export function readBackup(folder: string): Backup | undefined {
  return existsSync(folder) ? readRecord(`${folder}.json`) : undefined;
}

export function removeBackup(folder: string): void {
  for (const path of [folder, `${folder}.json`]) rmSync(path, { recursive: true, force: true });
}

/** What has happened to the checkout since, by anyone's hand. Work that is in a stash is lost only if `stashLoses`. */
export async function compareWithBackup(
  repo: Repository,
  backup: Backup,
  isWatched: (path: string) => boolean,
  { stashLoses = false } = {},
): Promise<CheckoutDamage> {
  const now = await readCheckoutStatus(repo);
  const changeTimes = new Map(backup.changeTimes);
  const [copied, uncommitted] = [new Set(backup.copied), new Set([...now.uncommitted, ...now.ignored])];
  const written = [...new Set([...changeTimes.keys(), ...now.uncommitted.filter(isWatched)])].filter(
    (path) => changeTimes.get(path) !== (statOf(repo, path)?.ctimeMs ?? 0),
  );
  const lost = written.filter((path) => backup.skipped.includes(path) && !statOf(repo, path));
  for (const path of written)
    if (copied.has(path) && (await isOnlyInCopy(repo, backup.folder, path, stashLoses))) lost.push(path);

  const staged = await stagedVersions(
    repo,
    backup.onlyStaged.map(({ path }) => path),
  );
  const lostFromIndex: Backup["onlyStaged"] = [];
  for (const version of backup.onlyStaged) {
    const others = [staged.find(({ path }) => path === version.path)?.oid ?? "", `HEAD:${version.path}`];
    const [own = [], ...elsewhere] = await Promise.all([version.oid, ...others].map((name) => storedLines(repo, name)));
    const present = new Set([...elsewhere.flat(), ...linesIn(join(repo.top, version.path))]);
    if (own.some((line) => !present.has(line))) lostFromIndex.push(version);
  }
  const changed = [
    ...written.filter((path) => !lost.includes(path)),
    ...(now.staged.some((path) => !backup.staged.includes(path)) ? ["the index"] : []),
    ...(configHashOf(repo) === backup.configHash ? [] : ["git's config"]),
  ];
  return {
    lost,
    wiped: lost.filter((path) => !uncommitted.has(path) || !statOf(repo, path)?.size),
    lostFromIndex,
    changed,
  };
}

/** Shell commands that put back what is lost. */
export function restoreCommands(
  { top }: Repository,
  { folder, copied }: Backup,
  { lost, lostFromIndex }: Pick<CheckoutDamage, "lost" | "lostFromIndex">,
): string[] {
  const copies = lost.filter((path) => copied.includes(path));
  const folders = new Set(copies.map((path) => dirname(join(top, path))).filter((it) => !existsSync(it)));
  const forFiles =
    copies.length > MAX_RESTORE_COMMANDS
      ? [["cp", "-R", `${folder}/.`, top]]
      : [
          ...[...folders].map((it) => ["mkdir", "-p", it]),
          ...copies.map((path) => ["cp", join(folder, path), join(top, path)]),
        ];
  const forIndex = lostFromIndex.map(({ mode, oid, path }) => [
    "git",
    "-C",
    top,
    "update-index",
    "--add",
    "--cacheinfo",
    mode,
    oid,
    path,
  ]);
  return [...forFiles, ...forIndex].map((words) => quote(words));
}

function linesIn(file: string): string[] {
  return ignoring(["ENOENT", "ENOTDIR", "EISDIR"], () => readFileSync(file, "latin1").split(/\r?\n/)) ?? [""];
}

async function storedLines({ top }: Repository, name: string): Promise<string[]> {
  return (await gitAsync(top, ["cat-file", "blob", name], { allow: [128], encoding: "latin1" })).split(/\r?\n/);
}

/** Whether the copy of a file has lines that are nowhere else. Adding to it or committing it loses none. */
async function isOnlyInCopy(repo: Repository, folder: string, path: string, stashLoses = false): Promise<boolean> {
  const { top } = repo;
  const copy = join(folder, path);
  const present = new Set(["", ...linesIn(join(top, path))]);
  const missing = linesIn(copy).filter((line) => !present.has(line));
  if (missing.length === 0) return false;
  const inHead = new Set(await storedLines(repo, `HEAD:${path}`));
  if (missing.every((line) => inHead.has(line))) return false;

  const blob = (await gitAsync(top, ["hash-object", `--path=${path}`, copy])).trim();
  const since = `--since=@${Math.floor(lstatSync(copy).ctimeMs / 1000) - 1}`;
  // The brackets make it a pattern, which need not match: there may be no stash.
  const search = [
    "log",
    "--branches",
    ...(stashLoses ? [] : ["--glob=refs/stas[h]"]),
    "-m",
    "-1",
    "--format=%H",
    since,
  ];
  return (await gitAsync(top, [...search, `--find-object=${blob}`], { allow: [128] })) === "";
}

/** The copies that earlier invocations left below `parent`, as when they were killed. Those that save nothing are removed. */
export async function remainingBackups(repo: Repository, parent: string, { prune = true } = {}): Promise<string[]> {
  const remaining: string[] = [];
  for (const name of ignoring(["ENOENT"], () => readdirSync(parent)) ?? []) {
    if (!name.startsWith(BACKUP_PREFIX) || name.endsWith(".json")) continue;
    const folder = join(parent, name);
    let isNeeded = false;
    for (const path of readdirSync(folder, { recursive: true, encoding: "utf8" }))
      isNeeded ||= await isOnlyInCopy(repo, folder, path);
    if (isNeeded) remaining.push(folder);
    else if (prune) removeBackup(folder);
  }
  return remaining;
}
