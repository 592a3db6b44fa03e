import { spawn } from "node:child_process";
import { existsSync, readdirSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { findRepository, type Repository } from "../../git/repository.ts";
import { errorCode, UserError } from "../../platform/errors.ts";

export interface GitCall {
  cwd?: string;
  input?: string;
  env?: Record<string, string>;
  /** Exit codes besides 0 that are an answer rather than a failure. */
  allow?: number[];
}

/** None of the user's hooks run, and no setting may hide a change or leave part of the tree out. */
const SETTINGS = [
  ...["core.hooksPath=/dev/null", "core.fsmonitor=", "core.untrackedCache=false", "core.ignoreStat=false"],
  ...["core.splitIndex=false", "core.safecrlf=false", "submodule.recurse=false", "log.showSignature=false"],
  ...["core.trustctime=true", "core.checkStat=default"],
].flatMap((setting) => ["-c", setting]);

/** Runs git without blocking the other tasks. Input and output are `Bytes`, since a path need not be UTF-8. */
export function gitIn(repo: Repository, args: string[], call: GitCall = {}): Promise<string> {
  const { cwd = repo.top, input, env, allow } = call;
  return new Promise((resolve, reject) => {
    const child = spawn("git", [...SETTINGS, ...args], {
      cwd,
      env: { ...process.env, GIT_OPTIONAL_LOCKS: "0", ...env },
      stdio: [input === undefined ? "ignore" : "pipe", "pipe", "pipe"],
      // Ctrl-C must not reach git while we save the run.
      detached: true,
    });
    const [output, errors]: [Buffer[], Buffer[]] = [[], []];
    child.stdout?.on("data", (chunk) => output.push(chunk));
    child.stderr?.on("data", (chunk) => errors.push(chunk));
    child.stdin?.on("error", () => {}).end(input ?? "", "latin1");
    child.on("error", (error) => {
      const missing = errorCode(error) === "ENOENT" && existsSync(cwd);
      reject(missing ? new UserError("git is not on PATH. Install git and run this again.") : error);
    });
    child.on("close", (code) => {
      if (code === 0 || allow?.includes(code ?? -1)) return resolve(Buffer.concat(output).toString("latin1"));
      const command = args.find((arg) => /^[a-z-]+$/.test(arg) && !arg.startsWith("-"));
      reject(new UserError(`git ${command} failed: ${Buffer.concat(errors).toString().trim()}`));
    });
  });
}

export function repositoryAt(folder: string): Repository {
  // A git hook or alias sets these, and they would aim every worker's git at the user's checkout.
  for (const name of ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"]) delete process.env[name];
  const repo = existsSync(folder) ? findRepository(realpathSync(folder)) : undefined;
  if (!repo) throw new UserError(`${folder} is not in a git repository. Run this in one, or run \`git init\` first.`);
  return repo;
}

/** The git directory of each of the user's checkouts. */
export function gitFolders({ commonDir }: Repository): string[] {
  const linked = join(commonDir, "worktrees");
  return [commonDir, ...(existsSync(linked) ? readdirSync(linked) : []).map((name) => join(linked, name))];
}

/** The commit of every branch and tag, by full name. */
export async function readRefs(repo: Repository): Promise<Map<string, string>> {
  const format = "--format=%(refname) %(objectname)";
  const lines = await gitIn(repo, ["for-each-ref", format, "refs/heads", "refs/remotes", "refs/tags"]);
  return new Map(linesOf(lines).map((line) => line.split(" ") as [string, string]));
}

export function linesOf(output: string): string[] {
  return output.split("\n").filter(Boolean);
}

export async function isAncestor(repo: Repository, commit: string, of: string): Promise<boolean> {
  return commit === of || (await gitIn(repo, ["rev-list", "-1", commit, `^${of}`, "--"])) === "";
}
