import { expect } from "vitest";
import { repo } from "../support/sandbox.ts";

const SETTINGS = { claude: ".claude/settings.json", codex: ".codex/hooks.json" };

/** A repo with these packs installed for both clients, and committed. */
export function installed(packs, files = {}) {
  const project = repo({ "src/app.js": "one\n", ...files });
  const { code, output } = project.dom("--platform", "both", "--with", packs);
  expect(code, output).toBe(0);
  return project.commit("install");
}

/** Stands in for a client: it runs the commands in a settings file through a shell, as the client would. */
export function session(
  project,
  client = "claude",
  { id = "s1", settings = SETTINGS[client], from = project, env } = {},
) {
  const fire = (event, fields = {}) => {
    const matches = ({ matcher, hooks }) =>
      !hooks[0].command.includes("--policy") && (!matcher || new RegExp(`^(?:${matcher})$`).test(fields.tool_name));
    const group = JSON.parse(project.read(settings)).hooks[event]?.find(matches);
    if (!group) return {};
    const input = JSON.stringify({ session_id: id, cwd: from.path, hook_event_name: event, ...fields });
    const { code, stdout, stderr } = from.run("sh", ["-c", group.hooks[0].command], { input, env });
    expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
    const { hookSpecificOutput: specific, decision, reason, systemMessage } = JSON.parse(stdout || "{}");
    return {
      denial: specific?.permissionDecision === "deny" ? specific.permissionDecisionReason : undefined,
      block: decision === "block" ? reason : undefined,
      context: specific?.additionalContext,
      notice: systemMessage,
    };
  };
  const tool = (tool_name, tool_input, fields) => fire("PreToolUse", { tool_name, tool_input, ...fields }).denial;
  const isClaude = client === "claude";
  return {
    fire,
    start: () => fire("SessionStart", { source: "startup" }).context,
    stop: (fields) => fire("Stop", { stop_hook_active: false, ...fields }).block,
    shell: (command, fields) => tool("Bash", { command }, fields),
    edit: (path, fields) =>
      isClaude
        ? tool("Write", { file_path: from.join(path), content: "x" }, fields)
        : tool("apply_patch", { command: `*** Begin Patch\n*** Add File: ${path}\n+x\n*** End Patch\n` }, fields),
    spawn: (role, input, fields) =>
      isClaude
        ? tool("Agent", { subagent_type: role, ...input }, fields)
        : tool("collaborationspawn_agent", { agent_type: role, ...input }, fields),
    returned: (fields) => fire("PostToolUse", { tool_name: isClaude ? "Agent" : "collaborationwait_agent", ...fields }),
  };
}

/** The fields that mark a call as a subagent's. */
export const as = (role) => ({ agent_id: `id-of-${role}`, agent_type: role });
