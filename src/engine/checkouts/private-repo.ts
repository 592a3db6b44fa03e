import { copyFileSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { digest } from "../../git/fingerprint.ts";
import type { Repository } from "../../git/repository.ts";
import { decode } from "../../text/bytes.ts";
import { gitQuoted } from "../../text/quoting.ts";
import { gitIn, linesOf } from "../git/repo.ts";
import { stampOf } from "./files.ts";
import { NO_PUSH } from "./ref-protection.ts";

const WORK_BRANCH = "refs/heads/domestique-task";
/** The user's settings that decide how files are stored, who commits and where submodules come from. No remote is among them. */
const SHARED_SETTINGS =
  "^(core\\.(repositoryformatversion|autocrlf|eol|symlinks|ignorecase|precomposeunicode|excludesfile|hookspath)|extensions\\.objectformat|user\\.(name|email)|filter\\..*|submodule\\..*\\.url)$";
const PRE_PUSH = "#!/bin/sh\necho 'domestique: a task may not push' >&2\nexit 1\n";

async function sharedSettings(repo: Repository): Promise<string> {
  const listed = decode(await gitIn(repo, ["config", "--show-scope", "-z", "--get-regexp", SHARED_SETTINGS]));
  const entries = [...listed.matchAll(/(\w+)\0(\w+)\.(?:([^\n\0]*)\.)?(\w+)(?:\n([^\0]*))?\0/g)];
  return entries
    .filter(([, scope]) => scope !== "command")
    .map(([, , section, subsection, key, value = "true"]) => {
      // The user's hooks are set aside only if there are any, since hook installers refuse to work under this setting.
      const kept = key === "hookspath" ? ".git/hooks" : value;
      return `[${section}${subsection ? ` ${gitQuoted(subsection)}` : ""}]\n${key} = ${gitQuoted(kept)}\n`;
    })
    .join("");
}

/**
 * What an agent finds as `.git`: a throwaway repository that borrows the user's objects and has copies of their refs.
 * Whatever it commits, stashes or configures stays there, and the gate never reads it.
 */
export class SandboxRepo {
  private constructor(
    private readonly repo: Repository,
    private readonly refs: Map<string, string>,
    private readonly files: Record<string, string>,
  ) {}

  static async create(repo: Repository, refs: Map<string, string>): Promise<SandboxRepo> {
    return new SandboxRepo(repo, refs, {
      HEAD: `ref: ${WORK_BRANCH}\n`,
      config: `${await sharedSettings(repo)}${NO_PUSH}[gc]\nauto = 0\n`,
      "objects/info/alternates": `${join(repo.commonDir, "objects")}\n`,
    });
  }

  /** Changes when the user's line-ending or filter settings do. */
  get settingsHash(): string {
    return stampOf(Buffer.from(join(this.repo.commonDir, "info/attributes"))) + digest(this.files.config ?? "");
  }

  private get packedRefs(): string {
    return [...this.refs].map(([name, oid]) => `${oid} ${name}\n`).join("");
  }

  /** Writes it afresh in `tree`, on a branch of its own at `head`. */
  write(tree: string, head: string): void {
    const gitDir = join(tree, ".git");
    rmSync(gitDir, { recursive: true, force: true });
    for (const folder of ["objects/info", "refs/heads", "info", "hooks"])
      mkdirSync(join(gitDir, folder), { recursive: true });
    for (const [name, text] of Object.entries({ ...this.files, [WORK_BRANCH]: `${head}\n` })) {
      writeFileSync(join(gitDir, name), text);
    }
    writeFileSync(join(gitDir, "hooks/pre-push"), PRE_PUSH, { mode: 0o755 });
    writeFileSync(join(gitDir, "packed-refs"), this.packedRefs, "latin1");
    for (const name of ["shallow", "info/exclude", "info/attributes"]) {
      if (existsSync(join(this.repo.commonDir, name)))
        copyFileSync(join(this.repo.commonDir, name), join(gitDir, name));
    }
  }

  /** Notes HEAD and the index. The function that it returns tells whether either has changed since. */
  watch(tree: string): () => Promise<boolean> {
    const head = (): string => readGitFile(tree, "HEAD") + readGitFile(tree, WORK_BRANCH);
    const before = { head: head(), index: readGitFile(tree, "index") };
    const entries = (index: string): Promise<string> =>
      gitIn(this.repo, ["--git-dir=.git", "ls-files", "-sz"], {
        cwd: tree,
        env: { GIT_INDEX_FILE: `.git/${index}` },
        allow: [128],
      });
    return async () => {
      if (head() !== before.head) return true;
      if (readGitFile(tree, "index") === before.index) return false;
      // Even `git status` rewrites the index, so other bytes need not mean other entries.
      writeFileSync(join(tree, ".git/index-before"), before.index, "latin1");
      return (await entries("index-before")) !== (await entries("index"));
    };
  }

  /** The copies of the user's branches that an agent has moved or deleted. */
  async movedBranches(tree: string): Promise<string[]> {
    const gitDir = join(tree, ".git");
    if (!existsSync(join(gitDir, "refs/heads"))) return [];
    const onlyOurs = existsSync(join(gitDir, WORK_BRANCH)) && readdirSync(join(gitDir, "refs/heads")).length === 1;
    if (onlyOurs && readGitFile(tree, "packed-refs") === this.packedRefs) return [];
    const listed = await gitIn(this.repo, ["--git-dir", gitDir, "show-ref", "--heads"], { allow: [1, 128] });
    const now = new Set(linesOf(listed));
    const moved = [...this.refs].filter(([name, oid]) => name.startsWith("refs/heads/") && !now.has(`${oid} ${name}`));
    return moved.map(([name]) => name);
  }
}

function readGitFile(tree: string, name: string): string {
  const path = join(tree, ".git", name);
  return existsSync(path) ? readFileSync(path, "latin1") : "";
}
