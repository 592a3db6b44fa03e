import { relative } from "node:path";
import { ALL_FEATURES } from "../../features/index.ts";
import { clonePath } from "../../git/repository.ts";
import { literalPattern } from "../../text/quoting.ts";
import type { GitHookGoal, GitHookOutcome } from "../git-hooks/plan.ts";
import type { Draft } from "../plan/draft.ts";
import { type Goal, staysInstalled } from "../plan/goal.ts";
import type { Target } from "../target.ts";
import { builtInFeatures, packsElsewhere, planFeatureSettings } from "./feature-settings.ts";

export async function planGitHooks(draft: Draft, goal: Goal, target: Target): Promise<GitHookOutcome["obstacles"]> {
  await planFeatureSettings(draft, goal, target);
  const { root, repository } = target;
  const { clients } = goal;
  const after = await builtInFeatures(clients.filter(staysInstalled).flatMap(({ packs }) => packs));
  const before = await builtInFeatures(clients.flatMap(({ packs, state }) => [...packs, ...(state?.packs ?? [])]));
  const isGuest = clients.every(({ mode }) => mode === "guest");
  const goals: GitHookGoal[] = [];
  for (const feature of ALL_FEATURES) {
    const name = feature.gitHook?.name;
    if (!name) continue;
    const isLeftOver =
      repository && !clients.some(staysInstalled) && draft.read(relative(root, clonePath(repository, "hooks", name)));
    if (after.includes(feature)) goals.push({ name, action: "install", isGuest });
    else if (repository && (before.includes(feature) || isLeftOver)) {
      const elsewhere = await builtInFeatures(await packsElsewhere(root, repository.top));
      goals.push({ name, action: elsewhere.includes(feature) ? "release" : "remove", isGuest });
    }
  }
  if (goals.length === 0) return {};
  if (!repository) {
    const names = goals.map(({ name }) => name).join(" or ");
    draft.warnings.push(`This is not a git repository, so there is no ${names} check. Run this again after git init.`);
    return {};
  }
  const clone = (await import("../git-hooks/clone.ts")).readClone(root, repository);
  const { obstacles, hidden } = new (await import("../git-hooks/plan.ts")).GitHookPlanner(draft, clone).plan(goals);
  clients.find(staysInstalled)?.hiddenGlobs.push(...hidden.map(literalPattern));
  draft.warnings.push(...Object.values(obstacles));
  return obstacles;
}
