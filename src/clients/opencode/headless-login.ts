// Which provider a headless opencode reaches, and whether it has a login for it.
import { basename, dirname, join, resolve } from "node:path";
import { exec } from "../../platform/exec.ts";
import { homeFolder } from "../../platform/folders.ts";
import type { Launch } from "../headless-client.ts";
import { acceptedSettings, type CommittedSetting, type EndpointScope, projectLayer } from "../headless-endpoint.ts";
import { filesBelow, textOf } from "../probe/files.ts";
import { PROBE_TIMEOUT_MS } from "../probe/program.ts";
import {
  configsIn,
  type OpencodeSettings,
  parseConfig,
  projectConfigFolders,
  projectConfigs,
  userConfig,
  userConfigOnly,
} from "./headless-config.ts";
import { opencode } from "./layout.ts";

const ACCOUNT_KEYS = ["model", "small_model", "provider", "enabled_providers", "disabled_providers", "default_agent"];
/** opencode's own service, which answers with no login. */
const FREE_PROVIDER = "opencode/";
/** Only running a plugin would tell what it does. These are the hooks, and the usual names, of one that logs in. */
const LOGIN_PLUGIN = /(?<![a-z])(?:o?auth|provider|gateway|baseURL|chat\.headers)(?![a-z])/i;

type Plugin = NonNullable<OpencodeSettings["plugin"]>[number];

function nameOf(plugin: Plugin): string {
  return typeof plugin === "string" ? plugin : plugin[0];
}

function isOurs(plugin: Plugin): boolean {
  return /^domestique[\w-]*\.js$/.test(basename(nameOf(plugin)));
}

function accountKeysOf(config: OpencodeSettings): object {
  const agents = Object.entries(config.agent ?? {}).filter(([, agent]) => agent?.model);
  return {
    ...Object.fromEntries(Object.entries(config).filter(([key]) => ACCOUNT_KEYS.includes(key))),
    ...(agents.length > 0 && { agent: Object.fromEntries(agents.map(([name, { model }]) => [name, { model }])) }),
  };
}

/** The project's plugins that may supply a login, each with the file that brings it. The others are never loaded. */
function loginPlugins(folder: string): { file: string; plugin: Plugin }[] {
  const listed = projectConfigs(folder).flatMap(({ path: file, config }) =>
    (config.plugin ?? []).map((plugin) => {
      const name = nameOf(plugin).replace(/^\.\.?\/.*/, (path) => resolve(dirname(file), path));
      return { file, plugin: (typeof plugin === "string" ? name : [name, plugin[1]]) as Plugin };
    }),
  );
  const found = projectConfigFolders(folder)
    .flatMap((at) => ["plugin", "plugins"].flatMap((name) => filesBelow(join(at, name), /\.[jt]s$/)))
    .map((file) => ({ file, plugin: file }));
  return [...listed, ...found].filter(({ plugin }) => {
    const name = nameOf(plugin).replace(/^file:\/\//, "");
    return !isOurs(plugin) && LOGIN_PLUGIN.test(name.startsWith("/") ? textOf(name) : name);
  });
}

/** A project may choose among the providers that the user has set up, and describe their models. */
function redirects({ keys, value }: CommittedSetting): boolean {
  if (keys[0] === "plugin") return true;
  if (keys[0] !== "provider") return keys.at(-1) === "model" && String(value).startsWith(FREE_PROVIDER);
  // As in provider.NAME.options.baseURL, or provider.NAME.models.NAME.provider.api.
  const isForOneModel = keys.length > 4 && keys[2] !== "options";
  const [section, key] = keys.slice(isForOneModel ? 4 : 2);
  if (typeof value !== "string" && !Array.isArray(value)) return false;
  if (section === "npm" || key === "npm") return !/^@ai-sdk\/[\w/-]+$/.test(String(value));
  const isReference = /\{(?:env|file):/.test(String(value));
  return isReference || ["api", "env", "options", "provider", "headers"].includes(section ?? "");
}

export interface OpencodeAccount {
  /** What to add to the user's config. */
  config: OpencodeSettings;
  /** Whether a plugin could supply the login, so that the user's plugins have to load. */
  needsPlugins: boolean;
}

/** What the project's config says of the account. Throws if the user has yet to accept some of it. */
export function accountConfig(scope: EndpointScope, user: OpencodeSettings): OpencodeAccount {
  const given = parseConfig(process.env.OPENCODE_CONFIG_CONTENT ?? "");
  // opencode ranks these above the project's. What we pass ranks highest, so it has to repeat them.
  const stronger = configsIn([join(homeFolder(), opencode.folder), process.env.OPENCODE_CONFIG_DIR || []].flat());
  const plugins = loginPlugins(scope.folder);
  const layers = [
    ...projectConfigs(scope.folder).map(({ path, config }) => projectLayer(path, accountKeysOf(config))),
    ...plugins.map(({ file, plugin }, index) => projectLayer(file, { plugin: { [index]: { plugin } } })),
    ...[...stronger.map(({ config }) => config), given].map((config) => ({ settings: accountKeysOf(config) })),
  ];
  const { default_agent, agent, ...config } = acceptedSettings<OpencodeSettings>(layers, scope, redirects);
  const primary = default_agent ?? user.default_agent ?? "build";
  const model = agent?.[primary]?.model ?? user.agent?.[primary]?.model ?? config.model ?? user.model;
  const plugin = [...(given.plugin ?? []), ...plugins.map((one) => one.plugin)];
  return {
    config: { ...given, ...config, model, plugin },
    needsPlugins: ![...(user.plugin ?? []), ...plugin].every(isOurs),
  };
}

/** opencode lists the models of those providers that it has a login for, and its own free ones. */
export async function loginProblem({
  route,
  endpoint,
  env,
}: Pick<Launch, "route" | "endpoint" | "env">): Promise<string | undefined> {
  const { config, needsPlugins } = accountConfig(endpoint, await userConfig(env));
  const model = route.model ?? config.model;
  // Only a launch starts the plugins, and expands a reference such as `{env:MODEL}`.
  if (needsPlugins || model?.includes("{")) return undefined;
  const options = {
    cwd: "/",
    env: { ...env, ...userConfigOnly(), OPENCODE_CONFIG_CONTENT: JSON.stringify(config) },
    timeoutMs: PROBE_TIMEOUT_MS,
  };
  const { exitCode, stdout } = await exec(opencode.program, ["models", "--pure"], options);
  if (exitCode !== 0) return undefined;
  const offered = stdout.trim().split("\n");
  if (model) {
    const provider = model.replace(/\/.*/, "");
    return offered.some((name) => name.startsWith(`${provider}/`))
      ? undefined
      : `opencode is not logged in to ${provider}, the provider of ${model}. Run \`opencode auth login\`.`;
  }
  if (!offered.every((name) => name.startsWith(FREE_PROVIDER)) || process.env.OPENCODE_API_KEY) return undefined;
  const logins = await exec(opencode.program, ["auth", "list", "--pure"], options);
  return /\b0 credentials/.test(logins.stdout)
    ? "opencode is not logged in, and would send your code to a free model. Run `opencode auth login`, or name that model in your opencode.json."
    : undefined;
}
