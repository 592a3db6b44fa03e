import { userFolder } from "../../platform/folders.ts";
import { withFrontMatter } from "../../text/front-matter.ts";
import type { Client, Role } from "../client.ts";
import { renderSkill, SHARED_PROMPT_FOLDERS, SKILL_ARGUMENTS, skillName } from "../skills.ts";

/** A role that names no tools gets all of them, including the one that starts other agents. */
const TOOLS: Record<Role["access"], string> = {
  write: "read, search, edit, execute",
  run: "read, search, execute",
  read: "read, search",
};

export const MAIN_FILE = ".github/copilot-instructions.md";
/** Loads beside every other instruction file, even when git excludes it. */
export const EXTRA_FILE = ".github/instructions/domestique.instructions.md";

export const copilot: Client = {
  id: "copilot",
  title: "GitHub Copilot CLI",
  program: "copilot",
  installCommand: "npm install -g @github/copilot",
  sessionVariable: "COPILOT_CLI",

  folder: ".github",
  userFolder: () => userFolder("COPILOT_HOME", ".copilot"),
  promptFolders: [
    ".github/agents",
    ".github/skills",
    ".github/hooks",
    ".github/instructions",
    ...SHARED_PROMPT_FOLDERS,
  ],
  settingsPath: () => ".github/hooks/domestique.json",
  configPaths: [".github/{hooks,extensions,copilot}", ".github/{mcp,lsp}.json", ".mcp.json"],
  blockFiles: (mode) => [mode === "guest" ? EXTRA_FILE : MAIN_FILE],

  // The variable alone is not enough: a session of another client can be started from Copilot's shell.
  sentHook: (payload) => process.env.COPILOT_CLI !== undefined && "timestamp" in payload,

  argumentsPhrase: SKILL_ARGUMENTS,
  delegationPhrase:
    "Call the `task` tool with the role as `agent_type`, and wait for it: do not use background mode. " +
    "Pass no `model` or `reasoning_effort`, as the role has its own.",
  invocation: (name) => `/${skillName(name)}`,
  setupSteps: ({ mode, hooksChanged }) => (hooksChanged && mode !== "global" ? ["trust the folder"] : []),

  // For one name, a file in .github wins over another client's, so Copilot gets each role and workflow once.
  agentPath: (name) => `.github/agents/${name}.agent.md`,
  renderAgent: ({ name, description, access, web, body }, { model, effort }) =>
    withFrontMatter(
      {
        name,
        description,
        tools: TOOLS[access] + (web ? ", web" : ""),
        model,
        "reasoning-effort": effort,
        // Without this, the model that the caller asks for wins over the pin.
        "model-policy": model && "required",
        "include-custom-instructions": true,
      },
      body,
    ),
  renderWorkflow: (workflow) => [renderSkill(".github/skills", skillName(workflow.name), workflow)],
};
