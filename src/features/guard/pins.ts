import type { HookReply } from "../../clients/hook-client.ts";
import type { Hook } from "../../hooks/hook.ts";
import { pinOf, roleName } from "../../hooks/roles.ts";

/** A role starts on the model and effort in its file, whatever the orchestrator asks for. */
export async function denyOtherRoute(hook: Hook): Promise<HookReply | undefined> {
  const { call } = hook;
  if (call?.kind !== "spawn" || !(call.model || call.effort)) return undefined;
  const pin = await pinOf(hook, call.role);
  const field = (["model", "effort"] as const).find((key) => call[key] && pin[key] && call[key] !== pin[key]);
  if (!field) return undefined;
  return {
    refusal: `domestique: the ${roleName(call.role)} is pinned to the ${field} ${pin[field]}, not ${call[field]}. Start it again with no model or effort. Only the user changes a pin, with \`domestique models set\`.`,
  };
}
