// The file that a client loads for a role, as the user may have edited it.
import { existsSync } from "node:fs";
import { join, relative } from "node:path";
import { type AgentFile, parseAgent, readAgent } from "../clients/agent-file.ts";
import type { Route } from "../clients/client.ts";
import { CLIENTS, type ClientId } from "../clients/index.ts";
import { UserError } from "../platform/errors.ts";
import type { InstalledClient } from "../state/installed.ts";
import { decode } from "../text/bytes.ts";
import { installsOf, type Project } from "./project.ts";
import { FIELDS, INHERIT } from "./routes/table.ts";

export interface AgentLocation {
  path: string;
  userLevel: boolean;
  /** The install that names the file. A file without one is the user's own, and is none of our roles. */
  install?: InstalledClient;
}

export interface LoadedAgent extends AgentFile, AgentLocation {
  /** The file as we installed it. Absent if the user wrote it. */
  original?: AgentFile;
}

/** The agent files of this name, in the client's order of preference: the project's, then the user's. */
export function agentLocations(project: Project, id: ClientId, role: string): AgentLocation[] {
  const client = CLIENTS[id];
  const path = client.agentPath(role);
  const owners = installsOf(project, id).filter(({ paths }) => paths.includes(path));
  const inProject = owners.find(({ mode }) => mode !== "global");
  const locations: AgentLocation[] = [
    { path: join(inProject?.filesRoot ?? project.root, path), userLevel: false, install: inProject },
    {
      path: join(client.userFolder(), relative(client.folder, path)),
      userLevel: true,
      install: owners.find(({ mode }) => mode === "global"),
    },
  ];
  return locations.filter((location) => existsSync(location.path));
}

/** Undefined without a file. It throws if the client would refuse the file. */
export async function loadAgent(id: ClientId, role: string, at?: AgentLocation): Promise<LoadedAgent | undefined> {
  const client = CLIENTS[id];
  const agent = at && (await readAgent(client, at.path));
  if (!agent) return undefined;
  if ("error" in agent) throw new UserError(`${at.path} cannot be used, as ${agent.error}. Correct it.`);
  const snapshot = at.install?.snapshot(client.agentPath(role));
  const original = snapshot === undefined ? undefined : await parseAgent(client, decode(snapshot), at.path);
  return { ...agent, ...at, original: original && "name" in original ? original : undefined };
}

/** The model and effort that the user has edited by hand in an agent that we installed. */
export async function editedPins(project: Project, id: ClientId, role: string, userLevel: boolean): Promise<Route> {
  const location = agentLocations(project, id, role).find((candidate) => candidate.userLevel === userLevel);
  const agent = await loadAgent(id, role, location);
  const edited = FIELDS.filter((field) => agent?.original && agent[field] !== agent.original[field]);
  return Object.fromEntries(edited.map((field) => [field, agent?.[field] ?? INHERIT]));
}
