import type { ClientId, Mode } from "../clients/client.ts";
import type { JsonEntry } from "../merge/json-entries.ts";
import type { Draft } from "../plan/draft.ts";
import type { Goal } from "../plan/goal.ts";
import type { Target } from "../workspace/target.ts";

/** The hooks that these packs need in a client's settings. */
export function hookEntries(_client: ClientId, _packs: string[], _mode: Mode): JsonEntry[] {
  return [];
}

/** Adds the git hooks that the goal's packs need to the draft, and takes out those that they no longer do. */
export async function planGitHooks(_draft: Draft, _goal: Goal, _target: Target): Promise<void> {}
