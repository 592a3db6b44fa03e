import { errorCode, UserError } from "../platform/errors.ts";

export interface GitOptions {
  input?: string | Buffer;
  /** Exit codes besides 0 that are an answer rather than a failure. */
  allow?: number[];
}

/** Runs a short git command in `folder` and returns what it printed. It leaves execa out, to start quickly. */
export function git(folder: string, args: string[], options: GitOptions = {}): string {
  const { spawnSync } = require("node:child_process") as typeof import("node:child_process");
  const { error, status, stdout, stderr } = spawnSync("git", ["-C", folder, ...args], {
    input: options.input,
    encoding: "utf8",
    maxBuffer: 2 ** 29,
  });
  if (errorCode(error) === "ENOENT") throw new UserError("git is not on PATH. Install git and run this again.");
  if (status === 0 || options.allow?.includes(status ?? -1)) return stdout;
  throw new UserError(`git ${args.join(" ")} failed in ${folder}: ${stderr?.trim() || error?.message}`);
}

/** Splits the output of a git command run with `-z`. */
export function nulSeparated(output: string): string[] {
  return output.split("\0").slice(0, -1);
}

/** The top folder of each work tree of the repository around `folder`. */
export function workTrees(folder: string): string[] {
  return git(folder, ["worktree", "list", "--porcelain"]).match(/(?<=^worktree ).*/gm) ?? [];
}
