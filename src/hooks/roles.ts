import { existsSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import type { ClientId, Route } from "../clients/client.ts";
import { HOOK_CLIENTS } from "../clients/hooks.ts";
import { CLIENTS } from "../clients/index.ts";
import { userFolder } from "../platform/folders.ts";
import { type Hook, roleOf } from "./hook.ts";

/** The roles that edit nothing, by the pack that they come with. A user's own agent of such a name is not ours to limit. */
const READ_ONLY_ROLES: Record<string, string[]> = {
  guard: ["reviewer"],
  "release-gate": ["release-clean-reviewer"],
  lead: ["deep-reasoner", "qa-runner"],
  sprint: ["planner", "evaluator"],
};
const JUDGES = ["reviewer", "release-clean-reviewer", "evaluator"];

export function isReadOnly(role: string, packs: string[]): boolean {
  return Object.entries(READ_ONLY_ROLES).some(([pack, roles]) => packs.includes(pack) && roles.includes(role));
}

export function givesVerdict(role: string, packs: string[]): boolean {
  return JUDGES.includes(role) && isReadOnly(role, packs);
}

/** The name of the note that says that a reviewer has given its verdict, and is no longer watched. */
export function idleNote(agentId: string): string {
  return `idle-${agentId}`;
}

export function isOurRole({ client, installs, origin }: Hook, agentType = ""): boolean {
  if (roleOf(agentType) !== agentType) return origin === "plugin";
  const path = CLIENTS[client].agentPath(agentType);
  return installs.some(({ manifest }) => manifest.includes(path));
}

/** Where the client may have loaded an agent from, in its order of preference. */
function agentFiles({ client, installs, origin, project }: Hook, agentType: string): string[] {
  const { agentPath, folder, folderVariable } = CLIENTS[client];
  const below = (clientFolder: string): string => join(clientFolder, relative(folder, agentPath(roleOf(agentType))));
  const plugin = origin === "plugin" && process.env.CLAUDE_PLUGIN_ROOT;
  if (agentType.includes(":")) return plugin ? [below(plugin)] : [];
  const installed = installs.map(({ clientFolder }) => clientFolder);
  return [join(project.root, folder), ...installed, userFolder(folderVariable, folder)].map(below);
}

/** The model and effort in an agent's file, as the user may have edited it. */
export async function routeOf(hook: Hook, agentType = ""): Promise<Route> {
  const path = agentFiles(hook, agentType).find((candidate) => existsSync(candidate));
  return path ? routeIn(hook.client, path) : {};
}

export async function routeIn(client: ClientId, path: string): Promise<Route> {
  return HOOK_CLIENTS[client].readPin(readFileSync(path, "utf8").trimStart().replace(/\r\n?/g, "\n"));
}

/** Only our own roles are held to their routes. */
export async function pinOf(hook: Hook, agentType?: string): Promise<Route> {
  return isOurRole(hook, agentType) ? routeOf(hook, agentType) : {};
}
