// How an install stands, as data.

import { join } from "node:path";
import { readAgent } from "../../clients/agent-file.ts";
import type { Mode, Route } from "../../clients/client.ts";
import type { ClientId } from "../../clients/index.ts";
import { CLIENTS } from "../../clients/index.ts";
import { isGuest } from "../../installer/mode/mode.ts";
import type { ClientGoal } from "../../installer/plan/goal.ts";
import type { PlanChange, Standing } from "../../installer/plan/plan.ts";
import { preview } from "../../installer/preview.ts";
import type { Target } from "../../installer/target.ts";
import { readInstall } from "../../state/installed.ts";
import { type Install, rolesOf } from "../health/install.ts";

export interface ClientStatus {
  id: ClientId;
  mode: Mode;
  /** A guest is using the install that the team committed. */
  teams: boolean;
  packs: string[];
  pins: ({ role: string } & Route)[];
}

export interface FileStatus {
  path: string;
  standing: Standing;
  reason?: PlanChange["reason"];
  note?: string;
}

export const TEAMS_NOTE = "the team's";

export const WORST_FIRST: Standing[] = ["conflicted", "missing", "outdated", "edited", "current"];

export async function clientStatus(client: ClientGoal, target: Target): Promise<ClientStatus> {
  // In a work tree that has no files of a guest yet, runs use those of the main checkout.
  const filesRoot = isGuest(client) && readInstall(target.root, target.repository, [client.id])[0]?.filesRoot;
  const pins = rolesOf(client).map(async ({ role, path }) => {
    const agent = await readAgent(CLIENTS[client.id], filesRoot ? join(filesRoot, path) : target.absolute(path));
    // A file that is missing or does not parse pins nothing.
    return agent && "name" in agent ? [{ role, model: agent.model, effort: agent.effort }] : [];
  });
  const { id, mode, ownedByTeam, packs } = client;
  return { id, mode, teams: ownedByTeam, packs, pins: (await Promise.all(pins)).flat() };
}

/** A change that the planner gives no standing, such as one to the exclude file, is judged by its action. */
function standingOf({ standing, action, reason, local }: PlanChange): Standing | undefined {
  // A guest's state changes with each edit, which is no reason to call the install outdated.
  if (reason === "state" && local) return undefined;
  if (standing) return standing;
  if (action === "backed-up" || action === "kept") return undefined;
  if (action === "conflicted") return action;
  return action === "skipped" ? "current" : action === "created" ? "missing" : "outdated";
}

function noteOn({ action, standing, note }: PlanChange): string | undefined {
  if (action === "removed" || (action === "kept" && standing === "outdated")) return "no longer wanted";
  if (standing === "current" || standing === "edited") return action === "kept" ? note : undefined;
  return action === "merged" && !note ? "has your edits too" : note;
}

/** Each file once, by the worst of its entries. */
export function fileStatuses(changes: PlanChange[] = []): FileStatus[] {
  const files = new Map<string, FileStatus>();
  for (const change of changes) {
    const [standing, known] = [standingOf(change), files.get(change.path)];
    if (!standing || (known && WORST_FIRST.indexOf(known.standing) <= WORST_FIRST.indexOf(standing))) continue;
    files.set(change.path, { path: change.path, standing, reason: change.reason, note: noteOn(change) });
  }
  return [...files.values()];
}

/** How the files of a team's install stand. A guest's own plan leaves them out, since it may not change them. */
export async function teamsFiles({ target, clients }: Install): Promise<FileStatus[]> {
  const platforms = clients.filter(({ ownedByTeam }) => ownedByTeam).map(({ id }) => id);
  if (platforms.length === 0) return [];
  const { plan } = await preview(target, { platforms, guest: false });
  const theirs = plan.changes.filter((change) => change.clients?.some((id) => platforms.includes(id)));
  return fileStatuses(theirs).map((file) => ({ ...file, note: TEAMS_NOTE }));
}
