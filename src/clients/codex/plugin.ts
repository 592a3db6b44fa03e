import { withFrontMatter } from "../../text/front-matter.ts";
import { PLUGIN_NAME, type PluginClient, type RoutedRole } from "../plugin-client.ts";

function roleLine({ name, route: { model, effort } }: RoutedRole): string {
  const pins = Object.entries({ model, reasoning_effort: effort }).filter(([, value]) => value);
  return `- \`../../roles/${name}.md\`${pins.map(([key, value]) => `, \`${key}: "${value}"\``).join("")}\n`;
}

/** Codex loads no agents from a plugin, so a role is a file that the session hands to a plain subagent. */
export const codexPlugin: PluginClient = {
  marketplacePath: ".agents/plugins/marketplace.json",
  manifestPath: ".codex-plugin/plugin.json",
  installVerb: "add",
  limits: [
    "Codex's agents: its skills hand each role's text and route to a plain subagent instead",
    "Codex's approval of its hooks: give that in /hooks",
  ],

  marketplace: (path) => ({ name: PLUGIN_NAME, plugins: [{ name: PLUGIN_NAME, source: { source: "local", path } }] }),

  invocation: (name) => `$${PLUGIN_NAME}:${name}`,

  roleNote: (roles) =>
    "## Roles in this plugin\n\nA plugin cannot register roles, so this replaces what is said above of `agent_type`, " +
    "model and effort. To start a role, pass no `agent_type`. Open the message with the whole text of the role's file, " +
    `whose path is from this skill's folder, and pass the arguments listed with it.\n\n${roles.map(roleLine).join("")}`,

  renderRole: ({ name, body }) => ({ path: `roles/${name}.md`, text: body }),

  renderWorkflow: ({ name, description, manual, body }) => [
    { path: `skills/${name}/SKILL.md`, text: withFrontMatter({ name, description }, body) },
    ...(manual
      ? [{ path: `skills/${name}/agents/openai.yaml`, text: "policy:\n  allow_implicit_invocation: false\n" }]
      : []),
  ],
};
