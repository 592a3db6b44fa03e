// Who reviews, and on which model.
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import type { ClientId, Route } from "../clients/client.ts";
import { stateFolder } from "../plan/state.ts";
import { decideRoute, installedRole } from "../routing/agents.ts";
import { layersForRun } from "../routing/table.ts";
import { findRepository, inMainCheckout } from "../system/repository.ts";
import { nearestInstall } from "../workspace/locate.ts";

/** The repo's own install, else its main checkout's, else that of the workspace that holds the repo. */
function installFor(folder: string): string | undefined {
  const above = dirname(findRepository(folder)?.top ?? folder);
  const workspace = findRepository(above) || nearestInstall(above) !== above ? undefined : above;
  const twin = inMainCheckout(folder, findRepository(folder));
  return nearestInstall(folder) ?? (twin && existsSync(twin) ? nearestInstall(twin) : undefined) ?? workspace;
}

/** The vendor that did not write the change: by the session that we run in, else by the project's one client. */
export function otherVendor(folder: string): ClientId {
  if (process.env.CLAUDECODE) return "codex";
  if (process.env.CODEX_THREAD_ID) return "claude";
  const root = installFor(folder);
  return root && !existsSync(join(root, stateFolder("claude"))) ? "claude" : "codex";
}

export function reviewerRoute(folder: string, client: ClientId): Route {
  const root = installFor(folder);
  const agent = installedRole(root ?? folder, client, "reviewer");
  const { model, effort } = decideRoute(layersForRun(client, root), "reviewer", agent);
  return { model, effort };
}
