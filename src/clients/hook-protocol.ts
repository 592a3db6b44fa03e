// The hook format that several clients share: its settings, payloads and replies.

import type { JsonEntry } from "../text/json-edit/entries.ts";
import type { Entry } from "./entry.ts";
import {
  HOOK_EVENTS,
  type HookEvent,
  type HookInput,
  type HookReply,
  type HookWiring,
  type ToolCall,
  textOf,
} from "./hook-client.ts";

export const HOOK_TIMEOUT_SECONDS = 60;

/** The fields that we read. Any may be missing. */
interface Payload {
  hook_event_name?: string;
  session_id?: string;
  cwd?: string;
  model?: string;
  prompt?: string;
  agent_id?: string;
  agent_type?: string;
  tool_name?: string;
  tool_input?: Record<string, unknown>;
  tool_response?: { resolvedModel?: string; agentId?: string; modelsUsed?: string[] };
  stop_hook_active?: boolean;
  background_tasks?: { status?: string; agent_type?: string }[];
}

export type ReadCall = (tool: string, input: Record<string, unknown>) => ToolCall | undefined;

/** `matchers` names the tools that each event fires for. */
export function standardEntries(
  path: string,
  { events, command, afterShell }: HookWiring,
  matchers: Partial<Record<HookEvent, string>>,
): Entry[] {
  const entryFor = (event: HookEvent, matcher?: string): JsonEntry => {
    const hooks = [{ type: "command", command: command(event), timeout: HOOK_TIMEOUT_SECONDS }];
    return { at: ["hooks", event], value: matcher ? { matcher, hooks } : { hooks } };
  };
  const entries = events.map((event) => entryFor(event, matchers[event]));
  // An entry of its own leaves the others unchanged, as a client may ask for approval after each change.
  if (afterShell) entries.push(entryFor("PostToolUse", "Bash"));
  return [{ kind: "json", path, entries }];
}

export function readStandardPayload(payload: Payload, readCall: ReadCall): HookInput | undefined {
  const event = HOOK_EVENTS.find((known) => known === payload.hook_event_name);
  if (!event) return undefined;
  const id = textOf(payload.agent_id);
  const { agentId, resolvedModel, modelsUsed } = payload.tool_response ?? {};
  return {
    event,
    sessionId: String(payload.session_id),
    cwd: textOf(payload.cwd),
    subagent: id ? { id, type: textOf(payload.agent_type) ?? "" } : undefined,
    model: textOf(payload.model),
    call: readCall(payload.tool_name ?? "", payload.tool_input ?? {}),
    spawned: { id: agentId, resolvedModel, usedModel: modelsUsed?.at(-1) },
    isAutomatic: payload.prompt?.includes("<task-notification>"),
    wasRefused: payload.stop_hook_active,
    isWaiting: payload.background_tasks?.some((task) => task.agent_type && task.status === "running"),
  };
}

export function standardReply(hookEventName: HookEvent, { refusal, context, notice }: HookReply): object | undefined {
  if (refusal && hookEventName === "PreToolUse")
    return { hookSpecificOutput: { hookEventName, permissionDecision: "deny", permissionDecisionReason: refusal } };
  if (refusal) return { decision: "block", reason: refusal, systemMessage: notice };
  if (context) return { systemMessage: notice, hookSpecificOutput: { hookEventName, additionalContext: context } };
  return notice ? { systemMessage: notice } : undefined;
}
