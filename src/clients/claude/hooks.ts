import { type HookClient, type ToolCall, textOf } from "../hook-client.ts";
import { readStandardPayload, standardEntries, standardReply } from "../hook-protocol.ts";
import { claude } from "./layout.ts";

const EDITORS = ["Edit", "Write", "MultiEdit", "NotebookEdit"];
const SPAWNERS = ["Agent", "Task"];

/** Without a suffix that only picks the context window, as in `opus[1m]`. */
const bare = (model: string): string => model.toLowerCase().replace(/\[.*/, "");

function readCall(tool: string, input: Record<string, unknown>): ToolCall | undefined {
  if (tool === "Bash") return { kind: "shell", command: textOf(input.command) ?? "" };
  if (EDITORS.includes(tool)) return { kind: "edit", paths: [textOf(input.file_path ?? input.notebook_path) ?? ""] };
  if (!SPAWNERS.includes(tool)) return undefined;
  return { kind: "spawn", role: textOf(input.subagent_type), model: textOf(input.model), effort: textOf(input.effort) };
}

export const claudeHooks: HookClient = {
  entries: (wiring, mode) =>
    standardEntries(claude.settingsPath(mode), wiring, {
      PreToolUse: ["Bash", ...EDITORS, ...SPAWNERS].join("|"),
      PostToolUse: SPAWNERS.join("|"),
    }),

  read(payload) {
    const input = readStandardPayload(payload, readCall);
    return input && { ...input, startedIn: process.env.CLAUDE_PROJECT_DIR };
  },

  write(event, reply) {
    const output = standardReply(event, reply);
    // This reply is also what the shell prints if our binary is missing, whichever client runs the hook. Some of them
    // take context only from the top level.
    return event === "SessionStart" && reply.notice ? { ...output, additionalContext: reply.context } : output;
  },

  // An alias is part of each id that it stands for, unless the user has pointed it at another.
  satisfies: (model, pin) =>
    bare(model).includes(bare(pin)) ||
    bare(model) === bare(process.env[`ANTHROPIC_DEFAULT_${bare(pin).toUpperCase()}_MODEL`] ?? ""),

  pluginFolder: () => process.env.CLAUDE_PLUGIN_ROOT,
};
