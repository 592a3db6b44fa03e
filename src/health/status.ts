// How an install stands, as data. It loads no parser, so that it costs no more than a run with nothing to do.
import { readFileSync, statSync } from "node:fs";
import type { ClientId, Mode, Route } from "../clients/client.ts";
import { preview } from "../install/sync.ts";
import type { ClientGoal } from "../plan/goal.ts";
import type { Change, Standing } from "../plan/plan.ts";
import type { Target } from "../workspace/target.ts";
import { type Install, rolesOf } from "./install.ts";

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
  note?: string;
}

export const WORST_FIRST: Standing[] = ["conflicted", "missing", "outdated", "edited", "current"];

/** The pin that the file holds now, which may be the user's edit. */
function pinIn(path: string): Route {
  const [keys = ""] = readFileSync(path, "utf8").split(/\n---|"""|'''/, 1);
  const value = (key: string): string | undefined => {
    const [, found] = new RegExp(`^${key}[ \\t]*[:=][ \\t]*["']?([^\\s"'#]+)`, "m").exec(keys) ?? [];
    return found === "inherit" ? undefined : found;
  };
  return { model: value("model"), effort: value("(?:model_reasoning_)?effort") };
}

export function clientStatus(client: ClientGoal, target: Target): ClientStatus {
  const pins = rolesOf(client)
    .filter(({ path }) => statSync(target.absolute(path), { throwIfNoEntry: false })?.isFile())
    .map(({ role, path }) => ({ role, ...pinIn(target.absolute(path)) }));
  return { id: client.id, mode: client.mode, teams: client.fate === "visit", packs: client.packs, pins };
}

/** A change that the planner gives no standing, such as one to the exclude file, is judged by its action. */
function standingOf({ standing, action }: Change): Standing | undefined {
  if (standing) return standing;
  if (action === "backed-up" || action === "kept") return undefined;
  if (action === "conflicted") return action;
  return action === "skipped" ? "current" : action === "created" ? "missing" : "outdated";
}

function noteOn({ action, standing, note }: Change): string | undefined {
  if (action === "removed" || (action === "kept" && standing === "outdated")) return "no longer wanted";
  if (standing === "current" || standing === "edited") return action === "kept" ? note : undefined;
  return action === "merged" && !note ? "has your edits too" : note;
}

export const isGitHook = ({ note }: FileStatus): boolean => note === "git hook";

/** Each file once, by the worst of its entries. */
export function fileStatuses(changes: Change[] = []): FileStatus[] {
  const files = new Map<string, FileStatus>();
  for (const change of changes) {
    const [standing, known] = [standingOf(change), files.get(change.path)];
    if (!standing || (known && WORST_FIRST.indexOf(known.standing) <= WORST_FIRST.indexOf(standing))) continue;
    files.set(change.path, { path: change.path, standing, note: noteOn(change) });
  }
  return [...files.values()];
}

/** How the files of a team's install stand. A guest's own plan leaves them out, since it may not change them. */
export async function teamsFiles({ target, clients }: Install): Promise<FileStatus[]> {
  const platforms = clients.filter(({ fate }) => fate === "visit").map(({ id }) => id);
  if (platforms.length === 0) return [];
  const { plan } = await preview(target, { platforms, guest: false });
  const theirs = plan.changes.filter((change) => change.clients?.some((id) => platforms.includes(id)));
  return fileStatuses(theirs).map((file) => ({ ...file, note: "the team's" }));
}
