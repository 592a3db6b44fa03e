import { join } from "node:path";
import { userFolder } from "../../platform/folders.ts";
import { withFrontMatter, yamlLines } from "../../text/front-matter.ts";
import { AGENTS_FILE } from "../agents-md.ts";
import type { Client } from "../client.ts";
import { renderSkill, SHARED_PROMPT_FOLDERS, skillName } from "../skills.ts";
import { settingsPlugin } from "./settings-plugin.ts";

/** opencode does not read this by itself: our settings plugin adds it to the instructions. */
export const EXTRA_FILE = ".opencode/domestique.md";

export const opencode: Client = {
  id: "opencode",
  title: "opencode",
  program: "opencode",
  // npm 12 skips install scripts unless they are allowed, and this package's script puts the program in place.
  installCommand: "npm install -g --allow-scripts=opencode-ai opencode-ai",
  sessionVariable: "OPENCODE",

  folder: ".opencode",
  userFolder: () => join(userFolder("XDG_CONFIG_HOME", ".config"), "opencode"),
  promptFolders: [
    ...["agents", "commands", "skills", "plugins"].map((name) => `.opencode/${name}`),
    ...SHARED_PROMPT_FOLDERS,
  ],
  settingsPath: () => ".opencode/plugins/domestique-hooks.js",
  configPaths: ["opencode.json*", ".opencode/{opencode.json*,package.json,plugin,plugins,tool,tools}"],
  blockFiles: (mode) => (mode === "normal" ? [AGENTS_FILE, EXTRA_FILE] : [EXTRA_FILE]),

  argumentsPhrase: "$ARGUMENTS",
  delegationPhrase:
    "Call the `task` tool with the role as `subagent_type`, and with no `task_id`, so that its context is fresh.",
  invocation: (name) => `/${skillName(name)}`,
  modelProblem: (model) =>
    model.includes("/") ? undefined : "opencode names a model as PROVIDER/MODEL, as `opencode models` lists them",

  agentPath: (name) => `.opencode/agents/${name}.md`,
  renderAgent({ description, access, web, body }, { model, effort }) {
    // With `subagent`, `opencode run --agent` would use the default agent, which can edit.
    const fields = yamlLines({ description, mode: "all", model, variant: effort });
    const denyIf = (isDenied: boolean): string | undefined => (isDenied ? "deny" : undefined);
    // A role that could start other agents could have them edit for it.
    const permission = {
      edit: denyIf(access !== "write"),
      bash: denyIf(access === "read"),
      webfetch: denyIf(!web),
      task: "deny",
    };
    return `---\n${fields}permission:\n${yamlLines(permission, "  ")}---\n\n${body}`;
  },

  // Only a person sees a command, and only the model is offered a skill.
  renderWorkflow(workflow) {
    const { kind, manual, description, body } = workflow;
    const name = skillName(workflow.name);
    const command = { path: `.opencode/commands/${name}.md`, text: withFrontMatter({ description }, body) };
    const skill = renderSkill(".opencode/skills", name, {
      ...workflow,
      body: body.replaceAll("$ARGUMENTS", "(what the user asked for)"),
    });
    return [...(kind === "command" || manual ? [command] : []), ...(manual ? [] : [skill])];
  },

  supportFiles: (workflows) => [{ path: ".opencode/plugins/domestique.js", text: settingsPlugin(workflows) }],
};
