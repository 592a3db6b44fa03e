// Installed agents, and the routes that they are really on.
import { join } from "node:path";
import { type AgentFile, readAgentFile } from "../clients/agent-file.ts";
import type { ClientId } from "../clients/client.ts";
import { CLIENTS } from "../clients/index.ts";
import { ancestors, findRepository } from "../git/repository.ts";
import { isHome } from "../installer/target.ts";
import { UserError } from "../platform/errors.ts";
import { userFolder } from "../platform/folders.ts";
import { stateFolder } from "../state/state.ts";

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

export { decideRoute } from "./routes/table.ts";
