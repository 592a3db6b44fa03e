import { relative } from "node:path";
import type { ClientId, Mode } from "../../clients/client.ts";
import type { HookEvent } from "../../clients/hook-client.ts";
import { HOOK_CLIENTS } from "../../clients/hooks.ts";
import type { Repository } from "../../git/repository.ts";
import { GIT_HOOK_PACKS, type GitHook, type Obstacles, PACKS_BY_EVENT, WIDER_PATH } from "../../hooks/wiring.ts";
import type { JsonEntry } from "../../text/json-edit/entries.ts";
import type { Draft } from "../plan/draft.ts";
import { type Goal, staysInstalled } from "../plan/goal.ts";
import type { Target } from "../target.ts";

const TIMEOUT_SECONDS = 60;
const MISSING = "domestique is not installed or did not start, so its guards are off in this session.";
const MISSING_NOTICE = JSON.stringify({
  systemMessage: MISSING,
  hookSpecificOutput: { hookEventName: "SessionStart", additionalContext: MISSING },
});

/**
 * The hooks that these packs need in a client's settings. A plugin has no install to read the packs from, so
 * `namePacks` puts them in the command.
 */
export function hookEntries(client: ClientId, packs: string[], mode: Mode, { namePacks = false } = {}): JsonEntry[] {
  const named = packs.filter((pack) => /^[\w-]+$/.test(pack)).join(",");
  const option = namePacks ? ` --packs ${named}` : mode === "global" ? " --global" : "";
  const events = Object.keys(PACKS_BY_EVENT) as HookEvent[];
  return events
    .filter((event) => PACKS_BY_EVENT[event].some((pack) => packs.includes(pack)))
    .map((event) => {
      // The command always exits 0: a client reads 2 as "block", and warns about the rest.
      const otherwise = event === "SessionStart" ? `echo '${MISSING_NOTICE}'` : "true";
      const command = `${WIDER_PATH} domestique hook ${client}${option} 2>/dev/null || ${otherwise}`;
      const matcher = HOOK_CLIENTS[client].matchers[event];
      const hooks = [{ type: "command", command, timeout: TIMEOUT_SECONDS }];
      return { at: ["hooks", event], value: matcher ? { matcher, hooks } : { hooks } };
    });
}

/** Fleet mode leaves with its pack, or it would be on again, unasked, after the next install. */
async function planFleetMode(draft: Draft, { clients }: Goal, root: string, repository: Repository): Promise<void> {
  const isKept = clients.some((client) => staysInstalled(client) && client.packs.includes("fleet"));
  if (isKept || !clients.some(({ state }) => state?.packs.includes("fleet"))) return;
  const path = relative(root, (await import("../../features/fleet/mode.ts")).fleetModePath(repository));
  const { hasPackElsewhere } = await import("../git-hooks/work-trees.ts");
  if (draft.read(path) === undefined || hasPackElsewhere(repository, root, "fleet")) return;
  draft.write(path, undefined, { local: true });
  draft.changes.push({ path, action: "removed", note: "fleet mode", local: true });
}

/** Adds the git hooks that the goal's packs need to the draft, and takes out of git what they no longer do. */
export async function planGitHooks(draft: Draft, goal: Goal, { root, repository }: Target): Promise<Obstacles> {
  if (repository) await planFleetMode(draft, goal, root, repository);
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
