// What has changed in a work tree. It is read through an index of our own, so the user's index is never written, and
// what an agent has staged or committed has no say.
import { copyFileSync, existsSync, readdirSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { ignoring, UserError } from "../platform/errors.ts";
import { withTempFolder } from "../platform/temp.ts";
import { type Bytes, decode, encode } from "../text/bytes.ts";
import { findRepository, type Repository } from "./repository.ts";
import { type GitOptions, gitAsync, nulSeparated } from "./run.ts";

/** A path that differs from the index. A folder that is ignored, or is a repository, is one edit and ends in `/`. */
export interface FileEdit {
  path: Bytes;
  kind: "added" | "modified" | "deleted" | "ignored";
}

const KINDS: Record<string, FileEdit["kind"]> = { "?": "added", "!": "ignored", D: "deleted" };

/** git compares file times with the index's own, so a copy must keep it. */
export function copyIndex(from: string, to: string): void {
  const { atime, mtime } = statSync(from);
  copyFileSync(from, to);
  utimesSync(to, atime, mtime);
}

/** A folder seen as a work tree of the repository at `gitDir`, through the index at `indexFile`. */
export class PrivateIndex {
  constructor(
    readonly gitDir: string,
    private readonly top: string,
    readonly indexFile: string,
    private readonly settings: string[] = [],
  ) {}

  /** Input and output are `Bytes`, since a path need not be UTF-8. */
  git(args: string[], options: GitOptions = {}): Promise<Bytes> {
    const env = { GIT_DIR: this.gitDir, GIT_WORK_TREE: this.top, GIT_INDEX_FILE: this.indexFile };
    // With core.ignoreCase, git sees no change when button.js becomes Button.js.
    const settings = ["core.ignoreCase=false", ...this.settings].flatMap((setting) => ["-c", setting]);
    return gitAsync(this.top, [...settings, ...args], { ...options, env, encoding: "latin1" });
  }

  /** The absolute name of a path, for `node:fs`. */
  file(path: Bytes): Buffer {
    return Buffer.from(`${encode(this.top)}/${path}`, "latin1");
  }

  /** `except` names paths that are not looked at, such as `node_modules`. */
  async edits(except: string[] = []): Promise<FileEdit[]> {
    const flags = ["--porcelain", "-z", "-uall", "--ignored=matching", "--no-renames", "--ignore-submodules=none"];
    const pathspecs = except.map((path) => `:(exclude,literal)${path}`);
    const edits = nulSeparated(await this.git(["status", ...flags, "--", ...pathspecs]))
      // The first column compares the index with HEAD, which is beside the point.
      .filter((entry) => entry[1] !== " ")
      .map((entry): FileEdit => ({ path: entry.slice(3), kind: KINDS[entry.charAt(1)] ?? "modified" }))
      // git lists an ignored folder even if a pathspec excludes it.
      .filter(({ path }) => !except.includes(decode(path).replace(/\/$/, "")));
    const renamed = await this.renamedByCase(edits);
    return [
      ...edits.filter(({ path }) => !renamed.includes(path)),
      ...renamed.map((path): FileEdit => ({ path, kind: "deleted" })),
    ];
  }

  /** Where the file system ignores case, git still finds button.js after it has become Button.js. */
  private async renamedByCase(edits: FileEdit[]): Promise<Bytes[]> {
    const folded = (path: Bytes): string => decode(path).toLowerCase();
    const added = new Set(edits.filter(({ kind }) => kind === "added").map(({ path }) => folded(path)));
    if (added.size === 0 || !existsSync(join(this.top, ".GIT"))) return [];
    const isSpelledSo = (path: Bytes): boolean =>
      path.split("/").every((name, depth, names) => {
        const folder = this.file(names.slice(0, depth).join("/"));
        return ignoring(["ENOENT", "ENOTDIR"], () => readdirSync(folder, "latin1"))?.includes(name);
      });
    return nulSeparated(await this.git(["ls-files", "-z"])).filter(
      (path) => added.has(folded(path)) && !isSpelledSo(path),
    );
  }

  /** Puts edits of files into the index, and their content into the repository. */
  async record(edits: FileEdit[]): Promise<void> {
    const update = async (flags: string[], some: FileEdit[]): Promise<Bytes> =>
      some.length === 0
        ? ""
        : this.git(["update-index", ...flags, "-z", "--stdin"], {
            input: some.map(({ path }) => `${path}\0`).join(""),
          });
    const written = edits.filter(({ kind }) => kind !== "deleted");
    await update(
      ["--force-remove"],
      edits.filter(({ kind }) => kind === "deleted"),
    );
    const log = await update(["--add", "--remove", "--replace", "--verbose"], written);
    // git passes over a name such as `git~1` without failing.
    if ((log.match(/^(?:add|remove) '/gm)?.length ?? 0) < written.length)
      throw new UserError("a file has a name that it reserves");
  }
}

export async function treeOf({ top }: Repository, commit: string): Promise<string> {
  return (await gitAsync(top, ["rev-parse", `${commit}^{tree}`])).trim();
}

/** Gives `use` the user's work tree through an index of our own. That holds `base`, or else what theirs does. */
export function withPrivateIndex<Result>(
  repo: Repository,
  base: string | undefined,
  use: (index: PrivateIndex) => Promise<Result>,
): Promise<Result> {
  return withTempFolder(async (scratch) => {
    const index = new PrivateIndex(repo.gitDir, repo.top, join(scratch, "index"));
    // Starting from a copy saves reading each file that has not changed.
    if (existsSync(join(repo.gitDir, "index"))) copyIndex(join(repo.gitDir, "index"), index.indexFile);
    if (base) await index.git(["read-tree", "--reset", base]);
    return use(index);
  });
}

export interface SnapshotOptions {
  /** The commit or tree that the edits are applied to. By default it is what the user's index holds. */
  base?: string;
  /** Which edits count. Paths are from the top of the work tree. */
  only?(path: string, kind: FileEdit["kind"]): boolean;
}

/** Stores the files of the work tree around `folder`, tracked or not, and returns their tree. Ignored files are left out. */
export async function snapshotTree(folder: string, { base, only = () => true }: SnapshotOptions = {}): Promise<string> {
  const repo = findRepository(folder);
  if (!repo) throw new UserError(`${folder} is not in a git repository. Run \`git init\` first.`);
  return withPrivateIndex(repo, base, async (index) => {
    const edits = await index.edits();
    await index.record(
      edits.filter(({ path, kind }) => kind !== "ignored" && only(decode(path), kind) && !path.endsWith("/")),
    );
    return (await index.git(["write-tree"])).trim();
  });
}
