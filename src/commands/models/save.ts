// Stores changed routes, and brings the agents that follow them up to date.
import { statSync } from "node:fs";
import { CLIENT_IDS, CLIENTS, type ClientId } from "../../clients/index.ts";
import { preflight } from "../../installer/apply/preflight.ts";
import { commit, resume, withLock } from "../../installer/apply/write-ahead.ts";
import type { InstallPlan, Write } from "../../installer/plan/plan.ts";
import { preview } from "../../installer/preview.ts";
import { describeRun, sync } from "../../installer/sync.ts";
import { globalTarget, projectTarget, type Target } from "../../installer/target.ts";
import { UserError } from "../../platform/errors.ts";
import { readIfExists, realPathSoFar } from "../../platform/files.ts";
import { editedPins } from "../../project/agent-files.ts";
import { findProject, type Project } from "../../project/project.ts";
import type { Roster } from "../../project/roster.ts";
import {
  INHERIT,
  projectRoutes,
  RETRY_ROUTE,
  type RouteChange,
  type Routes,
  readUserRoutes,
  userRoutesPath,
} from "../../project/routes/table.ts";
import { encode } from "../../text/bytes.ts";

export type RouteScope = "project" | "user";

export function installedProject({ project }: Roster): Project {
  if (project.installs.length > 0) return project;
  throw new UserError(
    "There is no install here to hold a project's routes. Run `domestique` first, or pass --user for your own routes.",
  );
}

/** The clients that a scope can hold routes for. */
export function clientsIn(roster: Roster, scope: RouteScope): ClientId[] {
  return scope === "user" ? CLIENT_IDS : installedProject(roster).installs.map(({ id }) => id);
}

/** A client's stored routes with the changes made. */
async function changed(project: Project, scope: RouteScope, id: ClientId, changes: RouteChange[]): Promise<Routes> {
  const next = new Map(Object.entries(scope === "user" ? (readUserRoutes()[id] ?? {}) : projectRoutes(project, id)));
  for (const { role, route, keepsEffort } of changes.filter(({ client }) => client === id)) {
    const stored = next.get(role);
    // The model `inherit` brings an inherited effort with it, and takes it away again.
    const inheritsBoth = stored?.model === INHERIT && stored.effort === INHERIT;
    const pins = keepsEffort ? await editedPins(project, id, role, scope === "user") : {};
    const kept = pins.effort ?? (inheritsBoth ? undefined : stored?.effort);
    if (route) next.set(role, keepsEffort ? { ...route, effort: kept } : route);
    else next.delete(role);
  }
  // Sorted, so that two branches' changes merge.
  return Object.fromEntries([...next].sort(([a], [b]) => (a < b ? -1 : 1)));
}

function agentPaths(changes: RouteChange[]): string[] {
  return changes.filter(({ role }) => role !== RETRY_ROUTE).map(({ client, role }) => CLIENTS[client].agentPath(role));
}

/** Two commands at once would each store the routes without the other's change. */
function exclusively<Result>(target: Target, work: () => Promise<Result>): Promise<Result> {
  return withLock({ ...target, lockPath: `${target.lockPath}.routes` }, work);
}

export function saveProjectRoutes(roster: Roster, changes: RouteChange[]): Promise<InstallPlan> {
  const { root, installs } = installedProject(roster);
  const target = projectTarget(root);
  const clients = [...new Set(changes.map(({ client }) => client))];
  const missing = clients.find((id) => !installs.some((install) => install.id === id));
  if (missing) {
    throw new UserError(
      `${CLIENTS[missing].title} is not installed in this project. Run \`domestique --platform ${missing}\`, or pass --user.`,
    );
  }
  return exclusively(target, async () => {
    const routes: Partial<Record<ClientId, Routes>> = {};
    // Read again under the lock, since another command may have just changed them.
    for (const id of clients) routes[id] = await changed(findProject(root), "project", id, changes);
    const request = { routes, repin: agentPaths(changes) };
    const { goal } = await preview(target, request);
    if (goal.clients.some(({ id, ownedByTeam }) => clients.includes(id) && ownedByTeam))
      throw new UserError("This install is the team's, which a guest leaves alone. Pass --user for your own routes.");
    return (await sync(target, request)).plan;
  });
}

/** Stores the user's routes as a run of its own, so that `undo --global` takes them back. */
async function writeUserRoutes(routes: Record<string, Routes>): Promise<Write> {
  const target = globalTarget();
  // A link into the user's dotfiles stays a link.
  const real = realPathSoFar(userRoutesPath());
  const write: Write = {
    path: userRoutesPath(),
    real,
    before: readIfExists(real, "latin1"),
    after: encode(`${JSON.stringify(routes, null, 2)}\n`),
    mode: statSync(real, { throwIfNoEntry: false })?.mode,
    userText: true,
    local: true,
  };
  const folders = preflight([write], { permissions: true });
  const record = { ...describeRun(target), intent: {}, writes: [write], folders, prune: [] };
  if (write.before !== write.after) {
    await withLock(target, async () => {
      resume(target);
      commit(target, record);
    });
  }
  return write;
}

/** Returns a plan for each install at hand that follows the user's routes: the global one, and a guest here. */
export function saveUserRoutes({ project }: Roster, changes: RouteChange[]): Promise<[Target, InstallPlan][]> {
  return exclusively(globalTarget(), async () => {
    const routes = readUserRoutes();
    for (const { client } of changes) routes[client] = await changed(project, "user", client, changes);
    const written = await writeUserRoutes(routes);
    const plans: [Target, InstallPlan][] = [];
    const update = async (target: Target, repin?: string[]): Promise<void> => {
      plans.push([target, (await sync(target, { repin }, [written])).plan]);
    };
    if (project.globalInstalls.length > 0) await update(globalTarget(), agentPaths(changes));
    // A pin in a project is nearer than the user's route, so it stays.
    if (project.installs.some(({ mode }) => mode === "guest")) await update(projectTarget(project.root));
    return plans;
  });
}
