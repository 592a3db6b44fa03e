// A copy of the user's uncommitted work, made before a run and compared with their checkout after it.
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
} from "node:fs";
import { dirname, join } from "node:path";
import type { Repository } from "../../git/repository.ts";
import { gitAsync, nulSeparated } from "../../git/run.ts";
import { ignoring } from "../../platform/errors.ts";
import { readIfExists } from "../../platform/files.ts";
import { isKind } from "../../project/path-kinds.ts";

const BACKUP_PREFIX = "uncommitted-";
const MAX_FILE_BYTES = 20 * 2 ** 20;
const MAX_TOTAL_BYTES = 200 * 2 ** 20;
const MAX_FILES = 5000;

export interface CheckoutStatus {
  /** Changed and untracked files. */
  uncommitted: string[];
  /** Files such as `.env`. Those in an ignored folder, such as `node_modules`, are left out. */
  ignored: string[];
  staged: string[];
}

export async function readCheckoutStatus(repo: Repository): Promise<CheckoutStatus> {
  const args = ["status", "--porcelain", "-z", "-uall", "--ignored=matching", "--no-renames"];
  const entries = nulSeparated(await gitAsync(repo.top, args));
  const paths = (code: RegExp): string[] => entries.filter((it) => code.test(it)).map((it) => it.slice(3));
  return {
    uncommitted: paths(/^[^!]/),
    ignored: paths(/^!!.*[^/]$/s).filter((path) => !isKind("volatile", path)),
    staged: paths(/^[^ ?!]/),
  };
}

export interface CheckoutDamage {
  /** Files that had uncommitted content which is now neither there nor in any commit or stash. */
  lost: string[];
  /** Whatever else was written to. */
  changed: string[];
}

export class UncommittedBackup {
  /** The files that are over the size limits. */
  readonly skipped: string[] = [];
  private readonly copied = new Set<string>();
  private readonly changeTimes = new Map<string, number | undefined>();
  private readonly config: string | undefined;
  readonly folder: string;

  /** Copies the files into a new private folder below `parent`. `isWatched` leaves out those that the run itself writes. */
  constructor(
    private readonly repo: Repository,
    private readonly before: CheckoutStatus,
    parent: string,
    private readonly isWatched: (path: string) => boolean,
  ) {
    mkdirSync(parent, { recursive: true });
    this.folder = mkdtempSync(join(parent, BACKUP_PREFIX));
    this.config = this.readConfig();
    let bytes = 0;
    for (const path of [...before.uncommitted, ...before.ignored].filter(isWatched)) {
      const stats = this.stat(path);
      this.changeTimes.set(path, stats?.ctimeMs);
      if (!stats?.isFile()) continue;
      const fits = stats.size <= MAX_FILE_BYTES && bytes + stats.size <= MAX_TOTAL_BYTES;
      if (fits && this.copied.size < MAX_FILES && this.copy(path)) bytes += stats.size;
      else this.skipped.push(path);
    }
  }

  private copy(path: string): boolean | undefined {
    return ignoring(["ENOENT", "EACCES"], () => {
      mkdirSync(dirname(join(this.folder, path)), { recursive: true });
      copyFileSync(join(this.repo.top, path), join(this.folder, path), constants.COPYFILE_FICLONE);
      return this.copied.add(path).has(path);
    });
  }

  private stat(path: string): Stats | undefined {
    return ignoring(["ENOENT", "ENOTDIR", "EACCES"], () => lstatSync(join(this.repo.top, path)));
  }

  private readConfig(): string | undefined {
    return readIfExists(join(this.repo.commonDir, "config"));
  }

  /** What has happened to the checkout since, by anyone's hand. The copy is removed unless something is lost. */
  async compare(): Promise<CheckoutDamage> {
    const now = await readCheckoutStatus(this.repo);
    const paths = new Set([...this.changeTimes.keys(), ...now.uncommitted.filter(this.isWatched)]);
    const written = [...paths].filter(
      (path) => !this.changeTimes.has(path) || this.changeTimes.get(path) !== this.stat(path)?.ctimeMs,
    );
    const lost: string[] = [];
    for (const path of written) if (await this.isLost(path)) lost.push(path);
    if (lost.length === 0) this.remove();
    const changed = [
      ...written.filter((path) => !lost.includes(path)),
      ...(now.staged.some((path) => !this.before.staged.includes(path)) ? ["the index"] : []),
      ...(this.readConfig() === this.config ? [] : ["git's config"]),
    ];
    return { lost, changed };
  }

  remove(): void {
    rmSync(this.folder, { recursive: true, force: true });
  }

  /** Commands that put the copies of `paths` back, each as its words. */
  restoreCommands(paths: string[]): string[][] {
    const { top } = this.repo;
    const copies = paths.filter((path) => this.copied.has(path));
    const isSimple = copies.length <= 10 && copies.every((path) => existsSync(dirname(join(top, path))));
    if (!isSimple) return [["cp", "-R", `${this.folder}/.`, top]];
    return copies.map((path) => ["cp", join(this.folder, path), join(top, path)]);
  }

  private async isLost(path: string): Promise<boolean> {
    if (this.copied.has(path)) return isOnlyInCopy(this.repo, this.folder, path);
    return this.skipped.includes(path) && !this.stat(path);
  }
}

/** Whether the copy of a file has lines that are nowhere else. Adding to it, committing or stashing it loses none. */
async function isOnlyInCopy({ top }: Repository, folder: string, path: string): Promise<boolean> {
  const copy = join(folder, path);
  const linesOf = (file: string): string[] =>
    ignoring(["ENOENT", "ENOTDIR", "EISDIR"], () => readFileSync(file, "latin1").split(/\r?\n/)) ?? [];
  const present = new Set(["", ...linesOf(join(top, path))]);
  const missing = linesOf(copy).filter((line) => !present.has(line));
  if (missing.length === 0) return false;
  const committed = await gitAsync(top, ["cat-file", "blob", `HEAD:${path}`], { allow: [128], encoding: "latin1" });
  const inHead = new Set(committed.split(/\r?\n/));
  if (missing.every((line) => inHead.has(line))) return false;

  const blob = (await gitAsync(top, ["hash-object", `--path=${path}`, copy])).trim();
  const since = `--since=@${Math.floor(lstatSync(copy).ctimeMs / 1000) - 1}`;
  // The brackets make it a pattern, which need not match: there may be no stash.
  const search = ["log", "--branches", "--glob=refs/stas[h]", "-m", "-1", "--format=%H", since];
  return (await gitAsync(top, [...search, `--find-object=${blob}`], { allow: [128] })) === "";
}

/** The copies that earlier invocations left below `parent`, as when they were killed. Those that save nothing are removed. */
export async function remainingBackups(repo: Repository, parent: string, { prune = true } = {}): Promise<string[]> {
  const remaining: string[] = [];
  for (const name of ignoring(["ENOENT"], () => readdirSync(parent)) ?? []) {
    if (!name.startsWith(BACKUP_PREFIX)) continue;
    const folder = join(parent, name);
    let isNeeded = false;
    for (const path of readdirSync(folder, { recursive: true, encoding: "utf8" }))
      isNeeded ||= await isOnlyInCopy(repo, folder, path);
    if (isNeeded) remaining.push(folder);
    else if (prune) rmSync(folder, { recursive: true, force: true });
  }
  return remaining;
}
