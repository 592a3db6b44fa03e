import { type HookClient, textOf } from "../hook-client.ts";

const EDITORS = ["Edit", "Write", "MultiEdit", "NotebookEdit"];
const SPAWNERS = ["Agent", "Task"];

/** Without a suffix that only picks the context window, as in `opus[1m]`. */
const bare = (model: string): string => model.toLowerCase().replace(/\[.*/, "");

export const claudeHooks: HookClient = {
  matchers: { PreToolUse: ["Bash", ...EDITORS, ...SPAWNERS].join("|"), PostToolUse: SPAWNERS.join("|") },
  projectVariable: "CLAUDE_PROJECT_DIR",

  readCall(tool, input) {
    if (tool === "Bash") return { kind: "shell", command: textOf(input.command) ?? "" };
    if (EDITORS.includes(tool)) return { kind: "edit", paths: [textOf(input.file_path ?? input.notebook_path) ?? ""] };
    if (!SPAWNERS.includes(tool)) return undefined;
    return {
      kind: "spawn",
      role: textOf(input.subagent_type),
      model: textOf(input.model),
      effort: textOf(input.effort),
    };
  },

  // Loading a YAML parser for two plain values would double the time of the hook.
  readPin(agentFile) {
    const frontMatter = agentFile.slice(0, Math.max(0, agentFile.indexOf("\n---")));
    const value = (key: string): string | undefined =>
      new RegExp(`\n${key} *:[ \t]*(?:\n +)?["']?([^ \t\n"'#]+)`).exec(frontMatter)?.[1];
    const model = value("model");
    return { model: model === "inherit" ? undefined : model, effort: value("effort") };
  },

  // An alias is part of each id that it stands for, unless the user has pointed it at another.
  satisfies: (model, pin) =>
    bare(model).includes(bare(pin)) ||
    bare(model) === bare(process.env[`ANTHROPIC_DEFAULT_${bare(pin).toUpperCase()}_MODEL`] ?? ""),
};
