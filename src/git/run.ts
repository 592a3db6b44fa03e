// The one place that starts git.
import { existsSync } from "node:fs";
import { UserError } from "../platform/errors.ts";
import { type ExecOptions, type ExecResult, exec, execSync, failureText } from "../platform/exec.ts";

export interface GitOptions extends Pick<ExecOptions, "input" | "env" | "encoding" | "timeoutMs"> {
  /** Exit codes besides 0 that are an answer rather than a failure. */
  allow?: number[];
  /** Leaves the user's hooks and settings in force, as for a commit in their checkout or a question about hooks. */
  asUser?: boolean;
}

/** None of the user's hooks run, and no setting may hide a change or leave part of the tree out. */
const NEUTRAL_SETTINGS = [
  "core.hooksPath=/dev/null",
  // Newer versions of git also take hooks from their config. These are the two that plumbing commands run.
  "hook.reference-transaction.enabled=false",
  "hook.post-index-change.enabled=false",
  "core.fsmonitor=",
  "core.untrackedCache=false",
  "core.ignoreStat=false",
  "core.splitIndex=false",
  "core.safecrlf=false",
  "core.trustctime=true",
  "core.checkStat=default",
  "submodule.recurse=false",
  "log.showSignature=false",
].flatMap((setting) => ["-c", setting]);

function invocation(folder: string, args: string[], options: GitOptions): [string, string[], ExecOptions] {
  const env = { GIT_OPTIONAL_LOCKS: "0", ...options.env };
  return ["git", [...(options.asUser ? [] : NEUTRAL_SETTINGS), ...args], { ...options, cwd: folder, env }];
}

function outputOf(result: ExecResult, folder: string, args: string[], { allow }: GitOptions): string {
  if (result.exitCode === 0 || allow?.includes(result.exitCode ?? -1)) return result.stdout;
  if (result.failure === "missing") {
    throw new UserError(
      existsSync(folder) ? "git is not on PATH. Install git and run this again." : `${folder} does not exist.`,
    );
  }
  const command = args.find((arg) => /^[a-z][a-z-]*$/.test(arg));
  throw new UserError(`git ${command} failed: ${failureText(result)}`);
}

/** Runs a git command in `folder`, and returns what it printed. */
export function git(folder: string, args: string[], options: GitOptions = {}): string {
  return outputOf(execSync(...invocation(folder, args, options)), folder, args, options);
}

/** The same without blocking, for the engine's parallel tasks. */
export async function gitAsync(folder: string, args: string[], options: GitOptions = {}): Promise<string> {
  return outputOf(await exec(...invocation(folder, args, options)), folder, args, options);
}

/** The same for output of any size, such as a history's patches, which `onOutput` gets piece by piece. */
export async function gitStream(
  folder: string,
  args: string[],
  onOutput: (text: string) => void,
  options: GitOptions = {},
): Promise<void> {
  const [program, allArgs, execOptions] = invocation(folder, args, options);
  outputOf(await exec(program, allArgs, { ...execOptions, onOutput }), folder, args, options);
}

/** Splits the output of a git command run with `-z`. */
export function nulSeparated(output: string): string[] {
  return output.split("\0").slice(0, -1);
}

/** The top folder of each work tree of the repository around `folder`. */
export function workTrees(folder: string): string[] {
  return git(folder, ["worktree", "list", "--porcelain"]).match(/(?<=^worktree ).*/gm) ?? [];
}
