import { type HookClient, textOf } from "../hook-client.ts";

export const codexHooks: HookClient = {
  // A subagent's report arrives when the wait for it ends.
  matchers: { PreToolUse: "Bash|apply_patch|.*spawn_agent", PostToolUse: ".*wait_agent" },

  readCall(tool, input) {
    const command = textOf(input.command) ?? "";
    if (tool === "Bash") return { kind: "shell", command };
    if (tool === "apply_patch") return { kind: "edit", paths: patchedPaths(command) };
    if (!tool.endsWith("spawn_agent")) return undefined;
    const effort = textOf(input.reasoning_effort);
    return { kind: "spawn", role: textOf(input.agent_type), model: textOf(input.model), effort };
  },

  async readPin(agentFile) {
    const { model, effort } = (await import("./agent-file.ts")).parseCodexAgent(agentFile);
    return { model: textOf(model), effort: textOf(effort) };
  },

  satisfies: (model, pin) => model === pin,
};

export function patchedPaths(patch: string): string[] {
  const headers = patch.matchAll(/^[ \t]*\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)/gm);
  return [...headers].map(([, path = ""]) => path.trim());
}
