import { userFolder } from "../../platform/folders.ts";
import { decode } from "../../text/bytes.ts";
import { yamlLines } from "../../text/front-matter.ts";
import { parseJson } from "../../text/json.ts";
import { quoted } from "../../text/quoting.ts";
import type { Client, Mode } from "../client.ts";
import { type InstructionFiles, inFolders } from "../instructions.ts";
import { renderSkill, SHARED_PROMPT_FOLDERS, SKILL_ARGUMENTS, skillName } from "../skills.ts";

/** Two skills of one name disable each other, so a global install names its own apart. */
function nameOf(workflowName: string, mode: Mode): string {
  return skillName(workflowName, mode === "global" ? "domestique-global" : undefined);
}

/** In a repo that is itself a plugin, Codex puts the plugin's name before that of every skill. */
function pluginName(files: InstructionFiles): string | undefined {
  const manifests = inFolders(["", ...files.parents], [".codex-plugin/plugin.json", ".claude-plugin/plugin.json"]);
  const { name } = (parseJson(decode(manifests.map(files.ownText).find(Boolean) ?? "{}").trim()) ?? {}) as {
    name?: unknown;
  };
  return typeof name === "string" && /^[\w.-]+$/.test(name) ? name : undefined;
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
  promptFolders: [".codex/agents", ...SHARED_PROMPT_FOLDERS],
  settingsPath: () => ".codex/hooks.json",
  configPaths: [".codex/{config.toml,hooks.json,rules}"],
  // Codex has no local file that adds to the host's, so a guest gets skills only.
  blockFiles: (mode) =>
    mode === "guest"
      ? []
      : ["AGENTS.md", "AGENTS.override.md"].map((name) => (mode === "global" ? `.codex/${name}` : name)),

  argumentsPhrase: SKILL_ARGUMENTS,
  delegationPhrase:
    'This skill asks you to delegate. Call `spawn_agent` with the role as `agent_type`, with `fork_turns: "none"` so ' +
    "that it starts with a fresh context, and with a new `task_name` of lower-case letters, digits and underscores. " +
    "Pass no model or effort. Then call `wait_agent` until it has finished. If the roles are missing, the user may " +
    "need to trust this project. If the sandbox stops a command that the workflow needs, ask for approval to run it " +
    "outside the sandbox.",
  invocation: (name, mode) => `$${nameOf(name, mode)}`,
  inProject(files) {
    const plugin = pluginName(files);
    if (!plugin) return this;
    return { ...this, invocation: (name, mode) => `$${mode === "global" ? "" : `${plugin}:`}${nameOf(name, mode)}` };
  },
  setupSteps: ({ mode, isFirstInstall, hooksChanged }) => [
    ...(isFirstInstall && mode !== "global" ? ["trust the project"] : []),
    ...(hooksChanged ? ["approve any new hooks in /hooks"] : []),
  ],
  agentPath: (name) => `.codex/agents/${name}.toml`,

  renderAgent({ name, description, access, body }, { model, effort }) {
    // A role that runs tests needs to write their caches.
    const sandbox_mode = access === "read" ? "read-only" : "workspace-write";
    const keys = Object.entries({ name, description, model, model_reasoning_effort: effort, sandbox_mode });
    const lines = keys.map(([key, value]) => (value === undefined ? "" : `${key} = ${quoted(value)}\n`));
    return `${lines.join("")}developer_instructions = ${multilineString(body)}\n`;
  },

  renderWorkflow(workflow, mode) {
    const { description, manual } = workflow;
    const name = nameOf(workflow.name, mode);
    const skill = renderSkill(".agents/skills", name, workflow);
    if (!manual) return [skill];
    // Codex ignores the skill's own key for this.
    const menu = yamlLines(
      {
        display_name: name,
        short_description: description,
        default_prompt: `${this.invocation(workflow.name, mode)} `,
      },
      "  ",
    );
    const text = `interface:\n${menu}policy:\n  allow_implicit_invocation: false\n`;
    return [skill, { path: `.agents/skills/${name}/agents/openai.yaml`, text }];
  },
};
