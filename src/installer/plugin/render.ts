// Packs as one plugin for each client, in a folder that is a marketplace to all of them.
import type { Client, RenderedFile } from "../../clients/client.ts";
import { ALL_CLIENTS } from "../../clients/index.ts";
import { PLUGIN_NAME, type PluginClient } from "../../clients/plugin-client.ts";
import { featuresOf } from "../../features/index.ts";
import type { Pack } from "../../packs/pack.ts";
import { fill } from "../../packs/render.ts";
import { UserError } from "../../platform/errors.ts";
import { VERSION } from "../../platform/version.ts";
import type { Project } from "../../project/project.ts";
import { layersOf, packRoutes, projectRoutes, routeIn } from "../../project/routes/table.ts";
import { hookEntries } from "../wanted/client-hooks.ts";

export interface PluginTarget {
  client: Client;
  plugin: PluginClient;
}

/** No client loads a plugin's instruction files, but each adds what this hook prints to the session. */
const POLICY_HOOK = { hooks: [{ type: "command", command: 'cat "$CLAUDE_PLUGIN_ROOT/policy.md"' }] };

const jsonFile = (path: string, value: object): RenderedFile => ({ path, text: `${JSON.stringify(value, null, 2)}\n` });

async function hooksFile(client: Client, packs: Pack[], hasPolicy: boolean): Promise<RenderedFile[]> {
  const hooks: Record<string, unknown[]> = hasPolicy ? { SessionStart: [POLICY_HOOK] } : {};
  const names = packs.map(({ name }) => name);
  const protocol = await client.hooks?.();
  const wired = protocol ? hookEntries(client.id, protocol, featuresOf(packs), "global", names) : [];
  for (const { at, value } of wired.flatMap((entry) => (entry.kind === "json" ? entry.entries : []))) {
    const event = String(at.at(-1));
    hooks[event] = [...(hooks[event] ?? []), value];
  }
  return Object.keys(hooks).length > 0 ? [jsonFile("hooks/hooks.json", { hooks })] : [];
}

async function pluginFiles({ client, plugin }: PluginTarget, packs: Pack[], project: Project): Promise<RenderedFile[]> {
  const { id } = client;
  // A plugin follows its user into every project, as a global install does.
  const filled = (text: string): string =>
    fill(
      text,
      { ...client, invocation: plugin.invocation },
      "global",
      packs.map(({ name }) => name),
    );
  // Others install a plugin, so it takes nothing from the user's own routes.
  const layers = layersOf(id, projectRoutes(project, id), false, packRoutes(id, packs));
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
  const rules = client.rulesPath ? served.map((pack) => pack.rules) : [];
  const texts = [...packs.flatMap((pack) => [pack.texts[id], pack.policy]), ...rules];
  const policy = texts.flatMap((text) => (text ? [filled(text)] : [])).join("\n");
  const prefixNote = `\nThe skills and roles named above come from a plugin: their names start with \`${PLUGIN_NAME}:\`.\n`;
  return [
    ...prompts,
    ...(policy ? [{ path: "policy.md", text: policy + prefixNote }] : []),
    ...(await hooksFile(client, packs, policy !== "")),
  ];
}

/** The clients that take plugins. */
export async function pluginTargets(): Promise<PluginTarget[]> {
  const all = await Promise.all(ALL_CLIENTS.map(async (client) => ({ client, plugin: await client.plugin?.() })));
  return all.flatMap(({ client, plugin }) => (plugin ? { client, plugin } : []));
}

export function pluginFolder({ client }: PluginTarget): string {
  return `plugins/${client.id}`;
}

/** One client's marketplace and plugin. The roles take the routes of `project`. */
export async function renderPlugin(target: PluginTarget, packs: Pack[], project: Project): Promise<RenderedFile[]> {
  const description = `The domestique packs: ${packs.map(({ name }) => name).join(", ")}`;
  const manifest = { name: PLUGIN_NAME, version: VERSION, description, author: { name: PLUGIN_NAME } };
  const { marketplacePath, marketplace, manifestPath } = target.plugin;
  const folder = pluginFolder(target);
  const files = [jsonFile(manifestPath, manifest), ...(await pluginFiles(target, packs, project))];
  const twice = files.find(({ path }, index) => files.findIndex((other) => other.path === path) < index);
  if (twice) throw new UserError(`Two packs both write ${twice.path}. Rename one's prompt, or drop a pack.`);
  return [
    jsonFile(marketplacePath, marketplace(`./${folder}`, description)),
    ...files.map(({ path, text }) => ({ path: `${folder}/${path}`, text })),
  ];
}
