// A client may run a role on another model than its pin without saying so.
import type { HookReply } from "../../clients/hook-client.ts";
import type { Hook } from "../../hooks/hook.ts";
import { leaveReport } from "../../hooks/reports.ts";
import { pinOf, roleName } from "../../hooks/roles.ts";

export async function noteSubstitution(hook: Hook): Promise<HookReply | undefined> {
  const { call, session, subagent, spawned = {} } = hook;
  const { resolvedModel } = spawned;
  const [id, agentType, used] =
    call?.kind === "spawn"
      ? [spawned.id, call.role, spawned.usedModel ?? session.read(`used-${spawned.id}`) ?? resolvedModel]
      : [subagent?.id, subagent?.type, hook.event === "SubagentStop" ? hook.model : undefined];
  const pinned = used && (await pinOf(hook, agentType)).model;
  if (!pinned) return undefined;
  // An alias may fall back to an older model of its name. Only the spawn says which was meant, and a subagent that
  // runs in the background may end before or after that.
  if (id) session.write(resolvedModel ? `meant-${id}` : `used-${id}`, resolvedModel ?? used);
  const { satisfies } = hook.protocol;
  const missed = [pinned, session.read(`meant-${id}`)].find((wanted) => wanted && !satisfies(used, wanted));
  if (!missed || !session.claim(`substituted-${id ?? agentType}`)) return undefined;
  const notice = `domestique: the ${roleName(agentType)} ran on ${used}, in place of ${missed}.`;
  leaveReport(hook, `model-${id}`, `${notice} Tell the user that the model was substituted.`);
  return { notice };
}
