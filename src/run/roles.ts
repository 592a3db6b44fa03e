import { join } from "node:path";
import { type AgentFile, readAgentFile } from "../clients/agent-file.ts";
import type { ClientId, Route } from "../clients/client.ts";
import { CLIENTS } from "../clients/index.ts";
import type { Pack } from "../packs/pack.ts";
import { stateFolder } from "../plan/state.ts";
import { decidingLayer, type Layer, layersForRun, routeIn } from "../routing/table.ts";
import { UserError } from "../system/errors.ts";
import { userFolder } from "../system/folders.ts";
import { ancestors, findRepository } from "../system/repository.ts";
import { nearestInstall } from "../workspace/locate.ts";

export interface InstalledRole extends AgentFile {
  /** The file as we installed it. Absent if the user wrote it. */
  original?: AgentFile;
}

/** The nearest agent file for a role: the project's, then the user's. */
export function installedRole(folder: string, id: ClientId, role: string): InstalledRole | undefined {
  const client = CLIENTS[id];
  const projectFolders = ancestors(folder, findRepository(folder)?.top).map((at) => join(at, client.folder));
  for (const clientFolder of [...projectFolders, userFolder(client.folderVariable, client.folder)]) {
    const inside = (path: string): string => join(clientFolder, path.slice(client.folder.length));
    const path = client.agentPath(role);
    const found = readAgentFile(id, inside(path));
    if (!found) continue;
    if ("error" in found) throw new UserError(`${inside(path)} cannot be used, as ${found.error}. Correct it.`);
    const original = readAgentFile(id, inside(`${stateFolder(id)}/base/${path}`));
    return original && "name" in original ? { ...found, original } : found;
  }
  return undefined;
}

/** The routing table's route, but for a pin that the user has edited in the agent's file. */
export function routeOf(folder: string, client: ClientId, role: string, pack: Pack, installed?: InstalledRole): Route {
  const packDefaults: Layer = { source: "default", routes: pack.routes[client] ?? {} };
  const layers = [...layersForRun(client, nearestInstall(folder)), packDefaults];
  const field = (name: keyof Route): string | undefined => {
    const pinned = installed?.original
      ? installed[name] !== installed.original[name]
      : installed?.[name] && (decidingLayer(layers, role, name)?.source ?? "default") === "default";
    return (pinned ? installed : routeIn(layers, role))?.[name];
  };
  return { model: field("model"), effort: field("effort") };
}
