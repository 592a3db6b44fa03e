import { join, relative } from "node:path";
import type { Feature } from "../../features/feature.ts";
import { featuresOf } from "../../features/index.ts";
import { findRepository } from "../../git/repository.ts";
import { builtInPacks } from "../../packs/catalog.ts";
import { readInstall } from "../../state/installed.ts";
import type { Draft } from "../plan/draft.ts";
import { type Goal, staysInstalled } from "../plan/goal.ts";
import type { Target } from "../target.ts";

/** The features of the built-in packs among these. */
export async function builtInFeatures(packs: string[]): Promise<Feature[]> {
  return featuresOf((await builtInPacks()).filter(({ name }) => packs.includes(name)));
}

/** The packs of the same install in the clone's other work trees. */
export async function packsElsewhere(root: string, top: string): Promise<string[]> {
  const others = (await import("../../git/run.ts")).workTrees(top).filter((other) => other !== top);
  const installs = others.flatMap((other) => readInstall(join(other, relative(top, root)), findRepository(other)));
  // A guest's work tree counts only if it has files of its own.
  return installs
    .filter(({ filesRoot, paths }) => filesRoot !== root && paths.length > 0)
    .flatMap(({ choices }) => choices.packs);
}

/** Removes what a feature keeps in git's directory, once no work tree has the feature. */
export async function planFeatureSettings(
  draft: Draft,
  { clients }: Goal,
  { root, repository }: Target,
): Promise<void> {
  const before = await builtInFeatures(clients.flatMap(({ state }) => state?.packs ?? []));
  const after = await builtInFeatures(clients.filter(staysInstalled).flatMap(({ packs }) => packs));
  for (const feature of before) {
    if (!repository || !feature.setting || after.includes(feature)) continue;
    const path = relative(root, feature.setting.path(repository));
    if (draft.read(path) === undefined) continue;
    if ((await builtInFeatures(await packsElsewhere(root, repository.top))).includes(feature)) continue;
    draft.write(path, undefined, { local: true });
    draft.changes.push({ path, action: "removed", note: feature.setting.title, local: true });
  }
}
