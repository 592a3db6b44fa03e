import { resolve } from "node:path";
import { parseArgs } from "node:util";
import type { Feature } from "../../features/feature.ts";
import { isGitHookActive } from "../../features/git-hook-status.ts";
import { ALL_FEATURES, featuresOf } from "../../features/index.ts";
import { findRepository } from "../../git/repository.ts";
import { Exit, UserError } from "../../platform/errors.ts";
import { realFolder } from "../../platform/files.ts";
import { printError } from "../../platform/output.ts";
import { installedPacks } from "../../project/packs.ts";
import { findProject } from "../../project/project.ts";

/** All work trees and branches share a hook, and some may not have the feature. */
async function rootsWith(feature: Feature, roots: string[]): Promise<string[]> {
  const found: string[] = [];
  for (const root of roots.filter(realFolder)) {
    const project = findProject(root);
    if (project.root === root && featuresOf(await installedPacks(project)).includes(feature)) found.push(root);
  }
  return found;
}

/**
 * Runs the checks of a git hook. Each `--in` names an install, from the top of the work tree. With `--standby` the call
 * comes from git's config, and leaves the checks to the hook's script if that has them.
 */
export async function runGitHook(name: string, args: string[]): Promise<number> {
  const features = ALL_FEATURES.filter(({ gitHook }) => gitHook?.name === name);
  if (features.length === 0)
    throw new UserError("`hook` takes a client's name, pre-commit or pre-push. See `domestique hook --help`.");
  const repository = findRepository(process.cwd());
  if (!repository) throw new UserError(`The ${name} check needs a git work tree.`);
  const { values, positionals } = parseArgs({
    args,
    options: { in: { type: "string", multiple: true }, standby: { type: "boolean" } },
    allowPositionals: true,
  });
  if (values.standby && isGitHookActive(repository, name)) return Exit.done;
  const named = (values.in ?? ["."]).map((folder) => resolve(repository.top, decodeURIComponent(folder)));

  const problems: string[] = [];
  for (const feature of features) {
    const roots = feature.gitHook?.runsOnEveryBranch ? named : await rootsWith(feature, named);
    problems.push(...((await feature.gitHook?.check({ repository, roots, args: positionals })) ?? []));
  }
  for (const problem of problems) printError(problem);
  return problems.length > 0 ? Exit.failed : Exit.done;
}
