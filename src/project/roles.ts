// Installed agents, and the routes that they are really on.
import { join } from "node:path";
import { type AgentFile, readAgentFile } from "../clients/agent-file.ts";
import type { ClientId, Route } from "../clients/client.ts";
import { CLIENTS } from "../clients/index.ts";
import { ancestors, findRepository } from "../git/repository.ts";
import { isHome } from "../installer/target.ts";
import { UserError } from "../platform/errors.ts";
import { userFolder } from "../platform/folders.ts";
import { stateFolder } from "../state/state.ts";
import { decidingLayer, FIELDS, INHERIT, type Layer, routeIn } from "./routes/table.ts";

export interface InstalledRole extends AgentFile {
  /** The file as we installed it. Absent if the user wrote it. */
  original?: AgentFile;
  userLevel: boolean;
}

/** The nearest agent file for a role: the project's, then the user's. Without a folder, the user's alone. */
export function installedRole(folder: string | undefined, id: ClientId, role: string): InstalledRole | undefined {
  const client = CLIENTS[id];
  const above = folder ? ancestors(folder, findRepository(folder)?.top).filter((at) => !isHome(at)) : [];
  const users = userFolder(client.folderVariable, client.folder);
  for (const clientFolder of [...above.map((at) => join(at, client.folder)), users]) {
    const inside = (path: string): string => join(clientFolder, path.slice(client.folder.length));
    const path = client.agentPath(role);
    const found = readAgentFile(id, inside(path));
    if (!found) continue;
    if ("error" in found) throw new UserError(`${inside(path)} cannot be used, as ${found.error}. Correct it.`);
    const base = readAgentFile(id, inside(`${stateFolder(id)}/base/${path}`));
    return { ...found, original: base && "name" in base ? base : undefined, userLevel: clientFolder === users };
  }
  return undefined;
}

/** The fields edited by hand in an agent that we installed: in the project at `root` or, without it, the user's. */
export function pinsOf(root: string | undefined, id: ClientId, role: string): Route {
  const agent = installedRole(root, id, role);
  if (!agent?.original || agent.userLevel !== !root) return {};
  const edited = FIELDS.filter((field) => agent[field] !== agent.original?.[field]);
  return Object.fromEntries(edited.map((field) => [field, agent[field] ?? INHERIT]));
}

/** `pin` is a value that the user has put in the agent's file. */
export type Source = Layer["source"] | "pin";

export interface DecidedRoute extends Route {
  sources: Record<keyof Route, Source>;
}

/** The table's route, but for a pin edited by hand. A file that is wholly the user's beats only the defaults. */
export function decideRoute(layers: Layer[], role: string, agent?: InstalledRole): DecidedRoute {
  const sourceOf = (field: keyof Route): Source => {
    const source = decidingLayer(layers, role, field)?.source ?? "default";
    const pinned = agent?.original ? agent[field] !== agent.original[field] : agent?.[field] && source === "default";
    return pinned ? "pin" : source;
  };
  const sources = { model: sourceOf("model"), effort: sourceOf("effort") };
  const value = (field: keyof Route): string | undefined =>
    (sources[field] === "pin" ? agent : routeIn(layers, role))?.[field];
  return { model: value("model"), effort: value("effort"), sources };
}
