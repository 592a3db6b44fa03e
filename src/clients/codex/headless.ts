import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "smol-toml";
import { userFolder } from "../../platform/folders.ts";
import { quoted } from "../../text/quoting.ts";
import { apiFailure, type HeadlessClient, readUserSettings } from "../headless-client.ts";
import { codex } from "./layout.ts";

interface Event {
  type: string;
  item?: { type: string; text?: string; message?: string };
  error?: { message: string };
  usage?: { input_tokens: number; output_tokens: number };
}

interface Provider {
  requires_openai_auth?: boolean;
  env_key?: string;
  experimental_bearer_token?: string;
  http_headers?: Record<string, string>;
  env_http_headers?: Record<string, string>;
}

interface Config extends Record<string, unknown> {
  profile: string;
  profiles: Record<string, Partial<Config>>;
  model_provider: string;
  model_providers: Record<string, Provider>;
}

const KEPT_SETTINGS = [
  ...["model", "model_provider", "openai_base_url", "chatgpt_base_url", "cli_auth_credentials_store"],
  ...["forced_login_method", "forced_chatgpt_workspace_id", "analytics"],
];
const FEATURES_OFF = ["hooks", "plugins", "apps", "goals", "unbounded_connection_retries"];

function userConfig(): { config: Partial<Config>; provider?: Provider } {
  const base = readUserSettings<Config>(join(userFolder(codex.folderVariable, codex.folder), "config.toml"), parse);
  const config = { ...base, ...base.profiles?.[base.profile ?? ""] };
  return { config, provider: config.model_providers?.[config.model_provider ?? ""] };
}

/** The part of the user's config that reaches their account. Secrets go by environment, since anyone can read arguments. */
function login(): { settings: Record<string, unknown>; env: Record<string, string> } {
  const { config, provider } = userConfig();
  const settings = Object.fromEntries(KEPT_SETTINGS.map((key) => [key, config[key]]));
  const env: Record<string, string> = {};
  if (!provider) return { settings, env };
  const variableFor = (secret: string): string => {
    const name = `DOMESTIQUE_PROVIDER_TOKEN_${Object.keys(env).length}`;
    env[name] = secret;
    return name;
  };
  const { experimental_bearer_token: token, http_headers = {}, ...rest } = provider;
  const headers = Object.entries(http_headers).map(([name, value]) => [name, variableFor(value)]);
  const kept: Provider = {
    ...rest,
    env_key: rest.env_key ?? (token && variableFor(token)),
    env_http_headers: { ...Object.fromEntries(headers), ...rest.env_http_headers },
  };
  return { settings: { ...settings, model_providers: { [config.model_provider ?? ""]: kept } }, env };
}

function inlineToml(value: unknown): string {
  if (typeof value === "string") return quoted(value);
  if (Array.isArray(value)) return `[${value.map(inlineToml).join(",")}]`;
  if (typeof value !== "object" || value === null) return String(value);
  const entries = Object.entries(value).filter(([, inner]) => inner !== undefined);
  return `{${entries.map(([key, inner]) => `${quoted(key)}=${inlineToml(inner)}`).join(",")}}`;
}

export const codexHeadless: HeadlessClient = {
  loginCommand: "codex login",

  loginCheck() {
    const { config, provider } = userConfig();
    const usesOpenAi = provider?.requires_openai_auth ?? (config.model_provider ?? "openai") === "openai";
    return usesOpenAi && !process.env.CODEX_API_KEY ? ["login", "status"] : undefined;
  },

  invocation(launch, scratch, jsonSchema) {
    const { settings, env } = login();
    const overrides = Object.entries({
      ...settings,
      model_reasoning_effort: launch.route.effort,
      developer_instructions: launch.role,
      project_doc_max_bytes: launch.projectInstructions === false ? 0 : undefined,
      project_doc_fallback_filenames: ["CLAUDE.md"],
      approval_policy: "never",
      web_search: "disabled",
      "agents.enabled": false,
      "skills.include_instructions": false,
      "shell_environment_policy.ignore_default_excludes": false,
      "sandbox_workspace_write.exclude_slash_tmp": true,
      // With the network off, loopback servers and Node's child processes fail, and most test suites with them.
      "sandbox_workspace_write.network_access": true,
    }).filter(([, value]) => value !== undefined);
    const schemaFile = join(scratch, "schema.json");
    if (jsonSchema) writeFileSync(schemaFile, JSON.stringify(jsonSchema));
    // The sandbox can write all of TMPDIR, so each launch has its own.
    const TMPDIR = join(scratch, "tmp");
    mkdirSync(TMPDIR);
    const args = [
      ...["exec", "--json", "--ephemeral", "--ignore-user-config", "--ignore-rules", "--skip-git-repo-check"],
      ...["--sandbox", launch.access === "read" ? "read-only" : "workspace-write", "-C", launch.folder],
      ...(launch.route.model ? ["--model", launch.route.model] : []),
      ...FEATURES_OFF.flatMap((feature) => ["--disable", feature]),
      ...overrides.flatMap(([key, value]) => ["-c", `${key}=${inlineToml(value)}`]),
      ...(jsonSchema ? ["--output-schema", schemaFile] : []),
      "-",
    ];
    // Codex drops GIT_CONFIG_KEY_n as if it were a secret, and git will not start with the count alone.
    return { args, env: { ...env, TMPDIR, GIT_CONFIG_COUNT: undefined } };
  },

  transcript(lines, { route }) {
    const events = lines as Event[];
    const end = events.findLast(({ type }) => type === "turn.completed" || type === "turn.failed");
    if (!end) return undefined;
    const reroutes = events.map(({ item }) => /^model rerouted: (\S+) -> (\S+)/.exec(item?.message ?? ""));
    const [, substitutedFor, model = route.model] = reroutes.find(Boolean) ?? [];
    return {
      text: events.findLast(({ item }) => item?.type === "agent_message")?.item?.text ?? "",
      spend: end.usage && { inputTokens: end.usage.input_tokens, outputTokens: end.usage.output_tokens },
      model,
      substitutedFor,
      failure: end.error && apiFailure(end.error.message),
    };
  },
};
