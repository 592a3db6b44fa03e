import type { HookReply } from "../../clients/hook-client.ts";
import type { Hook } from "../../hooks/hook.ts";
import { ourRole, roleName, routeOf } from "../../hooks/roles.ts";
import { modelCatalog } from "../../packs/models.ts";
import { readFleetMode } from "./mode.ts";

/** An orchestrator on one of the most expensive models starts no subagent on another. */
export async function denyFrontierSpawn(hook: Hook): Promise<HookReply | undefined> {
  const { call, client } = hook;
  const frontier = modelCatalog().frontier[client.id] ?? [];
  const isFrontier = (model = ""): boolean => frontier.some((name) => model.toLowerCase().includes(name));
  if (call?.kind !== "spawn" || hook.subagent || !isFrontier(hook.model)) return undefined;
  const pinned = call.model ? undefined : (await routeOf(hook, call.role)).model;
  const model = call.model ?? pinned ?? "inherit";
  if (model !== "inherit" && !isFrontier(model)) return undefined;
  // A pin, and the route of one of our roles even if it inherits, is the user's choice. Only the mode overrules it.
  const isRouted = pinned !== undefined || (!call.model && ourRole(hook, call.role) !== undefined);
  if (isRouted && !readFleetMode(hook.project.repository)) return undefined;
  const fix = isRouted
    ? `The ${roleName(call.role)} is routed to ${model}: ask the user to route it to a cheaper model, or to turn fleet mode off.`
    : "Pass a `model` below that tier.";
  return { refusal: `domestique: an orchestrator on ${hook.model} may not start a frontier subagent. ${fix}` };
}
