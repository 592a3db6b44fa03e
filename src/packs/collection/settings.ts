// Reads a plugin's hooks, MCP servers and permissions.
import * as z from "zod";
import type { HookGroup } from "../../clients/carrier.ts";
import type { PackFiles } from "../files.ts";
import { type Plugin, pathFrom, readJson } from "./layout.ts";

const handler = z.looseObject({
  type: z.enum(["command", "prompt", "agent", "http", "mcp_tool"]),
  command: z.string().optional(),
  args: z.array(z.string()).optional(),
});
const hooksSchema = z.record(
  z.string().regex(/^[A-Z][A-Za-z]*$/),
  z.array(z.looseObject({ matcher: z.string().optional(), hooks: z.array(handler) })),
);
const serversSchema = z.record(z.string().regex(/^[A-Za-z0-9][\w.-]*$/), z.looseObject({}));
const rules = z.array(z.string()).default([]);
const permissionsSchema = z.object({ allow: rules, ask: rules, deny: rules });

export interface PluginSettings {
  hooks: [event: string, group: HookGroup][];
  servers: [name: string, server: Record<string, unknown>][];
  permissions: [list: string, rule: string][];
  /** The keys of its settings.json that are none of these. */
  otherKeys: string[];
}

type Found = [path: string, json: Record<string, unknown>];

/** A manifest gives these in place, or as the paths of files. */
function sources(files: PackFiles, { root, manifest }: Plugin, key: string, usual: string): Found[] {
  const given = [manifest[key] ?? []].flat();
  const usualPath = pathFrom(root, usual);
  const listed = given.filter((item) => typeof item === "string").map((path) => pathFrom(root, path));
  const paths = new Set([...(files.files.has(usualPath) ? [usualPath] : []), ...listed]);
  return [
    ...[...paths].map((path): Found => [path, readJson(files, path)]),
    ...given
      .filter((item) => typeof item === "object")
      .map((item): Found => [pathFrom(root, "plugin.json"), Object(item)]),
  ];
}

/** A path into a project's `.claude` folder, and the quote that it opens with, as in `"$CLAUDE_PROJECT_DIR/.claude/`. */
const IN_PROJECT =
  /"\$\{?CLAUDE_PROJECT_DIR\}?"\/\.claude\/|(?<=^|\s)(["']?)(?:\$\{?CLAUDE_PROJECT_DIR\}?\/|\.\/)?\.claude\//g;

/** The scripts of a project's own `.claude` folder are installed where a plugin's are, so its hooks must look there. */
function relocated(group: HookGroup): HookGroup {
  const relocate = (command: string): string =>
    command.replace(IN_PROJECT, (_, quote = "") => `"$CLAUDE_PLUGIN_ROOT"/${quote}`);
  const hooks = group.hooks.map((hook) =>
    hook.command && !hook.args ? { ...hook, command: relocate(hook.command) } : hook,
  );
  return { ...group, hooks };
}

export function readSettings(files: PackFiles, plugin: Plugin): PluginSettings {
  const checked = <Schema extends z.ZodType>(schema: Schema, path: string, value: unknown): z.output<Schema> => {
    const { data, error } = schema.safeParse(value);
    if (!error) return data as z.output<Schema>;
    throw files.error(path, undefined, `${error.issues[0]?.path.join(".")}: ${error.issues[0]?.message}`);
  };
  const settingsPath = pathFrom(plugin.root, "settings.json");
  const {
    hooks = {},
    permissions = {},
    $schema: _,
    ...other
  } = files.files.has(settingsPath) ? readJson(files, settingsPath) : {};
  const hookSources: Found[] = [...sources(files, plugin, "hooks", "hooks/hooks.json"), [settingsPath, { hooks }]];
  const lists = checked(permissionsSchema, settingsPath, permissions);
  const isProject = plugin.root === ".claude";
  const usualServers = isProject ? "../.mcp.json" : ".mcp.json";
  return {
    hooks: hookSources
      .flatMap(([path, json]) => Object.entries(checked(hooksSchema, path, json.hooks ?? json)))
      .flatMap(([event, groups]) =>
        groups.map((group): [string, HookGroup] => [event, isProject ? relocated(group) : group]),
      ),
    servers: sources(files, plugin, "mcpServers", usualServers).flatMap(([path, json]) =>
      Object.entries(checked(serversSchema, path, json.mcpServers ?? json)),
    ),
    permissions: Object.entries(lists).flatMap(([list, listed]) =>
      listed.map((rule): [string, string] => [list, rule]),
    ),
    otherKeys: [...Object.keys(other), ...Object.keys(Object(permissions)).filter((key) => !(key in lists))],
  };
}
