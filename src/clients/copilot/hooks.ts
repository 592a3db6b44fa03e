// With event names in PascalCase, Copilot sends the shared format's fields and tool names, but its own tool arguments.
import { patchedPaths } from "../../text/patch-envelope.ts";
import { type HookClient, type HookEvent, type ToolCall, textOf } from "../hook-client.ts";
import { HOOK_TIMEOUT_SECONDS, readStandardPayload, standardReply } from "../hook-protocol.ts";
import { copilot } from "./layout.ts";

const EDITORS = ["Edit", "Write", "apply_patch"];

function readCall(tool: string, input: Record<string, unknown>): ToolCall | undefined {
  if (tool === "Bash") return { kind: "shell", command: textOf(input.command) ?? "" };
  if (EDITORS.includes(tool)) {
    // Some models edit with a patch, which names its files in its text.
    const patch = textOf(input) ?? textOf(input.input) ?? textOf(input.patch);
    return { kind: "edit", paths: patch ? patchedPaths(patch) : [textOf(input.path) ?? ""] };
  }
  if (tool !== "Agent") return undefined;
  return {
    kind: "spawn",
    role: textOf(input.agent_type),
    model: textOf(input.model),
    effort: textOf(input.reasoning_effort),
  };
}

export const copilotHooks: HookClient = {
  entries({ events, command, afterShell }, mode) {
    const matchers: Partial<Record<HookEvent, string>> = {
      PreToolUse: ["Bash", ...EDITORS, "Agent"].join("|"),
      PostToolUse: afterShell ? "Agent|Bash" : "Agent",
    };
    const wired = new Set<HookEvent>(afterShell ? [...events, "PostToolUse"] : events);
    const hooks = [...wired].map((event) => [
      event,
      [{ type: "command", matcher: matchers[event], bash: command(event), timeoutSec: HOOK_TIMEOUT_SECONDS }],
    ]);
    const text = `${JSON.stringify({ version: 1, hooks: Object.fromEntries(hooks) }, null, 2)}\n`;
    return [{ kind: "file", path: copilot.settingsPath(mode), text }];
  },

  read(payload) {
    // SubagentStart is the one payload with no event name.
    const hook_event_name = textOf(payload.hook_event_name) ?? (payload.agentName ? "SubagentStart" : undefined);
    // A subagent's own session_id is not that of the session it works for.
    const session_id = textOf(payload.parent_agent_id ?? payload.session_id ?? payload.sessionId);
    const input = readStandardPayload({ ...payload, hook_event_name, session_id }, readCall);
    // A subagent fires these two as well, and they must not pass for the user's prompt or the session's end.
    const isSubagentsOwn = input?.subagent && (input.event === "UserPromptSubmit" || input.event === "Stop");
    return input && !isSubagentsOwn ? { ...input, startedIn: process.env.COPILOT_PROJECT_DIR } : undefined;
  },

  write(event, reply) {
    const output = standardReply(event, reply);
    // Copilot takes context only from the top level.
    return output && reply.context && !reply.refusal
      ? { additionalContext: reply.context, systemMessage: reply.notice }
      : output;
  },

  // The pin can be another client's alias, such as `opus`.
  satisfies: (model, pin) => model.toLowerCase().includes(pin.toLowerCase()),
};
