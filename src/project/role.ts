// A role as this project has it: the one reading behind runs, reviews and `domestique models`.
import type { Role, Route } from "../clients/client.ts";
import { CLIENT_IDS, CLIENTS, type ClientId, DEFAULT_CLIENT } from "../clients/index.ts";
import { fill } from "../packs/render.ts";
import { UserError } from "../platform/errors.ts";
import { agentLocations, loadAgent } from "./agent-files.ts";
import { availablePacks } from "./packs.ts";
import type { Project } from "./project.ts";
import { decideRoute, layersOf, packRoutes, projectRoutes, RETRY_ROUTE, routeIn } from "./routes/table.ts";

export interface ProjectRole extends Role {
  route: Route;
  /** Its text comes from an installed file, which the user may have edited. */
  isInstalled: boolean;
}

/**
 * The text is that of an installed file, the client's own first, so that an edit to one client's reviewer also reaches
 * a review by a client that has none. Without a file it is the pack's. Without `client` there is no route.
 */
export async function projectRole(project: Project, name: string, client?: ClientId): Promise<ProjectRole> {
  const packs = await availablePacks(project);
  const pack = packs.find(({ roles }) => roles.some((role) => role.name === name));
  const role = pack?.roles.find((candidate) => candidate.name === name);
  if (!pack || !role) throw new UserError(`There is no role "${name}". \`domestique models\` lists the roles.`);

  const [file] = (client ? [client, ...CLIENT_IDS] : CLIENT_IDS)
    .flatMap((id) => agentLocations(project, id, name).map((location) => ({ id, location })))
    .filter(({ location }) => location.install);
  const agent = file && (await loadAgent(file.id, name, file.location));
  const body = agent?.body ?? fill(role.body, CLIENTS[client ?? DEFAULT_CLIENT], "normal", pack.installedWith);
  const resolved = { ...role, body, isInstalled: agent !== undefined };
  if (!client) return { ...resolved, route: {} };

  const layers = layersOf(client, projectRoutes(project, client), true, packRoutes(client, packs));
  const { model, effort } = decideRoute(layers, name, file?.id === client ? agent : undefined);
  return { ...resolved, route: { model, effort } };
}

/** The route for a worker's attempts after one has failed. There is none unless the user has named a model for it. */
export function retryRoute(project: Project, client: ClientId): Route | undefined {
  const route = routeIn(layersOf(client, projectRoutes(project, client), true), RETRY_ROUTE);
  return route.model === undefined ? undefined : route;
}
