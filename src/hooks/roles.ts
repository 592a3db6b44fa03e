import { existsSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import type { Route } from "../clients/client.ts";
import { HOOK_CLIENTS } from "../clients/hooks.ts";
import { CLIENTS } from "../clients/index.ts";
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

/** Where the client may have loaded one of our agents from, in its order of preference. */
function agentFiles({ client, installs, origin, project }: Hook, agentType: string): string[] {
  const { agentPath, folder } = CLIENTS[client];
  const path = agentPath(roleOf(agentType));
  const below = (clientFolder: string): string => join(clientFolder, relative(folder, path));
  const plugin = origin === "plugin" && process.env.CLAUDE_PLUGIN_ROOT;
  if (agentType.includes(":")) return plugin ? [below(plugin)] : [];
  if (!installs.some(({ manifest }) => manifest.includes(path))) return [];
  return [join(project.root, folder), ...installs.map(({ clientFolder }) => clientFolder)].map(below);
}

/** The model and effort in a role's agent file, as the user may have edited it. */
export async function pinOf(hook: Hook, agentType = ""): Promise<Route> {
  const path = agentFiles(hook, agentType).find((candidate) => existsSync(candidate));
  return path
    ? HOOK_CLIENTS[hook.client].readPin(
        readFileSync(path, "utf8").trimStart().replaceAll("\r\n", "\n").replaceAll("\r", "\n"),
      )
    : {};
}
