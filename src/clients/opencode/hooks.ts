// opencode has no command hooks. A plugin of ours turns its callbacks into the shared format, and runs our command.
import { patchedPaths } from "../../text/patch-envelope.ts";
import { type HookClient, type HookEvent, type ToolCall, textOf } from "../hook-client.ts";
import { HOOK_TIMEOUT_SECONDS, readStandardPayload } from "../hook-protocol.ts";
import { opencode } from "./layout.ts";

function readCall(tool: string, input: Record<string, unknown>): ToolCall | undefined {
  if (tool === "bash") return { kind: "shell", command: textOf(input.command) ?? "" };
  if (tool === "edit" || tool === "write") return { kind: "edit", paths: [textOf(input.filePath) ?? ""] };
  if (tool === "apply_patch") return { kind: "edit", paths: patchedPaths(textOf(input.patchText) ?? "") };
  return tool === "task" ? { kind: "spawn", role: textOf(input.subagent_type) } : undefined;
}

function pluginText(commands: string, toolsAfter: string[]): string {
  return `// Installed by domestique. It passes opencode's events to \`domestique hook\`.
import { execFile } from "node:child_process";
import { resolve } from "node:path";

// prettier-ignore
const COMMANDS = ${commands};
const TOOLS_BEFORE = ["bash", "edit", "write", "apply_patch", "task"];
const TOOLS_AFTER = ${JSON.stringify(toolsAfter).replaceAll(",", ", ")};

// A hook that fails or times out says nothing.
function runHook(command, payload, cwd) {
  return new Promise((finish) => {
    const options = { cwd, timeout: ${HOOK_TIMEOUT_SECONDS}_000 };
    const child = execFile("/bin/sh", ["-c", command], options, (_, text) => {
      try {
        finish(JSON.parse(text));
      } catch {
        finish({});
      }
    });
    child.stdin.on("error", () => {}).end(JSON.stringify(payload));
  });
}

export const DomestiqueHooks = async ({ client, directory }) => {
  // By id: { parent, agent, model, startContext, promptContext }
  const sessions = new Map();

  async function sessionOf(id) {
    if (!sessions.has(id)) {
      const { data } = await client.session.get({ path: { id } });
      sessions.set(id, { parent: data?.parentID, agent: data?.agent });
    }
    return sessions.get(id);
  }

  async function fire(event, id, fields) {
    if (!COMMANDS[event]) return {};
    const { parent, agent, model } = await sessionOf(id);
    const payload = {
      hook_event_name: event,
      session_id: parent ?? id,
      cwd: resolve(directory, fields?.tool_input?.workdir ?? "."),
      started_in: directory,
      model,
      ...(parent && { agent_id: id, agent_type: agent }),
      ...fields,
    };
    const reply = await runHook(COMMANDS[event], payload, directory);
    if (reply.notice) {
      const body = { message: reply.notice, variant: "warning" };
      client.tui.showToast({ body }).catch(() => {});
    }
    return reply;
  }

  return {
    async "chat.message"({ sessionID: id }, { message }) {
      const session = await sessionOf(id);
      session.agent = message.agent;
      session.model = \`\${message.model.providerID}/\${message.model.modelID}\`;
      if (session.parent) {
        await fire("SubagentStart", id);
        return;
      }
      session.startContext ??= (await fire("SessionStart", id)).context ?? "";
      session.promptContext = (await fire("UserPromptSubmit", id)).context;
    },

    async "experimental.chat.system.transform"({ sessionID }, { system }) {
      const { startContext, promptContext } = sessions.get(sessionID) ?? {};
      system.push(...new Set([startContext, promptContext].filter(Boolean)));
    },

    async "tool.execute.before"({ tool, sessionID }, { args }) {
      if (!TOOLS_BEFORE.includes(tool)) return;
      const call = { tool_name: tool, tool_input: args };
      const { refusal } = await fire("PreToolUse", sessionID, call);
      if (refusal) throw new Error(refusal);
    },

    async "tool.execute.after"({ tool, sessionID, args }, result) {
      if (!TOOLS_AFTER.includes(tool) || !result) return;
      const subagent = result.metadata?.sessionId;
      if (subagent) await fire("SubagentStop", subagent);
      const call = { tool_name: tool, tool_input: args };
      const { refusal, context } = await fire("PostToolUse", sessionID, call);
      const parts = [result.output, refusal, context];
      result.output = parts.filter(Boolean).join("\\n\\n");
    },
  };
};
`;
}

export const opencodeHooks: HookClient = {
  entries({ events, command, afterShell }, mode) {
    // A plugin cannot refuse a stop, so that event has no use.
    const wired = new Set<HookEvent>([...events, ...(afterShell ? ["PostToolUse" as const] : [])]);
    const commands = [...wired].flatMap((event) => (event === "Stop" ? [] : [[event, command(event)]]));
    const text = pluginText(
      JSON.stringify(Object.fromEntries(commands), null, 2),
      afterShell ? ["task", "bash"] : ["task"],
    );
    return [{ kind: "file", path: opencode.settingsPath(mode), text }];
  },

  read(payload) {
    const input = readStandardPayload(payload, readCall);
    return input && { ...input, startedIn: textOf(payload.started_in) };
  },

  write: (_, reply) => (Object.values(reply).some(Boolean) ? reply : undefined),

  satisfies: (model, pin) => model === pin,
};
