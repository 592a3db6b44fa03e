import { userFolder } from "../../platform/folders.ts";
import { withFrontMatter } from "../../text/front-matter.ts";
import type { Client, Mode, Role } from "../client.ts";
import { skillName } from "../skills.ts";

export const TOOLS: Record<Role["access"], string> = {
  write: "Read, Write, Edit, Bash, Glob, Grep",
  run: "Read, Bash, Glob, Grep",
  read: "Read, Glob, Grep",
};

/** Loads beside every other instruction file, and switches none of them off. */
export const RULE_FILE = ".claude/rules/domestique.md";

export const FOLDER_FILE = ".claude/CLAUDE.md";
export const LOCAL_FILE = "CLAUDE.local.md";

const BLOCK_FILES: Record<Mode, string[]> = {
  // The last is for projects where another client would read both of the others.
  normal: ["CLAUDE.md", RULE_FILE, FOLDER_FILE],
  guest: [LOCAL_FILE, RULE_FILE],
  global: [FOLDER_FILE],
};

const GOAL_ELSEWHERE = `Outside Claude Code, \`/goal\` can be the client's own autopilot. There, tell the user to type \`/${skillName("goal")}\`.\n`;

export const claude: Client = {
  id: "claude",
  title: "Claude Code",
  program: "claude",
  // npm 12 skips install scripts unless they are allowed, and this package's script unpacks the program.
  installCommand: "npm install -g --allow-scripts=@anthropic-ai/claude-code @anthropic-ai/claude-code",
  vendor: "Anthropic",
  sessionVariable: "CLAUDECODE",
  effortVariable: "CLAUDE_CODE_EFFORT_LEVEL",

  folder: ".claude",
  userFolder: () => userFolder("CLAUDE_CONFIG_DIR", ".claude"),
  promptFolders: [
    ".claude/agents",
    ".claude/commands",
    ".claude/skills",
    ".claude/workflows",
    ".claude/rules",
    ".claude/packs",
  ],
  settingsPath: (mode) => (mode === "guest" ? ".claude/settings.local.json" : ".claude/settings.json"),
  configPaths: [".claude/settings*.json", ".mcp.json"],
  blockFiles: (mode) => BLOCK_FILES[mode],

  argumentsPhrase: "$ARGUMENTS",
  delegationPhrase:
    "Call the Agent tool with the role as `subagent_type` and with `run_in_background: false`. " +
    "Pass no `model` or `effort`: they would override the role's own.",
  invocation: (name) => `/${name}`,
  agentPath: (name) => `.claude/agents/${name}.md`,
  rulesPath: (pack) => `.claude/rules/domestique-${pack}.md`,
  allowCommand: (pattern) => ({ at: ["permissions", "allow"], value: `Bash(${pattern})` }),

  renderAgent: ({ name, description, access, web, body }, { model = "inherit", effort }) =>
    withFrontMatter(
      { name, description, tools: TOOLS[access] + (web ? ", WebFetch, WebSearch" : ""), model, effort },
      body,
    ),

  renderWorkflow({ name, description, kind, argumentHint, manual, body }, mode) {
    const path = kind === "command" ? `.claude/commands/${name}.md` : `.claude/skills/${name}/SKILL.md`;
    const fields = {
      // Claude Code names a command after its file. Other clients that read this folder go by this key, so they list
      // the command once with their own copy, and under a name that hides none of their built-in ones.
      name: kind === "skill" ? name : skillName(name),
      description,
      "argument-hint": argumentHint,
      "disable-model-invocation": manual || undefined,
    };
    // A user's command wins over a project's, which would switch the project's edits off.
    const deference = `If the project has its own \`${path}\`, read that and follow it in place of the text below.\n\n`;
    const note = body.includes("`/goal") ? `\n${GOAL_ELSEWHERE}` : "";
    return [{ path, text: withFrontMatter(fields, mode === "global" ? deference + body : body + note) }];
  },
};
