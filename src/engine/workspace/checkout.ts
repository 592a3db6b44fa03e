import { existsSync, mkdirSync, readdirSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Repository } from "../../git/repository.ts";
import { gitAsync, nulSeparated } from "../../git/run.ts";
import { copyIndex, type FileEdit, PrivateIndex } from "../../git/snapshot.ts";
import { UserError } from "../../platform/errors.ts";
import { readIfExists, realFolder } from "../../platform/files.ts";
import { removeFolder } from "../../platform/temp.ts";
import { type Bytes, encode } from "../../text/bytes.ts";
import { literalPattern } from "../../text/quoting.ts";
import { foldersOf, Mode } from "../git/commits.ts";
import { removeLarge, stampOf } from "./files.ts";
import type { PrivateRepo } from "./private-repo.ts";
import { RefProtection } from "./ref-protection.ts";
import { FILES, OUTERMOST } from "./surroundings.ts";
import { survey } from "./survey.ts";

/** Names the store's entry that a checkout has. It is written last, so a file that is newer has changed since the copy. */
export const DEPENDENCIES_RECORD = "dependencies.json";

export interface CheckoutEdit extends FileEdit {
  /** The setup wrote this file before it was edited. */
  isFromSetup?: boolean;
}

/** What a checkout held when it was handed to a program. It is plain data, so that it can outlast a kill. */
export interface PreparedState {
  /** Folders that are never looked at, such as `node_modules`. */
  kept: string[];
  /** The stamp of each path that differed from the commit, and whether the setup wrote it. */
  stamps: [path: Bytes, stamp: string, isFromSetup: boolean][];
}

/**
 * A reusable folder that holds one commit's files. We look at it through the user's repository and an index that its
 * programs do not share, so what they stage, commit or configure has no say in what counts as changed.
 */
export class Checkout {
  /** Where the files are. */
  readonly path: string;
  /** The outermost folder above them that a program may see. `folder`, around that, holds our records. */
  readonly surroundings: string;
  readonly index: PrivateIndex;
  readonly protection: RefProtection;
  prepared: PreparedState = { kept: [], stamps: [] };
  /** The survey of the checkout when it was new. */
  private readonly surveyFile: string;
  private readonly programsIndex: PrivateIndex;
  private submodules?: Bytes[];

  constructor(
    readonly folder: string,
    repo: Repository,
    readonly privateRepo: PrivateRepo,
  ) {
    this.path = join(folder, FILES);
    this.surroundings = join(folder, OUTERMOST);
    this.moveReleasedFiles();
    this.surveyFile = join(folder, "survey");
    this.protection = new RefProtection(repo, join(folder, "protection"), this.path);
    // The user's core.fileMode is about their file system. On this one, a private folder shows whether modes are kept.
    const keepsModes = (statSync(folder).mode & 0o077) === 0;
    const settings = ["core.sparseCheckout=false", "index.sparse=false", `core.fileMode=${keepsModes}`];
    this.index = new PrivateIndex(repo.gitDir, this.path, join(folder, "index"), settings);
    this.programsIndex = new PrivateIndex(repo.gitDir, this.path, join(this.path, ".git/index"), settings);
  }

  /** Release 2.0.0 kept the files in `tree`, where a killed worker's may be the only copy. */
  private moveReleasedFiles(): void {
    const old = join(this.folder, "tree");
    if (!existsSync(old)) return;
    // Installed dependencies name the old place, so their record goes.
    for (const path of [this.surroundings, join(this.folder, DEPENDENCIES_RECORD)]) removeFolder(path);
    mkdirSync(dirname(this.path), { recursive: true });
    renameSync(old, this.path);
  }

  /** False if a program has put a link in its place, or in that of a folder above it. */
  private get exists(): boolean {
    return realFolder(this.path) === join(realFolder(this.folder) ?? "", FILES);
  }

  /** Leaves exactly the files of `commit`, and those of `kept` that are there. Nothing else survives from earlier use. */
  async reset(commit: string, kept: string[]): Promise<{ isNew: boolean }> {
    const isReusable = this.exists && existsSync(this.index.indexFile);
    const isNew = !isReusable || !(await this.reuse(commit, kept).catch(() => false));
    if (isNew) await this.rebuild(commit);
    this.prepared = { kept, stamps: [] };
    // A file that was committed against its line-ending attributes shows as modified from the start.
    this.prepared.stamps = (await this.index.edits(kept)).map(({ path }) => [
      path,
      stampOf(this.index.file(path)),
      false,
    ]);
    return { isNew };
  }

