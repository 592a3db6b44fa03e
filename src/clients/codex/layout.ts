import { userFolder } from "../../platform/folders.ts";
import { withFrontMatter, yamlLines } from "../../text/front-matter.ts";
import { quoted } from "../../text/quoting.ts";
import type { Client, Mode } from "../client.ts";

/** Two skills of one name disable each other, so a global install names its own apart. */
function skillName(workflowName: string, mode: Mode): string {
  const prefix = mode === "global" ? "domestique-global" : "domestique";
  return workflowName === "domestique" ? prefix : `${prefix}-${workflowName}`;
}

/** One source line per line of text, so that edits merge and the file reads well. */
function multilineString(text: string): string {
  const escaped = quoted(text)
    .slice(1, -1)
    .replace(/(?:\\"){2,}|\\./g, (found) => (found === "\\n" ? "\n" : found === '\\"' ? '"' : found));
  return `"""\n${escaped}"""`;
}

export const codex: Client = {
  id: "codex",
  title: "Codex",
  program: "codex",
  installCommand: "npm install -g @openai/codex",
  vendor: "OpenAI",
  sessionVariable: "CODEX_THREAD_ID",

  folder: ".codex",
  userFolder: () => userFolder("CODEX_HOME", ".codex"),
  folderVariable: "CODEX_HOME",
  promptFolders: [".codex/agents", ".agents/skills", ".agents/packs"],
  settingsPath: () => ".codex/hooks.json",
  configPaths: [".codex/{config.toml,hooks.json,rules}"],
  // Codex has no local file that adds to the host's, so a guest gets skills only.
  blockFiles: (mode) =>
    mode === "guest"
      ? []
      : ["AGENTS.md", "AGENTS.override.md"].map((name) => (mode === "global" ? `.codex/${name}` : name)),

  argumentsPhrase: "(the text that follows the skill's name in the user's message)",
  delegationPhrase:
    'This skill asks you to delegate. Call `spawn_agent` with the role as `agent_type`, with `fork_turns: "none"` so ' +
    "that it starts with a fresh context, and with a new `task_name` of lower-case letters, digits and underscores. " +
    "Pass no model or effort. Then call `wait_agent` until it has finished. If the roles are missing, the user may " +
    "need to trust this project. If the sandbox stops a command that the workflow needs, ask for approval to run it " +
    "outside the sandbox.",
  invocation: (name, mode) => `$${skillName(name, mode)}`,
  setupSteps: ({ mode, isFirstInstall, hooksChanged }) => [
    ...(isFirstInstall && mode !== "global" ? ["trust the project"] : []),
    ...(hooksChanged ? ["approve any new hooks in /hooks"] : []),
    ...(isFirstInstall && mode === "guest" ? [`start each session with $${skillName("domestique", mode)}`] : []),
  ],
  agentPath: (name) => `.codex/agents/${name}.toml`,

  renderAgent({ name, description, access, body }, { model, effort }) {
    // A role that runs tests needs to write their caches.
    const sandbox_mode = access === "read" ? "read-only" : "workspace-write";
    const keys = Object.entries({ name, description, model, model_reasoning_effort: effort, sandbox_mode });
    const lines = keys.map(([key, value]) => (value === undefined ? "" : `${key} = ${quoted(value)}\n`));
    return `${lines.join("")}developer_instructions = ${multilineString(body)}\n`;
  },

  renderWorkflow({ name: workflowName, description, manual, body }, mode) {
    const name = skillName(workflowName, mode);
    // Codex ignores this key, but other clients that read the folder go by it.
    const fields = { name, description, "disable-model-invocation": manual || undefined };
    const skill = { path: `.agents/skills/${name}/SKILL.md`, text: withFrontMatter(fields, body) };
    if (!manual) return [skill];
    const menu = yamlLines({ display_name: name, short_description: description, default_prompt: `$${name} ` }, "  ");
    const text = `interface:\n${menu}policy:\n  allow_implicit_invocation: false\n`;
    return [skill, { path: `.agents/skills/${name}/agents/openai.yaml`, text }];
  },
};
