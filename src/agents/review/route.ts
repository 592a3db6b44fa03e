// Who reviews, and on which model.
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { ClientId, Route } from "../../clients/client.ts";
import { installFor } from "../../project/locate.ts";
import { decideRoute, installedRole } from "../../project/roles.ts";
import { layersForRun } from "../../project/routes/table.ts";
import { stateFolder } from "../../state/state.ts";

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
