// Stores changed routes, and brings the agents that follow them up to date.
import { existsSync, mkdirSync, realpathSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { CLIENT_IDS, type ClientId } from "../../clients/client.ts";
import { CLIENTS } from "../../clients/index.ts";
import { replaceFile } from "../../installer/apply/apply.ts";
import { withLock } from "../../installer/apply/write-ahead.ts";
import type { Plan } from "../../installer/plan/plan.ts";
import { preview, sync } from "../../installer/sync.ts";
import { globalTarget, type Target } from "../../installer/target.ts";
import { UserError } from "../../platform/errors.ts";
import { pinsOf } from "../../project/roles.ts";
import type { Install, Roster } from "../../project/roster.ts";
import {
  INHERIT,
  type RouteChange,
  type Routes,
  readProjectRoutes,
  readUserRoutes,
  userRoutesPath,
} from "../../project/routes/table.ts";
import { encode } from "../../text/bytes.ts";

export type Scope = "project" | "user";

export function projectInstall({ project }: Roster): Install {
  if (project) return project;
  throw new UserError(
    "There is no install here to hold a project's routes. Run `domestique` first, or pass --user for your own routes.",
  );
}

/** The clients that a scope can hold routes for. */
export function clientsIn(roster: Roster, scope: Scope): ClientId[] {
  return CLIENT_IDS.filter((id) => scope === "user" || projectInstall(roster).states[id]);
}

/** `root` is the project whose agents are about to be rewritten; without it, the user's are. */
function changed(routes: Routes, id: ClientId, changes: RouteChange[], root?: string): Routes {
  const next = new Map(Object.entries(routes));
  for (const { role, route, keepsEffort } of changes.filter(({ client }) => client === id)) {
    const stored = next.get(role);
    // The model `inherit` brings an inherited effort with it, and takes it away again.
    const inheritsBoth = stored?.model === INHERIT && stored.effort === INHERIT;
    const kept = (): string | undefined => pinsOf(root, id, role).effort ?? (inheritsBoth ? undefined : stored?.effort);
    if (route) next.set(role, keepsEffort ? { ...route, effort: kept() } : route);
    else next.delete(role);
  }
  // Sorted, so that two branches' changes merge.
  return Object.fromEntries([...next].sort(([a], [b]) => (a < b ? -1 : 1)));
}

function agentPaths(changes: RouteChange[]): string[] {
  return changes.map(({ client, role }) => CLIENTS[client].agentPath(role));
}

/** Two commands at once would each store the routes without the other's change. */
function exclusively<Result>(target: Target, work: () => Promise<Result>): Promise<Result> {
  return withLock({ ...target, lockPath: `${target.lockPath}.routes` }, work);
}

export function saveProjectRoutes(roster: Roster, changes: RouteChange[]): Promise<Plan> {
  const { target, states } = projectInstall(roster);
  const clients = [...new Set(changes.map(({ client }) => client))];
  const missing = clients.find((id) => !states[id]);
  if (missing) {
    throw new UserError(
      `${CLIENTS[missing].title} is not installed in this project. Run \`domestique --platform both\`, or pass --user.`,
    );
  }
  return exclusively(target, async () => {
    const { root } = target;
    const routes = Object.fromEntries(
      clients.map((id) => [id, changed(readProjectRoutes(id, root), id, changes, root)]),
    );
    const request = { routes, repin: agentPaths(changes) };
    const { goal } = await preview(target, request);
    if (goal.clients.some(({ id, fate }) => clients.includes(id) && fate !== "install"))
      throw new UserError("This install is the team's, which a guest leaves alone. Pass --user for your own routes.");
    return (await sync(target, request)).plan;
  });
}

function writeUserRoutes(routes: Record<string, Routes>): void {
  const named = userRoutesPath();
  mkdirSync(dirname(named), { recursive: true });
  // A link into the user's dotfiles stays a link.
  const path = existsSync(named) ? realpathSync.native(named) : named;
  const mode = statSync(path, { throwIfNoEntry: false })?.mode;
  replaceFile(path, `${path}.tmp`, encode(`${JSON.stringify(routes, null, 2)}\n`), mode);
}

/** Returns a plan for each install at hand that follows the user's routes: the global one, and a guest here. */
export function saveUserRoutes({ global, project }: Roster, changes: RouteChange[]): Promise<[Target, Plan][]> {
  return exclusively(globalTarget(), async () => {
    const before = readUserRoutes();
    writeUserRoutes(Object.fromEntries(CLIENT_IDS.map((id) => [id, changed(before[id], id, changes)])));
    const plans: [Target, Plan][] = [];
    if (global) plans.push([global.target, (await sync(global.target, { repin: agentPaths(changes) })).plan]);
    // A pin in a project is nearer than the user's route, so it stays.
    if (project && Object.values(project.states).some((state) => state?.guest))
      plans.push([project.target, (await sync(project.target, {})).plan]);
    return plans;
  });
}
