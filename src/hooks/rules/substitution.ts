// A client may run a role on another model than its pin without saying so.
import { HOOK_CLIENTS } from "../../clients/hooks.ts";
import { type Hook, type Reply, roleOf } from "../hook.ts";
import { pinOf } from "../roles.ts";
import { leaveReport } from "./reports.ts";

export async function noteSubstitution(hook: Hook): Promise<Reply | undefined> {
  const { event, payload, call, session } = hook;
  const spawn = call?.kind === "spawn" ? call : undefined;
  const [id, agentType, used] =
    event === "SubagentStop"
      ? [payload.agent_id, payload.agent_type, payload.model]
      : [payload.tool_response?.agentId, spawn?.role, payload.tool_response?.resolvedModel];
  const pinned = used && (await pinOf(hook, agentType)).model;
  if (!pinned || HOOK_CLIENTS[hook.client].satisfies(used, pinned)) return undefined;
  if (!session.claim(`substituted-${id ?? agentType}`)) return undefined;
  const notice = `domestique: the ${roleOf(agentType)} ran on ${used}, in place of ${pinned}.`;
  leaveReport(hook, `model-${id}`, `${notice} Tell the user that the model was substituted.`);
  return { notice };
}
