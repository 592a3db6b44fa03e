// Which files are source, as opposed to the notes, jobs, logs and build output that the orchestrator may write.

import { existsSync } from "node:fs";
import { join, relative } from "node:path";
import { ancestors, findRepository, type Repository } from "../../git/repository.ts";
import { git } from "../../git/run.ts";
import { mayBeIgnored } from "../../git/screen.ts";
import type { Effect } from "../../hooks/shell/effects.ts";
import { realPathSoFar } from "../../platform/files.ts";
import { bookkeepingPaths, isClientConfig, isInPromptFolder, type PathTest } from "../../project/own-paths.ts";

const NOTES = [
  /(?:^|\/)\.git(?:\/|$)/,
  /\.(?:md|markdown|log)$/i,
  /(?:^|\/)(?:PLAN|GOAL)_[^/]*$/,
  /^(?:(?:tasks|notes|plans)\/.*|notes|plan|todo)\.(?:txt|json)$/i,
  /(?:^|[/.-])job(?:[.-][^/]*)?\.(?:jsonc?|ya?ml)$/,
];

/** The endings of files that people keep a command's output in, except for the files that builds read. */
export const LOG_FILE: RegExp =
  /(?<!requirements[\w-]*|CMakeLists|package|[tj]sconfig|pom)\.(?:txt|out|json|jsonl|xml|csv|diff|patch|tmp)$/i;

export async function orchestratorPaths(): Promise<PathTest> {
  const tests = [await bookkeepingPaths(), isClientConfig, isInPromptFolder];
  return (path) => NOTES.some((pattern) => pattern.test(path)) || tests.some((test) => test(path));
}

/** The work tree of the repository that holds a real path, if any does. */
function workTreeOf(real: string, { commonDir }: Repository): string | undefined {
  return ancestors(real).find(
    (folder) => existsSync(join(folder, ".git")) && findRepository(folder)?.commonDir === commonDir,
  );
}

const isIgnored = (top: string, path: string): boolean =>
  git(top, ["check-ignore", "--", `./${path}`], { allow: [1, 128] }) !== "";
const isTracked = (top: string, path: string): boolean => git(top, ["ls-files", "--", `:(literal)${path}`]) !== "";

/** The first source file that these effects change, by its path in its work tree. */
export async function changedSource(effects: Effect[], repository: Repository): Promise<string | undefined> {
  const logs = effects.filter((effect) => effect.kind === "write" && effect.isLog).map(({ path }) => path);
  const isOrchestrators = await orchestratorPaths();
  for (const effect of effects) {
    const real = realPathSoFar(effect.path);
    const top = workTreeOf(real, repository);
    if (!top) continue;
    if (effect.kind === "discard") return "the work tree";
    const path = relative(top, real) || ".";
    const removesNothing = effect.kind === "remove" && effect.recursive && !existsSync(real) && !/[*?[{]/.test(path);
    if (removesNothing || isOrchestrators(path)) continue;
    const isLog = LOG_FILE.test(path) && logs.includes(effect.path) && !isTracked(top, path);
    if (!isLog && !(mayBeIgnored({ ...repository, top }, [real]) && isIgnored(top, path))) return path;
  }
  return undefined;
}
