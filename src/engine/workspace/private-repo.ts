import { cpSync, existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Repository } from "../../git/repository.ts";
import { gitAsync } from "../../git/run.ts";
import { readIfExists, realFolder } from "../../platform/files.ts";
import { removeFolder } from "../../platform/temp.ts";
import { withoutUrlLogins } from "../../sandbox/credentials.ts";
import { type Bytes, decode } from "../../text/bytes.ts";
import { gitQuoted, literalPattern } from "../../text/quoting.ts";
import { shortHash } from "./files.ts";
import { NO_PUSH } from "./ref-protection.ts";

const WORK_BRANCH = "refs/heads/domestique-task";
/** The user's settings that decide how files are stored, who commits, and where submodules and missing objects come from. */
const SHARED_SETTINGS = `^(${[
  "core\\.(repositoryformatversion|autocrlf|eol|symlinks|ignorecase|precomposeunicode|excludesfile|hookspath)",
  "extensions\\.(objectformat|partialclone)",
  "user\\.(name|email)",
  "filter\\..*",
  "submodule\\..*\\.url",
  "remote\\..*\\.(url|promisor|partialclonefilter)",
].join("|")})$`;
/** What git and its filters read from the git directory. git-crypt needs its key to compare an encrypted file. */
const SHARED_FILES = ["shallow", "info/attributes", "git-crypt"];
const PRE_PUSH = "#!/bin/sh\necho 'domestique: a task may not push' >&2\nexit 1\n";

async function sharedSettings(repo: Repository): Promise<string> {
  const listed = await gitAsync(repo.top, ["config", "--show-scope", "-z", "--get-regexp", SHARED_SETTINGS]);
  const entries = [...listed.matchAll(/(\w+)\0(\w+)\.(?:([^\n\0]*)\.)?(\w+)(?:\n([^\0]*))?\0/g)];
  // Only a partial clone keeps a remote: the one that it fetches old file versions from.
  const promisors = entries.filter(([, , , , key]) => key === "promisor").map(([, , , name]) => name);
  return entries
    .filter(([, scope, section, name]) => scope !== "command" && (section !== "remote" || promisors.includes(name)))
    .map(([, , section, subsection, key, value = "true"]) => {
      // The user's hooks are set aside only if there are any, since hook installers refuse to work under this setting.
      const kept = key === "hookspath" ? ".git/hooks" : value;
      return withoutUrlLogins(
        `[${section}${subsection ? ` ${gitQuoted(subsection)}` : ""}]\n${key} = ${gitQuoted(kept)}\n`,
      );
    })
    .join("");
}

function readGitFile(checkoutPath: string, name: string): Bytes {
  return readIfExists(join(checkoutPath, ".git", name), "latin1") ?? "";
}

/**
 * What a program in a checkout finds as `.git`: a throwaway repository that borrows the user's objects and has copies
 * of their refs. Whatever it commits, stashes or configures stays there, and the gate never reads it.
 */
export class PrivateRepo {
  private readonly packedRefs: Bytes;

  private constructor(
    private readonly repo: Repository,
    private readonly refs: Map<string, string>,
    private readonly config: string,
  ) {
    this.packedRefs = [...refs].map(([name, oid]) => `${oid} ${name}\n`).join("");
  }

  static async create(repo: Repository, refs: Map<string, string>): Promise<PrivateRepo> {
    return new PrivateRepo(repo, refs, `${await sharedSettings(repo)}${NO_PUSH}[gc]\nauto = 0\n`);
  }

  /** Changes when the user's line-ending or filter settings do. */
  get settingsHash(): string {
    return shortHash([readIfExists(join(this.repo.commonDir, "info/attributes")), this.config]);
  }

  /** Writes it afresh, on a branch of its own at `head`. */
  write(checkoutPath: string, head: string): void {
    const gitDir = join(checkoutPath, ".git");
    removeFolder(gitDir);
    for (const folder of ["objects/info", "refs/heads", "info", "hooks"])
      mkdirSync(join(gitDir, folder), { recursive: true });
    const files = {
      HEAD: `ref: ${WORK_BRANCH}\n`,
      [WORK_BRANCH]: `${head}\n`,
      config: this.config,
      "objects/info/alternates": `${join(this.repo.commonDir, "objects")}\n`,
    };
    for (const [name, text] of Object.entries(files)) writeFileSync(join(gitDir, name), text);
    writeFileSync(join(gitDir, "hooks/pre-push"), PRE_PUSH, { mode: 0o755 });
    writeFileSync(join(gitDir, "packed-refs"), this.packedRefs, "latin1");
    this.exclude(checkoutPath, []);
    for (const name of SHARED_FILES.filter((it) => existsSync(join(this.repo.commonDir, it))))
      cpSync(join(this.repo.commonDir, name), join(gitDir, name), { recursive: true, dereference: true });
  }

  /** Makes git ignore `paths` there, as well as what the user excludes. */
  exclude(checkoutPath: string, paths: string[]): void {
    const usersOwn = readIfExists(join(this.repo.commonDir, "info/exclude")) ?? "";
    const lines = [usersOwn, ...paths.map((path) => `/${literalPattern(path)}`), ""];
    const file = join(checkoutPath, ".git/info/exclude");
    // An install script has run by now, and a link that it left must not lead our write out of the checkout.
    if (realFolder(dirname(file)) !== dirname(file)) return;
    rmSync(file, { force: true });

    writeFileSync(file, lines.join("\n"));
  }

  /** Equal between two readings unless a program has committed, or switched branches. */
  head(checkoutPath: string): string {
    return readGitFile(checkoutPath, "HEAD") + readGitFile(checkoutPath, WORK_BRANCH);
  }

  /** The copies of the user's branches that a program has moved or deleted. */
  async movedBranches(checkoutPath: string): Promise<string[]> {
    const gitDir = join(checkoutPath, ".git");
    if (!existsSync(join(gitDir, "refs/heads"))) return [];
    const onlyOurs = existsSync(join(gitDir, WORK_BRANCH)) && readdirSync(join(gitDir, "refs/heads")).length === 1;
    if (onlyOurs && readGitFile(checkoutPath, "packed-refs") === this.packedRefs) return [];
    const args = ["--git-dir", gitDir, "show-ref", "--heads"];
    const now = new Set((await gitAsync(this.repo.top, args, { allow: [1, 128], encoding: "latin1" })).split("\n"));
    const moved = [...this.refs].filter(([name, oid]) => name.startsWith("refs/heads/") && !now.has(`${oid} ${name}`));
    return moved.map(([name]) => decode(name));
  }
}
