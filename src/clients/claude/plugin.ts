import { PLUGIN_NAME, type PluginClient } from "../plugin-client.ts";
import { claude } from "./layout.ts";

const inPlugin = (path: string): string => path.slice(`${claude.folder}/`.length);

export const claudePlugin: PluginClient = {
  marketplacePath: ".claude-plugin/marketplace.json",
  manifestPath: ".claude-plugin/plugin.json",
  installVerb: "install",

  marketplace: (source, description) => ({
    name: PLUGIN_NAME,
    owner: { name: PLUGIN_NAME },
    description,
    plugins: [{ name: PLUGIN_NAME, source, description }],
  }),

  invocation: (name) => `/${PLUGIN_NAME}:${name}`,

  roleNote: ([first]) =>
    `The roles come from a plugin, so each \`subagent_type\` has its prefix: \`${PLUGIN_NAME}:${first?.name}\`.\n`,

  renderRole: (role) => ({ path: inPlugin(claude.agentPath(role.name)), text: claude.renderAgent(role, role.route) }),

  renderWorkflow: (workflow) =>
    claude.renderWorkflow(workflow, "normal").map(({ path, text }) => ({ path: inPlugin(path), text })),
};
