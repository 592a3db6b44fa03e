// Which account a headless Claude Code reaches: the settings that decide it, and the login that is stored.
import { join } from "node:path";
import { quote } from "shell-quote";
import { findRepository, inMainCheckout } from "../../git/repository.ts";
import { exec } from "../../platform/exec.ts";
import { readIfExists } from "../../platform/files.ts";
import { userFolder } from "../../platform/folders.ts";
import { parseJson } from "../../text/json.ts";
import { foldersDownTo, readUserSettings } from "../headless-client.ts";
import { acceptedSettings, type EndpointScope, projectLayer, type SettingsLayer } from "../headless-endpoint.ts";
import { offline } from "../probe/program.ts";
import { claude } from "./layout.ts";

export interface AccountSettings {
  /** Keys of a settings file, such as `apiKeyHelper`. */
  settings: Record<string, unknown>;
  env: Record<string, string>;
}

/** Each is a command that prints or renews a credential. */
const HELPER_KEY = /^(?:apiKey|proxyAuth|customHeaders)Helper$|^(?:aws|gcp)(?:AuthRefresh|CredentialExport)$/;
const LOGIN_KEY = /^forceLogin/;
/** These cannot change the endpoint or the login, and a gateway may need them. */
const HARMLESS_KEY = /^(?:model|modelOverrides|availableModels)$/;
const HARMLESS_VARIABLE =
  /^ANTHROPIC_\w*MODEL(?:_NAME|_DESCRIPTION|_SUPPORTED_CAPABILITIES)?$|^(?:ANTHROPIC_BETAS|API_TIMEOUT_MS|CLAUDE_CODE_DISABLE_(?:EXPERIMENTAL_BETAS|NONESSENTIAL_TRAFFIC))$|^BASH_(?:DEFAULT_TIMEOUT_MS|MAX_TIMEOUT_MS|MAX_OUTPUT_LENGTH)$/;
const CLOUD_SWITCH = /^CLAUDE_CODE_USE_(?:BEDROCK|MANTLE|VERTEX|FOUNDRY|GATEWAY|ANTHROPIC_)/;
const ENDPOINT_VARIABLE =
  /^ANTHROPIC_|^CLAUDE_CODE_\w*(?:AUTH|CLIENT_CERT|CLIENT_KEY|CERT_STORE)|^(?:\w+_)?(?:HTTPS?|ALL|NO)_PROXY$|^NODE_(?:EXTRA_CA_CERTS|TLS_REJECT_UNAUTHORIZED)$/i;
/** Without a cloud switch, these are only for the project's own tools. */
const CLOUD_VARIABLE = /^(?:AWS|GOOGLE|GCLOUD|CLOUD_ML|VERTEX|AZURE)_/;

export function readSettings<Settings>(path: string): Partial<Settings> {
  return readUserSettings<Settings>(path, (text) => JSON.parse(text || "{}"));
}

/** Weakest first. The client takes the local file at the top of the main checkout last, wherever it starts. */
export function projectSettingsPaths(folder: string): string[] {
  const folders = foldersDownTo(folder);
  const main = inMainCheckout(folders[0], findRepository(folder));
  return [
    ...folders.map((at) => join(at, claude.settingsPath("normal"))),
    ...[...folders.toReversed(), ...(main ? [main] : [])].map((at) => join(at, claude.settingsPath("guest"))),
  ];
}

function pick(table: object, isWanted: (key: string) => boolean): Record<string, unknown> {
  return Object.fromEntries(Object.entries(table).filter(([key]) => isWanted(key)));
}

export function hasLoginHelper(settings: object): boolean {
  return Object.keys(settings).some((key) => HELPER_KEY.test(key));
}

export function isAccountVariable(name: string): boolean {
  return [CLOUD_SWITCH, ENDPOINT_VARIABLE, CLOUD_VARIABLE].some((pattern) => pattern.test(name));
}

interface AccountLayer extends SettingsLayer {
  settings: { env?: Record<string, string> };
}

function accountKeysIn(path: string): AccountLayer["settings"] {
  const file = readSettings<{ env: object }>(path);
  const variables = Object.entries(file.env ?? {}).map(([name, value]) => [name, String(value)]);
  return {
    ...pick(file, (key) => [HELPER_KEY, LOGIN_KEY, HARMLESS_KEY].some((pattern) => pattern.test(key))),
    ...(variables.length > 0 && { env: Object.fromEntries(variables) }),
  };
}

