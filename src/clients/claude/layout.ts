import { withFrontMatter } from "../../text/front-matter.ts";
import type { Client, Role } from "../client.ts";

export const TOOLS: Record<Role["access"], string> = {
  write: "Read, Write, Edit, Bash, Glob, Grep",
  run: "Read, Bash, Glob, Grep",
  read: "Read, Glob, Grep",
};

export const claude: Client = {
  id: "claude",
  title: "Claude Code",
  folder: ".claude",
  folderVariable: "CLAUDE_CONFIG_DIR",
  promptFolders: [".claude/agents", ".claude/commands", ".claude/skills", ".claude/rules"],
  settingsPath: (mode) => (mode === "guest" ? ".claude/settings.local.json" : ".claude/settings.json"),
  argumentsPhrase: "$ARGUMENTS",
  invocation: (name) => `/${name}`,
  agentPath: (name) => `.claude/agents/${name}.md`,
  rulesPath: (pack) => `.claude/rules/domestique-${pack}.md`,

  renderAgent: ({ name, description, access, web, body }, { model = "inherit", effort }) =>
    withFrontMatter(
      { name, description, tools: TOOLS[access] + (web ? ", WebFetch, WebSearch" : ""), model, effort },
      body,
    ),

  renderWorkflow({ name, description, kind, argumentHint, manual, body }, mode) {
    const path = kind === "command" ? `.claude/commands/${name}.md` : `.claude/skills/${name}/SKILL.md`;
    const fields = {
      name: kind === "skill" ? name : undefined,
      description,
      "argument-hint": argumentHint,
      "disable-model-invocation": manual || undefined,
    };
    // A user's command wins over a project's, which would switch the project's edits off.
    const deference = `If the project has its own \`${path}\`, read that and follow it in place of the text below.\n\n`;
    return [{ path, text: withFrontMatter(fields, mode === "global" ? deference + body : body) }];
  },
};
