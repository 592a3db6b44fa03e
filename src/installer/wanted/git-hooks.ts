// Which git hooks a run adds and removes, with the facts about the clone that planning them needs.

import { relative } from "node:path";
import { ALL_FEATURES } from "../../features/index.ts";
import { clonePath } from "../../git/repository.ts";
import type { View } from "../../state/view.ts";
import type { Clone } from "../git-hooks/clone.ts";
import type { GitHookGoal, GitHookObstacles } from "../git-hooks/plan.ts";
import { isGuest } from "../mode/mode.ts";
import type { Draft } from "../plan/draft.ts";
import { type ClientGoal, staysInstalled } from "../plan/goal.ts";
import type { InstallRequest } from "../request.ts";
import type { Target } from "../target.ts";
import { builtInFeatures, packsElsewhere } from "./feature-settings.ts";

export interface WantedGitHooks {
  goals: GitHookGoal[];
  /** Undefined outside git, and where there are no goals. */
  clone?: Clone;
}

export async function wantedGitHooks(
  view: View,
  { root, repository }: Target,
  clients: ClientGoal[],
  { uninstall, without = [] }: InstallRequest = {},
): Promise<WantedGitHooks> {
  const staying = clients.filter(staysInstalled);
  const kept = [
    ...(await builtInFeatures(staying.flatMap(({ packs }) => packs))),
    ...staying.flatMap(({ features = [] }) => features),
  ];
  const dropped = clients.flatMap(({ state }) => state?.packs ?? []).concat(without);
  const droppedFeatures = await builtInFeatures(dropped);
  const dropsOwnPack = clients.some(({ state, packRefs }) => (state?.packRefs.length ?? 0) > packRefs.length);
  const forGuest = { isGuest: clients.every(isGuest) };

  const goals: GitHookGoal[] = [];
  for (const feature of ALL_FEATURES) {
    const name = feature.gitHook?.name;
    if (name && kept.includes(feature)) goals.push({ name, action: "install", ...forGuest });
    if (!name || kept.includes(feature) || !repository) continue;
    // Only a removal takes a check away. A run on an old branch, which lacks the pack, leaves it on.
    const isInClone = (): boolean =>
      view.stat(relative(root, clonePath(repository, "hooks", name))).bytes !== undefined;
    if (!droppedFeatures.includes(feature) && !((uninstall || dropsOwnPack) && isInClone())) continue;
    const elsewhere = await builtInFeatures(await packsElsewhere(root, repository.top));
    goals.push({ name, action: elsewhere.includes(feature) ? "removeHere" : "remove", ...forGuest });
  }
  if (goals.length === 0 || !repository) return { goals };
  return { goals, clone: (await import("../git-hooks/clone.ts")).readClone(root, repository) };
}

export async function planGitHooks(draft: Draft, { goals, clone }: WantedGitHooks): Promise<GitHookObstacles> {
  const names = goals.map(({ name }) => name).join(" or ");
  if (names && !clone)
    draft.warnings.push(`This is not a git repository, so there is no ${names} check. Run this again after git init.`);
  if (!clone) return {};
  const obstacles = new (await import("../git-hooks/plan.ts")).GitHookPlanner(draft, clone).plan(goals);
  draft.warnings.push(...Object.values(obstacles));
  return obstacles;
}
