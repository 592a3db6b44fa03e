// The settings of a headless Codex. It loads none by itself, so that nobody's hooks, servers or wider sandbox apply.
// This carries over what reaches the user's account, and everything that restricts.
import { existsSync, readdirSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { parse, stringify } from "smol-toml";
import { ignoring } from "../../platform/errors.ts";
import { isWithin, realFolder } from "../../platform/files.ts";
import { expandHome } from "../../platform/folders.ts";
import type { Environment } from "../../sandbox/credentials.ts";
import { forgeVariables } from "../../sandbox/forge-login.ts";
import type { PathRule, SandboxPolicy } from "../../sandbox/policy.ts";
import { foldersDownTo, type Launch, readUserSettings, shellPolicy, splitEnvironment } from "../headless-client.ts";
import { codex } from "./layout.ts";

interface Provider {
  /** Absent for a built-in provider, such as Bedrock. */
  name?: string;
  requires_openai_auth?: boolean;
  env_key?: string;
  experimental_bearer_token?: string;
  http_headers?: Record<string, string>;
  env_http_headers?: Record<string, string>;
}

interface PermissionProfile {
  extends?: string;
  filesystem?: Record<string, unknown>;
  network?: { enabled?: boolean; domains?: object };
}

interface Config extends Record<string, unknown> {
  profile: string;
  profiles: Record<string, Partial<Config>>;
  model_provider: string;
  model_providers: Record<string, Provider>;
  sandbox_workspace_write: { network_access?: boolean };
  shell_environment_policy: { inherit?: string; exclude?: string[]; include_only?: string[]; set?: Environment };
  default_permissions: string;
  permissions: Record<string, PermissionProfile>;
}

const ACCOUNT_SETTINGS = [
  ...["model", "model_provider", "openai_base_url", "chatgpt_base_url", "cli_auth_credentials_store"],
  ...["forced_login_method", "forced_chatgpt_workspace_id", "analytics", "service_tier"],
  ...["model_context_window", "model_auto_compact_token_limit", "model_catalog_json"],
];
/** Codex loads this layer by itself, below the user's. */
const SYSTEM_FOLDER = "/etc/codex";
const PROFILE = "domestique";
/** Each is an argument and a mount. Those of a larger folder stay hidden. */
const MAX_SIBLINGS = 100;

function readConfig(folder: string): Partial<Config> {
  const base = readUserSettings<Config>(join(folder, "config.toml"), parse);
  return { ...base, ...base.profiles?.[base.profile ?? ""] };
}

/** The user's config, and then the project's. */
function configsFor(projectFolder: string): [Partial<Config>, ...Partial<Config>[]] {
  const project = foldersDownTo(projectFolder);
  return [readConfig(codex.userFolder()), ...project.map((at) => readConfig(join(at, codex.folder)))];
}

/** Codex lets no project choose or define a provider, so only the user's config and the system's count. */
function chosenProvider(): { id: string; provider?: Provider } {
  const configs = [readConfig(codex.userFolder()), readConfig(SYSTEM_FOLDER)];
  const id = configs.find((config) => config.model_provider)?.model_provider ?? "openai";
  return { id, provider: configs.map((config) => config.model_providers?.[id]).find(Boolean) };
}

export function needsLogin(): boolean {
  const { id, provider } = chosenProvider();
  return (provider?.requires_openai_auth ?? id === "openai") && !process.env.CODEX_API_KEY;
}

/** Whether it is one of the clouds that Codex has built in, which have names of their own for the models. */
export function usesCloud(): boolean {
  const { id, provider } = chosenProvider();
  return id !== "openai" && !provider?.name;
}

/** A built-in provider cannot take its headers from the environment. So with headers, it goes in a config file. */
export function providerFile(): string | undefined {
  const { id, provider } = chosenProvider();
  return usesCloud() && provider?.http_headers ? stringify({ model_providers: { [id]: provider } }) : undefined;
}

/** Secrets go by environment, since anyone can read a program's arguments. */
function account(config: Partial<Config>): { settings: object; env: Environment; secretNames: string[] } {
  const settings = Object.fromEntries(ACCOUNT_SETTINGS.map((key) => [key, config[key]]));
  const { id, provider } = chosenProvider();
  const env: Environment = {};
  if (!provider || providerFile()) return { settings, env, secretNames: [] };
  const variableFor = (secret: string): string => {
    const name = `DOMESTIQUE_PROVIDER_TOKEN_${Object.keys(env).length}`;
    env[name] = secret;
    return name;
  };
  const { experimental_bearer_token: token, http_headers = {}, ...rest } = provider;
  const headers = Object.entries(http_headers).map(([name, value]) => [name, variableFor(value)]);
  const env_key = rest.env_key ?? (token && variableFor(token));
  const env_http_headers: Record<string, string> = { ...Object.fromEntries(headers), ...rest.env_http_headers };
  const carried = { ...rest, env_key, ...(headers.length > 0 && { env_http_headers }) };
  return {
    settings: { ...settings, model_providers: { [id]: carried } },
    env,
    secretNames: [env_key ?? [], Object.values(env_http_headers)].flat(2),
  };
}

/** The permission profile that a config selects, and those that it extends. */
function profilesOf({ default_permissions, permissions = {} }: Partial<Config>): PermissionProfile[] {
  const found = new Set([permissions[default_permissions ?? ""]]);
  for (const profile of found) found.add(permissions[profile?.extends ?? ""]);
  return [...found].filter((profile) => profile !== undefined);
}

/** The paths and globs that a profile denies, with those of the workspace moved to `folder`. */
function deniedPaths({ filesystem = {} }: PermissionProfile, folder: string): string[] {
  const denied = (table: object, base: string): string[] =>
    Object.entries(table).flatMap(([key, value]) => {
      const path = /^:(?:workspace|project)_roots$/.test(key) ? folder : base ? join(base, key) : key;
      if (typeof value === "object") return denied(value, path);
      return ["deny", "none"].includes(value) && (isAbsolute(path) || path.startsWith("~")) ? [path] : [];
    });
  return denied(filesystem, "");
}

export function unreadablePaths(projectFolder: string): string[] {
  const profiles = configsFor(projectFolder).flatMap(profilesOf);
  return profiles.flatMap((profile) => deniedPaths(profile, projectFolder)).map(expandHome);
}

/** Codex cannot reopen part of a denied folder for reading. So all is closed, and this lists what lies around `hidden`. */
function everythingBut(hidden: string[], folder = "/"): string[] {
  const entries = ignoring(["EACCES", "EPERM"], () => readdirSync(folder, { withFileTypes: true })) ?? [];
  // Windows lists folders that it lets nobody look at, and that could not be mounted.
  const paths = entries
    .filter((entry) => entry.isDirectory())
    .map(({ name }) => join(folder, name))
    .filter((path) => existsSync(path));
  return paths
    .filter((path) => !["/dev", "/proc", ...hidden].includes(path))
    .flatMap((path) => {
      if (hidden.some((inner) => isWithin(inner, path))) return everythingBut(hidden, path);
      return paths.length > MAX_SIBLINGS ? [] : [path];
    });
}

/**
 * In each writable folder, Codex mounts over these names unless they are listed too. That breaks `git mv` and a task that
 * edits a skill. In a shared cache, parallel agents would also remove each other's mount points, and fail to start.
 */
const PROTECTED_NAMES = [".git", ".agents", ".codex", ".aws"];

function filesystem({ rules }: SandboxPolicy, { access }: Launch): Record<string, string> {
  const paths = (level: PathRule["access"]): string[] =>
    rules.filter((rule) => rule.access === level).map(({ path }) => path);
  const readable = [":minimal", ...everythingBut(paths("hidden")), ...paths("read")];
  const protectedIn = (path: string): string[] =>
    realFolder(path) ? PROTECTED_NAMES.map((name) => join(path, name)) : [];
  const writable = access === "read" ? [] : [...paths("write"), ...paths("write").flatMap(protectedIn)];
  return Object.fromEntries([
    ...[...readable, ...paths("write")].map((path) => [path, "read"]),
    ...writable.map((path) => [path, "write"]),
  ]);
}

/** Settings by their dotted key, for `-c`. */
export function headlessSettings(launch: Launch): { settings: Record<string, unknown>; env: Environment } {
  const { folder, projectFolder, access, sandbox } = launch;
  const configs = configsFor(projectFolder);
  const [user] = configs;
  const { settings, env, secretNames } = account(user);
  const policy = shellPolicy(launch, env);
  const { set, withheld } = splitEnvironment(policy);
  const shells = configs.map((config) => config.shell_environment_policy ?? {});
  const inherit = ["none", "core"].find((level) => shells.some((shell) => shell.inherit === level));
  const usersSet = user.shell_environment_policy?.set ?? {};
  const forgeLogin = forgeVariables(sandbox.settings, usersSet).map((name) => [name, undefined]);
  const shell_environment_policy = {
    inherit,
    // Codex's own list would drop KEYCLOAK_URL too.
    ignore_default_excludes: true,
    exclude: [...withheld, ...secretNames, ...shells.flatMap(({ exclude = [] }) => exclude)],
    include_only: shells.find(({ include_only }) => include_only)?.include_only,
    set: { ...usersSet, ...Object.fromEntries(forgeLogin), ...(inherit && set), ...policy?.commandEnv },
  };
  // A login shell would read the user's profile, and put back what was taken off PATH or withheld.
  const allow_login_shell = policy || sandbox.settings.withholdsForgeLogin ? false : undefined;
  const common = { ...settings, shell_environment_policy, allow_login_shell };
  if (!policy)
    return { settings: { ...common, sandbox_mode: access === "read" ? "read-only" : "danger-full-access" }, env };

  const profiles = configs.flatMap(profilesOf);
  const limitsNetwork =
    configs.some((config) => config.sandbox_workspace_write?.network_access === false) ||
    profiles.some(({ network }) => network?.enabled === false || network?.domains);
  const denied = profiles.flatMap((profile) => deniedPaths(profile, folder)).map((path) => [path, "deny"]);
  const profile = {
    filesystem: { ...filesystem(policy, launch), ...Object.fromEntries(denied) },
    // On unless someone says otherwise: without it, loopback servers and Node's child processes fail too.
    network: { enabled: access !== "read" && !limitsNetwork && sandbox.settings.sandbox_network !== "none" },
  };
  return {
    settings: { ...common, default_permissions: PROFILE, [`permissions.${PROFILE}`]: profile },
    env: { ...env, ...set },
  };
}
