import { patchedPaths } from "../../text/patch-envelope.ts";
import { type HookClient, type ToolCall, textOf } from "../hook-client.ts";
import { readStandardPayload, standardEntries, standardReply } from "../hook-protocol.ts";
import { codex } from "./layout.ts";

function readCall(tool: string, input: Record<string, unknown>): ToolCall | undefined {
  const command = textOf(input.command) ?? "";
  if (tool === "Bash") return { kind: "shell", command };
  if (tool === "apply_patch") return { kind: "edit", paths: patchedPaths(command) };
  if (!tool.endsWith("spawn_agent")) return undefined;
  const effort = textOf(input.reasoning_effort);
  return { kind: "spawn", role: textOf(input.agent_type), model: textOf(input.model), effort };
}

export const codexHooks: HookClient = {
  entries: (wiring, mode) =>
    standardEntries(codex.settingsPath(mode), wiring, {
      PreToolUse: "Bash|apply_patch|.*spawn_agent",
      // A subagent's report arrives when the wait for it ends.
      PostToolUse: ".*wait_agent",
    }),
  read: (payload) => readStandardPayload(payload, readCall),
  write: standardReply,
  satisfies: (model, pin) => model === pin,
};
