// The loop's rules that can be held before a tool runs.
import { type Hook, type Reply, roleOf } from "../hook.ts";
import { isReadOnly, pinOf } from "../roles.ts";

const MAIN_THREAD_ONLY = { commit: "commit", push: "push", close: "close a bead" };

export function keepRolesInBounds({ subagent, call, effects, packs }: Hook): Reply | undefined {
  if (!subagent) return undefined;
  if (call?.kind === "edit" && isReadOnly(subagent.role, packs))
    return { refusal: `domestique: the ${subagent.role} is read-only. Report what should change, and edit nothing.` };
  const [kind] = effects().flatMap(({ kind }) => (kind === "write" ? [] : [kind]));
  if (!kind) return undefined;
  return {
    refusal: `domestique: a subagent may not ${MAIN_THREAD_ONLY[kind]}. Leave that to the main session, and report your result.`,
  };
}

export async function holdPin(hook: Hook): Promise<Reply | undefined> {
  const { call } = hook;
  if (call?.kind !== "spawn" || !(call.model || call.effort)) return undefined;
  const pin = await pinOf(hook, call.role);
  const field = (["model", "effort"] as const).find((key) => call[key] && pin[key] && call[key] !== pin[key]);
  if (!field) return undefined;
  return {
    refusal: `domestique: the ${roleOf(call.role)} is pinned to the ${field} ${pin[field]}, not ${call[field]}. Start it again with no model or effort. Only the user changes a pin, with \`domestique models set\`.`,
  };
}
