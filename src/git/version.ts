import { UserError } from "../platform/errors.ts";
import { isNewer } from "../platform/version.ts";
import { git } from "./run.ts";

/** Older ones ignore settings that keep a run off the user's branches. */
export const MIN_GIT = "2.34";

/** Why the git on PATH will not do, or undefined if it will. */
export function gitVersionProblem(): string | undefined {
  const version = /\d+\.\d+/.exec(git("/", ["--version"]))?.[0] ?? "0.0";
  if (!isNewer(MIN_GIT, version)) return undefined;
  return `git ${version} is too old: domestique needs git ${MIN_GIT} or later. Upgrade git.`;
}

export function requireGitVersion(): void {
  const problem = gitVersionProblem();
  if (problem) throw new UserError(problem);
}
