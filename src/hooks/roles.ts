// Which of our roles a subagent plays, and on which route.
import { join, relative } from "node:path";
import type { Route } from "../clients/client.ts";
import { PLUGIN_NAME } from "../clients/plugin-client.ts";
import type { Hook } from "./hook.ts";
import type { RoleLimits } from "./pack-summary.ts";

/** A role's name without the prefix that our plugin gives it. */
export function roleName(agentType = ""): string {
  return agentType.startsWith(`${PLUGIN_NAME}:`) ? agentType.slice(PLUGIN_NAME.length + 1) : agentType;
}

/** Undefined for an agent of the user's own, or of another plugin, even if it has the name of one of our roles. */
export function ourRole({ origin, roles }: Hook, agentType = ""): RoleLimits | undefined {
  const role = roles.find(({ name }) => name === roleName(agentType));
  return origin === "plugin" || (role?.isInstalled && role.name === agentType) ? role : undefined;
}

/** The model and effort in an agent's file, as the user may have edited it. A file that does not parse pins nothing. */
export async function routeOf({ client, project, protocol, origin }: Hook, agentType = ""): Promise<Route> {
  const { agentLocations } = await import("../project/agent-files.ts");
  const plugin = origin === "plugin" && agentType !== roleName(agentType) && protocol.pluginFolder?.();
  const path = plugin
    ? join(plugin, relative(client.folder, client.agentPath(roleName(agentType))))
    : agentLocations(project, client.id, agentType)[0]?.path;
  const agent = path && (await (await import("../clients/agent-file.ts")).readAgent(client, path));
  return agent && "name" in agent ? { model: agent.model, effort: agent.effort } : {};
}

/** Only our own roles are held to their routes. */
export async function pinOf(hook: Hook, agentType?: string): Promise<Route> {
  return ourRole(hook, agentType) ? routeOf(hook, agentType) : {};
}
