import type { Route } from "../../clients/client.ts";
import { CLIENT_IDS, CLIENTS, type ClientId, isClientId } from "../../clients/index.ts";
import { modelCatalog } from "../../packs/models.ts";
import type { Pack } from "../../packs/pack.ts";
import { UserError } from "../../platform/errors.ts";
import { readIfExists } from "../../platform/files.ts";
import { userConfigPath } from "../../platform/folders.ts";
import { ROUTES_FILE, stateFolder } from "../../state/folders.ts";
import { isObject } from "../../text/json-edit/record.ts";
import { parseObject } from "../../text/json-object.ts";
import type { Project } from "../project.ts";

/** A model or effort that comes from the session. */
export const INHERIT = "inherit";

/** Named like a role, though no agent has it. */
export const RETRY_ROUTE = "retry";

export const MODEL_ID: RegExp = /^\w[\w.:@/[\]-]{0,199}(?<!\.)$/;

/** Routes by role, as a file holds them: a field may be absent, or `inherit`. */
export type Routes = Record<string, Route>;

export const FIELDS = ["model", "effort"] as const;

export interface RouteChange {
  client: ClientId;
  role: string;
  /** Undefined takes the stored route away. */
  route?: Route;
  /** The effort stays as it is, be it stored or pinned by hand. */
  keepsEffort?: boolean;
}

export interface Layer {
  source: "project" | "user" | "default";
  routes: Routes;
}

export function userRoutesPath(): string {
  return userConfigPath(ROUTES_FILE);
}

function projectRoutesPath(client: ClientId): string {
  return `${stateFolder(client)}/${ROUTES_FILE}`;
}

/** Checks one client's routes. `origin` says where they came from, for the error. */
export function checkRoutes(client: ClientId, routes: unknown, origin: string): Routes {
  if (!isObject(routes)) throw new UserError(`The ${client} routes in ${origin} have to be an object, keyed by role.`);
  const { efforts, known } = modelCatalog();
  const levels = [...(efforts[client] ?? []), INHERIT];
  return Object.fromEntries(
    Object.entries(routes).map(([role, route]) => {
      const bad = (why: string): UserError => new UserError(`Bad route for ${client}.${role} in ${origin}: ${why}.`);
      if (!isObject(route)) throw bad('write it as {"model": "…", "effort": "…"}');
      const { model, effort: written, ...unknown } = route;
      const effort = typeof written === "string" ? written.toLowerCase() : written;
      if (Object.keys(unknown).length > 0)
        throw bad(`"${Object.keys(unknown)[0]}" is not a field; use model and effort`);
      if (model !== undefined && (typeof model !== "string" || !MODEL_ID.test(model))) {
        throw bad(`${JSON.stringify(model)} is not a model id; name one, or ${INHERIT}`);
      }
      const problem = model && model.toLowerCase() !== INHERIT && CLIENTS[client].modelProblem?.(model);
      if (problem) throw bad(problem);
      if (effort !== undefined && (typeof effort !== "string" || !levels.includes(effort))) {
        throw bad(`the effort ${JSON.stringify(written)} is not one of ${levels.join(", ")}`);
      }
      const alias = [...(known[client] ?? []), INHERIT].find((name) => name === model?.toLowerCase());
      return [role.toLowerCase(), { model: alias ?? model, effort }];
    }),
  );
}

/** The defaults that packs bring for their own roles. */
export function packRoutes(client: ClientId, packs: Pack[]): Routes {
  return Object.assign(
    {},
    ...packs.map((pack) => checkRoutes(client, pack.routes[client] ?? {}, `the ${pack.name} pack`)),
  );
}

export function parseProjectRoutes(client: ClientId, text: string | undefined): Routes {
  return checkRoutes(client, parseObject(text, projectRoutesPath(client)), projectRoutesPath(client));
}

export function readUserRoutes(): Partial<Record<ClientId, Routes>> {
  const path = userRoutesPath();
  const byClient = Object.entries(parseObject(readIfExists(path), path)).map(([key, routes]) => {
    if (!isClientId(key)) throw new UserError(`${path} has the key "${key}". Its keys are ${CLIENT_IDS.join(", ")}.`);
    return [key, checkRoutes(key, routes, path)];
  });
  return Object.fromEntries(byClient);
}

export function projectRoutes({ installs }: Project, client: ClientId): Routes {
  return parseProjectRoutes(client, installs.find(({ id }) => id === client)?.routes);
}

/** The layers of one client's table, strongest first. Files that a team commits are made without the user's. */
export function layersOf(client: ClientId, project: Routes, withUser: boolean, packDefaults: Routes = {}): Layer[] {
  return [
    { source: "project", routes: project },
    { source: "user", routes: (withUser && readUserRoutes()[client]) || {} },
    { source: "default", routes: { ...packDefaults, ...modelCatalog().defaults[client] } },
  ];
}

/** The layer that decides one field of a role's route. */
export function decidingLayer(layers: Layer[], role: string, field: keyof Route): Layer | undefined {
  return layers.find(({ routes }) => routes[role]?.[field] !== undefined);
}

export function routeIn(layers: Layer[], role: string): Route {
  const field = (name: keyof Route): string | undefined => {
    const value = decidingLayer(layers, role, name)?.routes[role]?.[name];
    return value === INHERIT ? undefined : value;
  };
  return { model: field("model"), effort: field("effort") };
}

/** `pin` is a value that the user has put in the agent's file. */
export type RouteSource = Layer["source"] | "pin";

export interface DecidedRoute extends Route {
  sources: Record<keyof Route, RouteSource>;
}

/** The table's route, but for a pin edited by hand. A file that is wholly the user's beats only the defaults. */
export function decideRoute(layers: Layer[], role: string, agent?: Route & { original?: Route }): DecidedRoute {
  const sourceOf = (field: keyof Route): RouteSource => {
    const source = decidingLayer(layers, role, field)?.source ?? "default";
    const pinned = agent?.original ? agent[field] !== agent.original[field] : agent?.[field] && source === "default";
    return pinned ? "pin" : source;
  };
  const sources = { model: sourceOf("model"), effort: sourceOf("effort") };
  const value = (field: keyof Route): string | undefined =>
    (sources[field] === "pin" ? agent : routeIn(layers, role))?.[field];
  return { model: value("model"), effort: value("effort"), sources };
}
export { parseObject };
