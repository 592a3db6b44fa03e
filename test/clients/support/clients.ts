// The real clients on a folder's PATH, talking to a mock API. See mock-api.ts for scripts.
//
//   const project = repo();
//   const api = await withClients(project, [{ shell: "ls" }]);
//   const { code, events, requests } = await api.codex("List the files.", { args: ["-s", "read-only"] });
//   await api.claude("/goal x", { from: project.at("sub") });
//   await project.start("domestique", ["review"]).done;     // its children reach the mock too; see api.requests
//
// Start whatever calls a model with `start`: `run` and `dom` block the process that the mock answers from.
import { join } from "node:path";
import { quote } from "shell-quote";
import { stringify } from "smol-toml";
import { mockApi } from "./mock-api.ts";
import { installed } from "./tools.ts";

export const HEADLESS = {
  claude: ["-p", "--output-format", "stream-json", "--verbose"],
  codex: ["exec", "--json", "--skip-git-repo-check"],
  copilot: ["--output-format", "json"],
  opencode: ["run", "--format", "json", "--title", "test"],
};

/** Keeps the clients from looking for updates and downloads. */
export const QUIET = {
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
  DISABLE_AUTOUPDATER: "1",
  COPILOT_AUTO_UPDATE: "false",
  OPENCODE_DISABLE_AUTOUPDATE: "1",
  OPENCODE_DISABLE_MODELS_FETCH: "1",
  OPENCODE_DISABLE_LSP_DOWNLOAD: "1",
  // opencode tries to install its plugin package into each of its folders.
  npm_config_offline: "true",
};

export function putOnPath(folder, id, args = []) {
  // Copilot unpacks itself into its cache on first start, so all tests share one.
  const cache = id === "copilot" ? `XDG_CACHE_HOME=${quote([join(installed("clients"), "cache")])} ` : "";
  folder.program(id, `${cache}exec ${quote([installed(`clients/node_modules/.bin/${id}`), ...args])} "$@"`);
}

function setUpClaude(folder, url, trusted) {
  putOnPath(folder, "claude");
  Object.assign(folder.env, {
    ANTHROPIC_API_KEY: "dummy",
    ANTHROPIC_BASE_URL: url,
    CLAUDE_CODE_MAX_RETRIES: "0",
    CLAUDE_CODE_TMPDIR: folder.env.TMPDIR,
    XDG_RUNTIME_DIR: folder.env.TMPDIR,
  });
  const projects = { [folder.path]: { hasTrustDialogAccepted: trusted } };
  folder.write({ [join(folder.home, ".claude.json")]: JSON.stringify({ projects }) });
}

/** The provider goes on the command line, where it also reaches a run that ignores the user's config. */
function setUpCodex(folder, url, trusted) {
  const settings = [
    'model_provider="mock"',
    `model_providers.mock={name="mock",base_url="${url}/v1",request_max_retries=0,stream_max_retries=0}`,
    "check_for_update_on_startup=false",
    "analytics.enabled=false",
    "features.plugins=false",
  ];
  putOnPath(
    folder,
    "codex",
    settings.flatMap((setting) => ["-c", setting]),
  );
  folder.write({
    [join(folder.home, ".codex/auth.json")]: JSON.stringify({ OPENAI_API_KEY: "dummy" }),
    [join(folder.home, ".codex/config.toml")]: trusted
      ? stringify({ projects: { [folder.path]: { trust_level: "trusted" } } })
      : "",
  });
}

function setUpCopilot(folder, url, trusted) {
  putOnPath(folder, "copilot");
  Object.assign(folder.env, {
    COPILOT_OFFLINE: "true",
    COPILOT_PROVIDER_BASE_URL: `${url}/copilot`,
    COPILOT_PROVIDER_API_KEY: "dummy",
    COPILOT_MODEL: "claude-fable-5.1",
  });
  const config = { trustedFolders: trusted ? [folder.path] : [] };
  folder.write({ [join(folder.home, ".copilot/config.json")]: JSON.stringify(config) });
}

/** Its provider is `mock`, with the models `main` (the default) and `strong`. */
function setUpOpencode(folder, url) {
  putOnPath(folder, "opencode");
  const models = { main: {}, strong: { reasoning: true, variants: { high: { reasoningEffort: "high" } } } };
  const mock = { npm: "@ai-sdk/openai-compatible", options: { baseURL: `${url}/opencode`, apiKey: "dummy" }, models };
  const config = {
    $schema: "https://opencode.ai/config.json",
    model: "mock/main",
    enabled_providers: ["mock"],
    provider: { mock },
  };
  folder.write({ [join(folder.home, ".config/opencode/opencode.json")]: JSON.stringify(config) });
}

/** Returns the mock, with a method for each client that runs one prompt. Every client trusts `folder` by default. */
export async function withClients(folder, script = [], { trusted = true } = {}) {
  const api = await mockApi(script);
  Object.assign(folder.env, QUIET);
  setUpClaude(folder, api.url, trusted);
  setUpCodex(folder, api.url, trusted);
  setUpCopilot(folder, api.url, trusted);
  setUpOpencode(folder, api.url);
  for (const [client, headless] of Object.entries(HEADLESS)) {
    api[client] = async (prompt, { args = [], from = folder, env } = {}) => {
      const earlier = api.requests.length;
      const result = await from.start(client, [...headless, ...args], { input: prompt, env }).done;
      const events = result.stdout.match(/^\{.*/gm)?.map((line) => JSON.parse(line)) ?? [];
      return { ...result, events, requests: api.requests.slice(earlier).filter((sent) => sent.client === client) };
    };
  }
  return api;
}
