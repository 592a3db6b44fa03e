import {
  copyFileSync,
  existsSync,
  lstatSync,
  lutimesSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import type { Repository } from "../../git/repository.ts";
import { nulSeparated } from "../../git/run.ts";
import { UserError } from "../../platform/errors.ts";
import { type Change, Mode, parseChanges } from "../git/commits.ts";
import { type GitCall, gitIn } from "../git/repo.ts";
import { fileIn, removeFolder, stampOf } from "./files.ts";
import type { SandboxRepo } from "./private-repo.ts";
import { Guard } from "./ref-protection.ts";
import { Survey } from "./survey.ts";

/** How the files differ from what was checked out and set up. Paths are in bytes. */
export interface Edits {
  written: string[];
  deleted: string[];
  ignored: string[];
  /** Nested repositories, and submodules that were written to. */
  repositories: string[];
}

/**
 * A reusable checkout. We look at it through the user's repository and an index that agents do not share, so what
 * they stage, commit or configure has no say in what counts as changed.
 */
export class Worktree {
  readonly path: string;
  /** Called each time that a program is about to get it. */
  onAdmit?: () => void;
  readonly guard: Guard;
  private readonly index: string;
  /** Holds the condition that the checkout was in when it was new. */
  private readonly asBuilt: string;
  private readonly settings: string[];
  /** Whether every file is known to be in the index, which saves cleaning. */
  private allTracked = false;
  private readonly survey: Survey;
  /** What setup left behind, with each path's stamp. */
  private baseline = new Map<string, string>();
  private startsClean?: boolean;
  private submodules: string[] = [];

  constructor(
    readonly folder: string,
    private readonly repo: Repository,
    readonly sandbox: SandboxRepo,
  ) {
    this.path = join(folder, "tree");
    this.index = join(folder, "index");
    this.asBuilt = join(folder, "as-built");
    this.survey = new Survey(this.path);
    this.guard = new Guard(repo, join(folder, "guard"), this.path);
    // The user's core.fileMode is about their file system. On this one, a private folder shows whether modes are kept.
    const keepsModes = (statSync(folder).mode & 0o077) === 0;
    const settings = ["core.sparseCheckout=false", "core.preloadIndex=false", `core.fileMode=${keepsModes}`];
    this.settings = settings.flatMap((setting) => ["-c", setting]);
  }

  async git(args: string[], call: GitCall = {}): Promise<string> {
    if (!lstatSync(this.path, { throwIfNoEntry: false })?.isDirectory()) throw new UserError("the worktree is gone");
    const env = { GIT_DIR: this.repo.gitDir, GIT_WORK_TREE: this.path, GIT_INDEX_FILE: this.index };
    return gitIn(this.repo, [...this.settings, ...args], { ...call, cwd: this.path, env });
  }

  /** The variables for a program that is about to run here, after which nothing is known about the files. */
  admit(): Record<string, string> {
    this.allTracked = false;
    this.onAdmit?.();
    return this.guard.environment();
  }

  /** The user's refs that a program tried to move or delete, here or in the user's repository. */
  async trespasses(): Promise<string[]> {
    return [...new Set([...this.guard.trespasses(), ...(await this.sandbox.movedBranches(this.path))])];
  }

  file(path: string): Buffer {
    return fileIn(this.path, path);
  }

  /** Leaves exactly the files of `commit`: nothing untracked, ignored or empty survives from earlier use. */
  async checkout(commit: string): Promise<void> {
    if (!existsSync(this.index) || !(await this.reuse(commit).catch(() => false))) await this.rebuild(commit);
    this.baseline = new Map();
    // A file committed against its line-ending attributes shows as modified from the start.
    if (this.startsClean !== true) await this.settle();
    this.startsClean ??= this.baseline.size === 0;
    this.allTracked = true;
  }

  /** False if something of its earlier use is still there. */
  private async reuse(commit: string): Promise<boolean> {
    await this.git(["read-tree", "--reset", "-u", commit]);
    await this.emptySubmodules(commit);
    const asBuilt = readFileSync(this.asBuilt, "utf8");
    if (this.allTracked && this.condition() === asBuilt) return true;
    await this.git(["clean", "-ffdxq"]);
    return this.condition() === asBuilt;
  }

  private condition(): string {
    return this.sandbox.settingsHash + this.survey.take();
  }

  private async emptySubmodules(commit: string): Promise<void> {
    // No task can add one, so one look is enough to know that there are none.
    if (this.startsClean !== undefined && this.submodules.length === 0) return;
    const entries = nulSeparated(await this.git(["ls-tree", "-rdz", commit]));
    this.submodules = entries.filter((it) => it.startsWith(Mode.repository)).map((it) => it.replace(/.*?\t/s, ""));
    for (const path of this.submodules) {
      rmSync(this.file(path), { recursive: true, force: true });
      mkdirSync(this.file(path), { recursive: true });
    }
  }

  /** Makes the next checkout start from nothing. */
  discard(): void {
    rmSync(this.index, { force: true });
  }

  private async rebuild(commit: string): Promise<void> {
    for (const path of [this.index, `${this.index}.lock`, this.path]) removeFolder(path);
    mkdirSync(this.path, { recursive: true });
    this.startsClean = undefined;
    await this.git(["read-tree", "--reset", "-u", commit]);
    // At every look, git reads again each file from the same second as the index. Each gets an older time of its own.
    const second = Math.floor(statSync(this.index).mtimeMs / 1000);
    const newestFirst = nulSeparated(await this.git(["ls-files", "-z"])).reverse();
    for (const [age, path] of newestFirst.entries()) {
      if (lstatSync(this.file(path)).mtimeMs < second * 1000) break;
      lutimesSync(this.file(path), second - 1 - age, second - 1 - age);
    }
    await Promise.all([this.git(["update-index", "-q", "--refresh"]), this.emptySubmodules(commit)]);
    writeFileSync(this.asBuilt, this.condition());
  }

  /** Readies it for a program. Whatever it holds beyond `head` shows there as uncommitted. */
  async handOver(head: string, holdsMore: boolean): Promise<void> {
    this.sandbox.write(this.path, head);
    this.guard.reset();
    const copy = join(this.path, ".git/index");
    const { atime, mtime } = statSync(this.index);
    copyFileSync(this.index, copy);
    utimesSync(copy, atime, mtime);
    if (holdsMore) await gitIn(this.repo, ["--git-dir=.git", "reset", "-q", "--intent-to-add"], { cwd: this.path });
  }

  private async status(): Promise<[code: string, path: string][]> {
    const flags = ["--porcelain", "-z", "-uall", "--ignored=matching", "--no-renames", "--ignore-submodules=none"];
    const entries = nulSeparated(await this.git(["status", ...flags]));
    const filled = this.submodules.filter((path) => {
      const names = stampOf(this.file(path)) === "folder" ? readdirSync(this.file(path)) : [];
      return names.length > 0 && !names.includes(".git");
    });
    // The first column compares with the user's HEAD, which is beside the point.
    const unstaged = entries.filter((entry) => entry[1] !== " ");
    return [...unstaged, ...filled.map((path) => ` M ${path}`)].map((entry) => [entry.charAt(1), entry.slice(3)]);
  }

  /** From here on, what lies in the worktree now is nobody's edit. */
  async settle(): Promise<void> {
    this.baseline = new Map((await this.status()).map(([, path]) => [path, stampOf(this.file(path))]));
  }

  async edits(): Promise<Edits> {
    const edits: Edits = { written: [], deleted: [], ignored: [], repositories: [] };
    for (const [code, path] of await this.status()) {
      if (this.baseline.has(path) && this.baseline.get(path) === stampOf(this.file(path))) continue;
      if (code === "!") edits.ignored.push(path);
      else if (code === "D") edits.deleted.push(path);
      else if (path.endsWith("/") || this.submodules.includes(path)) edits.repositories.push(path);
      else edits.written.push(path);
    }
    this.allTracked =
      this.baseline.size + edits.written.length + edits.ignored.length + edits.repositories.length === 0;
    return edits;
  }

  /** Stores the edits, and returns all that then differs from `start`. */
  async capture({ written, deleted, ignored, repositories }: Edits, start: string): Promise<Change[]> {
    const update = (flags: string[], paths: string[]): Promise<string> | undefined =>
      paths.length > 0
        ? this.git(["update-index", ...flags, "-z", "--stdin"], { input: `${paths.join("\0")}\0` })
        : undefined;
    await update(["--force-remove"], deleted);
    const stored = await update(["--add", "--remove", "--replace", "--verbose"], written);
    // Git passes over a name such as `git~1` without failing.
    if ((stored?.match(/^(?:add|remove) '/gm)?.length ?? 0) < written.length)
      throw new UserError("a file has a name that it reserves");
    this.allTracked = this.baseline.size + ignored.length + repositories.length === 0;
    return parseChanges(await this.git(["diff-index", "--cached", "--raw", "-z", "--no-renames", start]));
  }
}
