import { RunFolder, RunLog } from "../../engine/records/log.ts";
import { runNames } from "../../engine/records/names.ts";
import type { Repository } from "../../git/repository.ts";
import { UserError } from "../../platform/errors.ts";

/** Newest first. With `name`, which may also be a branch's, that run alone. */
export async function findRuns(repo: Repository, name?: string): Promise<RunLog[]> {
  const names = runNames(repo);
  const candidates = name && names.includes(name) ? [name] : names;
  const logs = await Promise.all(candidates.map((it) => RunLog.open(new RunFolder(repo, it))));
  const runs = logs.filter(
    ({ folder, state: { invocation } }) => invocation && [folder.name, invocation.branch, undefined].includes(name),
  );
  if (name && runs.length === 0) throw new UserError(`There is no run called ${name}. \`domestique runs\` lists them.`);
  return runs.sort((a, b) => b.state.updatedAt - a.state.updatedAt);
}

/** A script that asks after last night's run must not be told of this morning's session. */
export function isUnattended({ state }: RunLog): boolean {
  return state.invocation?.driver === "run";
}

/** The run of that name, or else the latest: if there is one, the latest that `isPreferred`. */
export async function findRun(
  repo: Repository,
  name?: string,
  isPreferred = (_: RunLog): boolean => true,
): Promise<RunLog> {
  const runs = await findRuns(repo, name);
  const run = runs.find(isPreferred) ?? runs[0];
  if (!run) throw new UserError("There are no runs in this repository. Start one with `domestique run`.");
  return run;
}
