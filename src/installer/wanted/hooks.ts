import { GIT_HOOK_PACKS, type GitHook, type Obstacles } from "../../hooks/wiring.ts";
import type { Draft } from "../plan/draft.ts";
import { type Goal, staysInstalled } from "../plan/goal.ts";
import type { Target } from "../target.ts";
import { planFeatureSettings } from "./feature-settings.ts";

/** Adds the git hooks that the goal's packs need to the draft, and takes out of git what they no longer do. */
export async function planGitHooks(draft: Draft, goal: Goal, target: Target): Promise<Obstacles> {
  await planFeatureSettings(draft, goal, target);
  const { root, repository } = target;
  const packs = goal.clients.flatMap(({ packs, state }) => [...packs, ...(state?.packs ?? [])]);
  const hooks = (Object.keys(GIT_HOOK_PACKS) as GitHook[]).filter((hook) => packs.includes(GIT_HOOK_PACKS[hook]));
  if (hooks.length === 0) return {};
  if (repository) {
    const planner = new (await import("../git-hooks/plan.ts")).GitHookPlanner(draft, goal, root, repository);
    planner.plan(hooks);
    draft.warnings.push(...Object.values(planner.obstacles));
    return planner.obstacles;
  }
  if (goal.clients.some(staysInstalled)) {
    draft.warnings.push(
      `This is not a git repository, so there is no ${hooks.join(" or ")} check. Run this again after git init.`,
    );
  }
  return {};
}
