import { type Carrier, type CarryContext, type HookHandler, PLUGIN_ROOT } from "../carrier.ts";
import { claude } from "./layout.ts";

function withRoot<Value>(value: Value, root: string): Value {
  return JSON.parse(JSON.stringify(value).replace(PLUGIN_ROOT, () => JSON.stringify(root).slice(1, -1)));
}

/** Outside a plugin nothing sets the variable, which the hook's scripts read too. */
function located(handler: HookHandler, { mode, pluginRoot }: CarryContext): HookHandler {
  if (pluginRoot === undefined) return handler;
  const root = mode === "global" ? pluginRoot : `\${CLAUDE_PROJECT_DIR}/${pluginRoot}`;
  if (handler.command === undefined) return withRoot(handler, root);
  if (handler.args) {
    const args = [`CLAUDE_PLUGIN_ROOT=${root}`, handler.command, ...handler.args];
    return withRoot({ ...handler, command: "env", args }, root);
  }
  const word = mode === "global" ? `'${root.replaceAll("'", "'\\''")}'` : `"${root}"`;
  // Claude Code refuses a project's hook that spells the variable with plain braces.
  const command = handler.command.replaceAll(`\${CLAUDE_PLUGIN_ROOT}`, () => `\${CLAUDE_PLUGIN_ROOT:?}`);
  return { ...handler, command: `export CLAUDE_PLUGIN_ROOT=${word}; ${command}` };
}

export const claudeCarrier: Carrier = {
  skillsFolder: ".claude/skills",
  commandsFolder: ".claude/commands",
  packsFolder: ".claude/packs",
  skill: ({ name, original }) => ({ files: [{ path: `.claude/skills/${name}/SKILL.md`, text: original }] }),
  command: ({ name, original }) => ({ files: [{ path: `.claude/commands/${name}.md`, text: original }] }),
  workflowScript: ({ name, original }) => ({ files: [{ path: `.claude/workflows/${name}.js`, text: original }] }),

  settingsPaths: (mode) => [claude.settingsPath(mode), ...(mode === "normal" ? [".mcp.json"] : [])],

  hook(event, group, context) {
    const value = { ...group, hooks: group.hooks.map((handler) => located(handler, context)) };
    return { settings: [{ path: claude.settingsPath(context.mode), at: ["hooks", event], value }] };
  },

  mcpServer(name, server, { mode, pluginRoot = "" }) {
    if (mode !== "normal") return { lost: ["MCP servers outside a committed install (use `claude mcp add`)"] };
    const env = pluginRoot && server.command ? { env: { CLAUDE_PLUGIN_ROOT: pluginRoot, ...Object(server.env) } } : {};
    const value = withRoot({ ...server, ...env }, pluginRoot);
    return { settings: [{ path: ".mcp.json", at: ["mcpServers"], key: name, value }] };
  },

  permission: (list, rule, { mode }) => ({
    settings: [{ path: claude.settingsPath(mode), at: ["permissions", list], value: rule }],
  }),
};