/** The user's own files give all their variables. A committed one gives only those that concern the client. */
function withoutProjectVariables(layer: AccountLayer, usesCloud: boolean): SettingsLayer {
  // A helper may need any of them.
  if (!layer.committedFile || hasLoginHelper(layer.settings)) return layer;
  const concernsClient = (name: string): boolean =>
    CLOUD_VARIABLE.test(name) ? usesCloud : isAccountVariable(name) || HARMLESS_VARIABLE.test(name);
  return { ...layer, settings: { ...layer.settings, env: pick(layer.settings.env ?? {}, concernsClient) } };
}

/** What the user's and the project's settings say of the account. Throws if the user has yet to accept some of it. */
export function accountSettings(scope: EndpointScope): AccountSettings {
  const layers: AccountLayer[] = [
    { settings: { env: process.env as Record<string, string> } },
    { settings: accountKeysIn(join(claude.userFolder(), "settings.json")) },
    ...projectSettingsPaths(scope.folder).map((path) => projectLayer(path, accountKeysIn(path))),
  ];
  const names = layers.flatMap(({ settings }) => Object.keys(settings.env ?? {}));
  const usesCloud = names.some((name) => CLOUD_SWITCH.test(name));
  const carried = layers.map((layer) => withoutProjectVariables(layer, usesCloud));
  const { env = {}, ...settings } = acceptedSettings<Record<string, unknown> & AccountLayer["settings"]>(
    carried,
    scope,
    ({ keys: [key = "", name = ""] }) => !(key === "env" ? HARMLESS_VARIABLE.test(name) : HARMLESS_KEY.test(key)),
  );
  // In the agent's checkout, a helper such as `./key.sh` would be missing, or be a file that the agent can edit.
  const helpers = Object.entries(settings)
    .filter(([key, command]) => HELPER_KEY.test(key) && command)
    .map(([key, command]) => [key, `${quote(["cd", scope.folder])} || exit\n${command}`]);
  const inFiles = layers.slice(1).flatMap((layer) => Object.keys(layer.settings.env ?? {}));
  return {
    settings: { ...settings, ...Object.fromEntries(helpers) },
    env: pick(env, (name) => inFiles.includes(name)) as Record<string, string>,
  };
}

/** The subscription's login, if it can be renewed. On macOS it is in the keychain, and only its account shows. */
function storedLogin(): { expiresAt?: number } | undefined {
  const tokens = readIfExists(join(claude.userFolder(), ".credentials.json"));
  if (tokens) {
    const stored = parseJson(tokens) as { claudeAiOauth?: { refreshToken?: string; expiresAt?: number } } | undefined;
    return stored?.claudeAiOauth?.refreshToken ? stored.claudeAiOauth : undefined;
  }
  const state = readIfExists(join(userFolder("CLAUDE_CONFIG_DIR", ""), ".claude.json")) ?? "";
  return (parseJson(state) as { oauthAccount?: object } | undefined)?.oauthAccount && {};
}

/**
 * `claude auth status` starts to renew an expired token, and may exit before the answer comes. The old token is then
 * spent and the new one lost, which logs the user out. So it is asked only if no such login is stored, and offline.
 */
export async function isLoggedIn(scope: EndpointScope): Promise<boolean> {
  const { settings, env } = accountSettings(scope);
  if (storedLogin() || hasLoginHelper(settings)) return true;
  const { exitCode } = await offline((noNetwork) =>
    exec(claude.program, ["auth", "status"], { cwd: "/", env: { ...env, ...noNetwork.env }, timeoutMs: 30_000 }),
  );
  return exitCode === 0;
}

/** A login that the server turns down is erased. So one that has expired and is still there could not be renewed yet. */
export function awaitsRenewal(scope: EndpointScope): boolean {
  const { settings, env } = accountSettings(scope);
  const usesOtherLogin =
    "apiKeyHelper" in settings ||
    ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"].some(
      (name) => env[name] ?? process.env[name],
    );
  const login = storedLogin();
  return !usesOtherLogin && login !== undefined && (login.expiresAt ?? 0) < Date.now();
}
