// A client may run a role on another model than its pin without saying so.
import { HOOK_CLIENTS } from "../../clients/hooks.ts";
import { type Hook, type Reply, roleOf } from "../../hooks/hook.ts";
import { pinOf } from "../../hooks/roles.ts";
import { leaveReport } from "./reports.ts";

export async function noteSubstitution(hook: Hook): Promise<Reply | undefined> {
  const { payload, call, session, subagent } = hook;
  const { agentId, resolvedModel, modelsUsed } = payload.tool_response ?? {};
  const [id, agentType, used] =
    call?.kind === "spawn"
      ? [agentId, call.role, modelsUsed?.at(-1) ?? session.read(`used-${agentId}`) ?? resolvedModel]
      : [subagent?.id, payload.agent_type, hook.event === "SubagentStop" ? payload.model : undefined];
  const pinned = used && (await pinOf(hook, agentType)).model;
  if (!pinned) return undefined;
  // An alias may fall back to an older model of its name. Only the spawn says which was meant, and a subagent that
  // runs in the background may end before or after that.
  if (id) session.write(resolvedModel ? `meant-${id}` : `used-${id}`, resolvedModel ?? used);
  const { satisfies } = HOOK_CLIENTS[hook.client];
  const missed = [pinned, session.read(`meant-${id}`)].find((wanted) => wanted && !satisfies(used, wanted));
  if (!missed || !session.claim(`substituted-${id ?? agentType}`)) return undefined;
  const notice = `domestique: the ${roleOf(agentType)} ran on ${used}, in place of ${missed}.`;
  leaveReport(hook, `model-${id}`, `${notice} Tell the user that the model was substituted.`);
  return { notice };
}