  /** False if something of its earlier use is still there. */
  private async reuse(commit: string, kept: string[]): Promise<boolean> {
    await this.index.git(["read-tree", "--reset", "-u", commit]);
    await this.emptySubmodules(commit);
    await this.index.git(["clean", "-ffdxq", ...kept.map((path) => `--exclude=/${literalPattern(path)}`)]);
    return this.survey(kept) === readIfExists(this.surveyFile);
  }

  private async rebuild(commit: string): Promise<void> {
    await removeLarge([this.index.indexFile, `${this.index.indexFile}.lock`, this.surroundings]);
    mkdirSync(this.path, { recursive: true });
    this.submodules = undefined;
    await this.index.git(["read-tree", "--reset", "-u", commit]);
    await this.emptySubmodules(commit);
    writeFileSync(this.surveyFile, this.survey([]));
  }

  private survey(kept: string[]): string {
    return this.privateRepo.settingsHash + survey(this.index, new Set(kept.map(encode)));
  }

  private async emptySubmodules(commit: string): Promise<void> {
    // No task can add one, so one look is enough to know that there are none.
    if (this.submodules?.length === 0) return;
    const entries = nulSeparated(await this.index.git(["ls-tree", "-rdz", commit]));
    this.submodules = entries.filter((it) => it.startsWith(Mode.repository)).map((it) => it.replace(/.*?\t/s, ""));
    for (const path of this.submodules) {
      rmSync(this.index.file(path), { recursive: true, force: true });
      mkdirSync(this.index.file(path), { recursive: true });
    }
  }

  /** Makes the next reset start from nothing. */
  discard(): void {
    rmSync(this.index.indexFile, { force: true });
  }

  /** Gives it a `.git` whose HEAD is `head`. If it holds more than that, the rest shows there as uncommitted. */
  async addPrivateRepo(head: string, holdsMore: boolean): Promise<void> {
    this.privateRepo.write(this.path, head);
    this.protection.reset();
    copyIndex(this.index.indexFile, this.programsIndex.indexFile);
    if (holdsMore) await gitAsync(this.path, ["--git-dir=.git", "reset", "-q", "--intent-to-add"]);
  }

  /** What the setup has written is nobody's edit from here on. */
  async acceptSetup(): Promise<void> {
    const written = await this.edits();
    this.prepared.stamps.push(
      ...written.map(({ path }): PreparedState["stamps"][0] => [path, stampOf(this.index.file(path)), true]),
    );
  }

  /** How the files differ from what was checked out and set up. A submodule that was written to ends in `/`. */
  async edits(): Promise<CheckoutEdit[]> {
    if (!this.exists) throw new UserError("the checkout is gone");
    const submodules = this.submodules ?? [];
    // git does not look into the folder of a submodule that is not checked out.
    const filled = submodules.filter((path) => {
      const names = stampOf(this.index.file(path)) === "folder" ? readdirSync(this.index.file(path)) : [];
      return names.length > 0 && !names.includes(".git");
    });
    const all = [
      ...(await this.index.edits(this.prepared.kept)),
      ...filled.map((path): FileEdit => ({ path, kind: "modified" })),
    ];
    const before = new Map(this.prepared.stamps.map(([path, stamp, isFromSetup]) => [path, { stamp, isFromSetup }]));
    // An ignored folder is one path, until a change to .gitignore shows the files in it.
    const isFromSetup = (path: Bytes): boolean =>
      [path, ...foldersOf(path).map((folder) => `${folder}/`)].some((it) => before.get(it)?.isFromSetup);
    return all
      .map((edit) =>
        edit.kind === "modified" && submodules.includes(edit.path) ? { ...edit, path: `${edit.path}/` } : edit,
      )
      .filter(({ path }) => !before.has(path) || before.get(path)?.stamp !== stampOf(this.index.file(path)))
      .map((edit) => ({ ...edit, isFromSetup: isFromSetup(edit.path) }));
  }

  /** Notes the HEAD and the index of its `.git`. The function that it returns tells whether either has changed since. */
  async watchGit(): Promise<() => Promise<boolean>> {
    // Even `git status` rewrites the index, so its entries are compared, and not its bytes.
    const state = async (): Promise<string> =>
      this.privateRepo.head(this.path) + (await this.programsIndex.git(["ls-files", "-sz"], { allow: [128] }));
    const before = await state();
    return async () => (await state()) !== before;
  }

  /** The user's branches that a program tried to move or delete, here or in the user's repository. */
  async movedUserRefs(): Promise<string[]> {
    const moved = await Promise.all([this.protection.movedRefs(), this.privateRepo.movedBranches(this.path)]);
    return [...new Set(moved.flat().map((ref) => ref.replace("refs/heads/", "")))];
  }
}
