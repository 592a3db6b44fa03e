// Packs as one plugin for each client, in a folder that is a marketplace to both.
import { claudeHooks } from "../../clients/claude/hooks.ts";
import { claudePlugin } from "../../clients/claude/plugin.ts";
import { CLIENT_IDS, type ClientId, type RenderedFile } from "../../clients/client.ts";
import { codexHooks } from "../../clients/codex/hooks.ts";
import { codexPlugin } from "../../clients/codex/plugin.ts";
import { CLIENTS } from "../../clients/index.ts";
import { PLUGIN_NAME, type PluginClient } from "../../clients/plugin-client.ts";
import { featuresOf } from "../../features/index.ts";
import type { Pack } from "../../packs/pack.ts";
import { fill } from "../../packs/render.ts";
import { VERSION } from "../../platform/version.ts";
import { layersOf, packRoutes, readProjectRoutes, routeIn } from "../../project/routes/table.ts";
import { hookEntries } from "../wanted/client-hooks.ts";

export const PLUGINS: Record<ClientId, PluginClient> = { claude: claudePlugin, codex: codexPlugin };

/** Neither client loads a plugin's instruction files, but both add what this hook prints to the session. */
const POLICY_HOOK = { hooks: [{ type: "command", command: 'cat "$CLAUDE_PLUGIN_ROOT/policy.md"' }] };

const jsonFile = (path: string, value: object): RenderedFile => ({ path, text: `${JSON.stringify(value, null, 2)}\n` });

function hooksFile(id: ClientId, packs: Pack[], hasPolicy: boolean): RenderedFile[] {
  const hooks: Record<string, unknown[]> = hasPolicy ? { SessionStart: [POLICY_HOOK] } : {};
  const names = packs.map(({ name }) => name);
  const wired = hookEntries(id, { claude: claudeHooks, codex: codexHooks }[id], featuresOf(packs), "global", names);
  for (const { at, value } of wired.flatMap((entry) => (entry.kind === "json" ? entry.entries : []))) {
    const event = String(at.at(-1));
    hooks[event] = [...(hooks[event] ?? []), value];
  }
  return Object.keys(hooks).length > 0 ? [jsonFile("hooks/hooks.json", { hooks })] : [];
}

function pluginFiles(id: ClientId, packs: Pack[], root: string | undefined): RenderedFile[] {
  const plugin = PLUGINS[id];
  // A plugin follows its user into every project, as a global install does.
  const filled = (text: string): string => fill(text, { ...CLIENTS[id], invocation: plugin.invocation }, "global");
  // Others install a plugin, so it takes nothing from the user's own routes.
  const layers = layersOf(id, readProjectRoutes(id, root), false, packRoutes(id, packs));
  const served = packs.filter(({ clients }) => clients.includes(id));
  const prompts = served.flatMap((pack) => {
    const roles = pack.roles.map((role) => ({ ...role, body: filled(role.body), route: routeIn(layers, role.name) }));
    const note = roles.length > 0 ? `\n${plugin.roleNote(roles)}` : "";
    const offered = pack.workflows.filter(({ clients }) => clients.includes(id));
    return [
      ...roles.map(plugin.renderRole),
      ...offered.flatMap((workflow) => plugin.renderWorkflow({ ...workflow, body: filled(workflow.body) + note })),
    ];
  });
  const rules = CLIENTS[id].rulesPath ? served.map((pack) => pack.rules) : [];
  const texts = [...packs.flatMap((pack) => [pack.name === "conduct" && pack.texts[id], pack.policy]), ...rules];
  const policy = texts.flatMap((text) => (text ? [filled(text)] : [])).join("\n");
  const prefixNote = `\nThe skills and roles named above come from a plugin: their names start with \`${PLUGIN_NAME}:\`.\n`;
  return [
    ...prompts,
    ...(policy ? [{ path: "policy.md", text: policy + prefixNote }] : []),
    ...hooksFile(id, packs, policy !== ""),
  ];
}

/** `root` is the install whose routes the roles take, if there is one. */
export function renderMarketplace(packs: Pack[], root: string | undefined): RenderedFile[] {
  const description = `The domestique packs: ${packs.map(({ name }) => name).join(", ")}`;
  const manifest = { name: PLUGIN_NAME, version: VERSION, description, author: { name: PLUGIN_NAME } };
  return CLIENT_IDS.flatMap((id) => {
    const { marketplacePath, marketplace, manifestPath } = PLUGINS[id];
    const files = [jsonFile(manifestPath, manifest), ...pluginFiles(id, packs, root)];
    return [
      jsonFile(marketplacePath, marketplace(`./plugins/${id}`, description)),
      ...files.map(({ path, text }) => ({ path: `plugins/${id}/${path}`, text })),
    ];
  });
}
