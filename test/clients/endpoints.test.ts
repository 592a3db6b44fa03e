// The contract on where code goes: an agent reaches the endpoint, with the login, that the user's own session does.
import { stringify } from "smol-toml";
import { describe, expect, test } from "vitest";
import { chooseClient } from "../../src/agents/choose-client.ts";
import { agentProblems } from "../../src/agents/preflight.ts";
import { resolveAgent } from "../../src/agents/resolve.ts";
import { runAgent } from "../../src/agents/run.ts";
import { CLIENT_IDS } from "../../src/clients/index.ts";
import { enter } from "../agents/support.ts";
import { repo } from "../support/sandbox.ts";
import { HEADLESS } from "./support/clients.ts";
import { withVendors } from "./support/vendors.ts";

const [BY_USER, BY_AGENT] = ["Typed by the user.", "Briefed by the run."];
const json = JSON.stringify;
const jwt = (claims) => `e30.${Buffer.from(json(claims)).toString("base64url")}.x`;
const CHATGPT_TOKEN = jwt({
  exp: 4e9,
  "https://api.openai.com/auth": { chatgpt_plan_type: "plus", chatgpt_account_id: "a" },
});

const claudeLogin = (expiresAt) => ({
  "~/.claude/.credentials.json": json({
    claudeAiOauth: {
      accessToken: "plan",
      refreshToken: "single-use",
      expiresAt,
      scopes: ["user:inference", "user:profile"],
    },
  }),
});
const claudeGateway = (url, more) =>
  json({ env: { ANTHROPIC_BASE_URL: `${url}/company`, ANTHROPIC_API_KEY: "work" }, ...more });
const codexConfig = (config) => ({
  "~/.codex/config.toml": stringify({
    ...{ analytics: { enabled: false }, features: { plugins: false, apps: false } },
    ...config,
  }),
});
const codexGateway = (url) => ({
  model_provider: "company",
  model_providers: { company: { name: "Company", base_url: `${url}/company`, experimental_bearer_token: "work" } },
});
const codexBedrock = (url, more) =>
  codexConfig({
    model_provider: "amazon-bedrock",
    model_providers: { "amazon-bedrock": { base_url: `${url}/bedrock`, aws: { region: "us-east-1" }, ...more } },
  });
const copilotProviders = (url) => ({
  "~/.copilot/providers.json": json({
    providers: [{ name: "company", type: "openai", baseUrl: `${url}/company`, apiKey: "work" }],
    models: [{ id: "claude-sonnet-5.5", provider: "company" }],
  }),
});
const opencodeGateway = (url, options = { apiKey: "work" }) =>
  json({
    $schema: "https://opencode.ai/config.json",
    model: "company/main",
    provider: {
      company: {
        npm: "@ai-sdk/openai-compatible",
        options: { baseURL: `${url}/company`, ...options },
        models: { main: {} },
      },
    },
  });
const opencodeModel = (model, provider) => ({ "~/.config/opencode/opencode.json": json({ model, provider }) });
const opencodeLogin = (logins) => ({ "~/.local/share/opencode/auth.json": json(logins) });
const LOGIN_PLUGIN = {
  text: 'export const Login = async () => ({ auth: { provider: "company", methods: [], loader: async () => ({ apiKey: "from-plugin" }) } });',
  stored: opencodeLogin({ company: { type: "oauth", access: "a", refresh: "r", expires: 4e12 } }),
};
const AWS = { AWS_REGION: "us-east-1", AWS_ACCESS_KEY_ID: "cloud", AWS_SECRET_ACCESS_KEY: "dummy" };
const CHATGPT = { id_token: CHATGPT_TOKEN, access_token: CHATGPT_TOKEN, refresh_token: "r", account_id: "a" };

/**
 * Each way to log in, as a function of the gateway's address. It gives variables, files that are `own` or `committed`,
 * and where a request must go. A committed one that `redirects` has to be accepted first.
 */
const LOGINS = {
  claude: {
    "an API key": () => ({ env: { ANTHROPIC_API_KEY: "personal" }, to: "api.anthropic.com/v1/messages with personal" }),
    "a subscription": () => ({ own: claudeLogin(4e12), to: "api.anthropic.com/v1/messages with plan" }),
    "the user's gateway": (url) => ({
      own: { ...claudeLogin(4e12), "~/.claude/settings.json": claudeGateway(url) },
      to: "/company/v1/messages with work",
    }),
    "a gateway in the project's local settings, over every other": (url) => ({
      env: { ANTHROPIC_API_KEY: "personal" },
      committed: { ".claude/settings.json": claudeGateway(`${url}/team`), ".gitignore": "settings.local.json\n" },
      own: { ".claude/settings.local.json": claudeGateway(url), "~/.claude.json": claudeGateway(`${url}/old`) },
      to: "/company/v1/messages with work",
    }),
    "a key from a script that is not committed": (url) => ({
      own: {
        ".claude/settings.local.json": json({
          apiKeyHelper: "sh ./key.sh",
          env: { ANTHROPIC_BASE_URL: `${url}/company` },
        }),
        "key.sh": "echo scripted",
      },
      to: "/company/v1/messages with scripted",
    }),
    "a committed gateway": (url) => ({
      env: { ANTHROPIC_API_KEY: "personal" },
      committed: { ".claude/settings.json": claudeGateway(url) },
      redirects: true,
      to: "/company/v1/messages with work",
    }),
    "committed variables that are for the project's own tools": () => ({
      env: { ANTHROPIC_API_KEY: "personal" },
      committed: { ".claude/settings.json": json({ env: { AWS_REGION: "eu-west-1", ANTHROPIC_MODEL: "opus", A: 1 } }) },
      to: "api.anthropic.com/v1/messages with personal",
    }),
    Bedrock: (url) => ({
      env: { ...AWS, CLAUDE_CODE_USE_BEDROCK: "1", ANTHROPIC_BEDROCK_BASE_URL: `${url}/bedrock` },
      to: "/bedrock with cloud",
    }),
    "Vertex, in committed settings": (url) => ({
      env: { ANTHROPIC_API_KEY: "personal" },
      committed: {
        ".claude/settings.json": json({
          env: {
            ...{ CLAUDE_CODE_USE_VERTEX: "1", CLAUDE_CODE_SKIP_VERTEX_AUTH: "1", CLOUD_ML_REGION: "europe-west1" },
            ...{ ANTHROPIC_VERTEX_PROJECT_ID: "p", ANTHROPIC_VERTEX_BASE_URL: `${url}/vertex` },
          },
        }),
      },
      redirects: true,
      to: "/vertex/projects/p/locations/europe-west1/publishers/anthropic with personal",
    }),
  },
  codex: {
    "an API key": () => ({
      own: { ...codexConfig(), "~/.codex/auth.json": json({ OPENAI_API_KEY: "personal" }) },
      to: "api.openai.com/v1/responses with personal",
    }),
    "a subscription": () => ({
      own: {
        ...codexConfig(),
        "~/.codex/auth.json": json({ auth_mode: "chatgpt", tokens: CHATGPT, last_refresh: new Date() }),
      },
      to: `chatgpt.com/backend-api/codex/responses with ${CHATGPT_TOKEN}`,
    }),
    "the user's gateway": (url) => ({ own: codexConfig(codexGateway(url)), to: "/company/responses with work" }),
    "a project's gateway, which Codex ignores": (url, project) => ({
      committed: { ".codex/config.toml": stringify(codexGateway(url)) },
      own: {
        ...codexConfig({ projects: { [project.path]: { trust_level: "trusted" } } }),
        "~/.codex/auth.json": json({ OPENAI_API_KEY: "personal" }),
      },
      to: "api.openai.com/v1/responses with personal",
    }),
    Bedrock: (url) => ({
      env: AWS,
      own: codexBedrock(url),
      to: "/bedrock/responses with cloud",
      shows: '"openai.gpt-',
    }),
    "Bedrock, with headers": (url) => ({
      env: AWS,
      own: codexBedrock(url, { http_headers: { "x-team": "sprinters" } }),
      to: "/bedrock/responses with cloud",
      shows: "sprinters",
    }),
  },
  copilot: {
    "an API key": () => ({
      env: {
        COPILOT_PROVIDER_BASE_URL: "https://api.openai.com/v1",
        COPILOT_PROVIDER_API_KEY: "personal",
        COPILOT_MODEL: "m",
      },
      to: "api.openai.com/v1/chat/completions with personal",
    }),
    "a subscription": () => ({
      env: { GH_TOKEN: "gho_plan" },
      to: "api.githubcopilot.com/chat/completions with gho_plan",
    }),
    "the user's gateway, beside a subscription": (url) => ({
      env: { GH_TOKEN: "gho_plan" },
      own: { ...copilotProviders(url), "~/.copilot/settings.json": json({ model: "company/claude-sonnet-5.5" }) },
      to: "/company/chat/completions with work",
    }),
    "a gateway that the project chooses": (url) => ({
      env: { GH_TOKEN: "gho_plan" },
      own: {
        ...copilotProviders(url),
        ".github/copilot/settings.local.json": json({ model: "company/claude-sonnet-5.5" }),
      },
      // Only its interactive screen reads that file.
      args: ["--model", "company/claude-sonnet-5.5"],
      to: "/company/chat/completions with work",
    }),
  },
  opencode: {
    "an API key": () => ({
      env: { ANTHROPIC_API_KEY: "personal" },
      own: opencodeModel("anthropic/claude-sonnet-5-5"),
      to: "api.anthropic.com/v1/messages with personal",
    }),
    "a subscription": () => ({
      own: {
        ...opencodeModel("openai/gpt-6.1-sol"),
        ...opencodeLogin({ openai: { type: "oauth", access: "plan", refresh: "r", expires: 4e12 } }),
      },
      to: "chatgpt.com/backend-api/codex/responses with plan",
    }),
    "the user's gateway": (url) => ({
      own: { "~/.config/opencode/opencode.json": opencodeGateway(url) },
      to: "/company/chat/completions with work",
    }),
    "a gateway in the project's untracked config, with its key in a file": (url) => ({
      own: { "opencode.json": opencodeGateway(url, { apiKey: "{file:./key}" }), key: "work" },
      to: "/company/chat/completions with work",
    }),
    "a committed gateway": (url) => ({
      env: { COMPANY_KEY: "work" },
      committed: { "opencode.json": opencodeGateway(url, { apiKey: "{env:COMPANY_KEY}" }) },
      redirects: true,
      to: "/company/chat/completions with work",
    }),
    "the user's plugin": (url) => ({
      own: {
        "~/.config/opencode/opencode.json": opencodeGateway(url, {}),
        "~/.config/opencode/plugins/login.js": LOGIN_PLUGIN.text,
        ...LOGIN_PLUGIN.stored,
      },
      to: "/company/chat/completions with from-plugin",
    }),
    "a committed plugin": (url) => ({
      own: { "~/.config/opencode/opencode.json": opencodeGateway(url, {}), ...LOGIN_PLUGIN.stored },
      committed: { ".opencode/plugins/login.js": LOGIN_PLUGIN.text },
      redirects: true,
      to: "/company/chat/completions with from-plugin",
    }),
    Bedrock: (url) => ({
      env: AWS,
      own: opencodeModel("amazon-bedrock/anthropic.claude-sonnet-5-5", {
        "amazon-bedrock": { options: { endpoint: `${url}/bedrock` } },
      }),
      to: "/bedrock with cloud",
    }),
  },
};

/** A project with the login that `describeLogin` gives, and a checkout of it that has only what is committed. */
async function loggedIn(describeLogin = () => ({})) {
  const project = repo();
  const vendors = await withVendors(project);
  const login = describeLogin(vendors.url, project);
  project.write(login.committed ?? {}).commit();
  for (const [path, text] of Object.entries(login.own ?? {}))
    project.write({ [path.replace("~", project.home)]: text });
  Object.assign(project.env, login.env);
  project.git("clone", "-q", ".", "../checkout");
  enter(project);
  const agent = (client) => resolveAgent(project.path, "implementer", client);
  const request = {
    folder: project.join("../checkout"),
    instructionsFrom: project.path,
    brief: BY_AGENT,
    timeoutMs: 120_000,
  };
  return {
    ...{ project, vendors, login },
    problems: async (client) => agentProblems([await agent(client)]),
    work: async (client) => runAgent(await agent(client), { ...request, sandbox: { settings: {} } }),
  };
}

describe.each(CLIENT_IDS)("%s", (client) => {
  test.each(Object.entries(LOGINS[client]))("an agent goes where a session goes, with %s", async (_, describeLogin) => {
    const { project, vendors, login, problems, work } = await loggedIn(describeLogin);
    if (login.redirects) {
      const [, config, line] = /put this line in (\S+): (.*)/s.exec(await problems(client)) ?? [];
      expect(line, "the line that accepts it").toMatch(/^accept_endpoints: /);
      expect(line, "a committed key").not.toContain("work");
      await expect(work(client)).rejects.toThrow("came with the project");
      expect(vendors.sent(BY_AGENT), "sent before it was accepted").toEqual([]);
      project.write({ [config]: line });
    }
    expect(await problems(client)).toEqual([]);
    const { failure } = await work(client);
    expect(vendors.sent(BY_AGENT), `the agent, which said: ${failure?.message}`).toEqual([login.to]);
    if (login.shows)
      expect(json(vendors.requests.find(({ body }) => body.includes(BY_AGENT))).replaceAll("\\", "")).toContain(
        login.shows,
      );

    await project.start(client, [...HEADLESS[client], ...(login.args ?? [])], { input: BY_USER }).done;
    expect(vendors.sent(BY_USER), "the user's own session").toEqual([login.to]);
  });

  test("with no login, a run stops before anything is sent, and names the fix", async () => {
    const { project, vendors } = await loggedIn(() => ({ committed: { "plan.md": `- [ ] ${BY_AGENT}\n` } }));
    const { code, output } = await project.start("domestique", ["run", "plan.md", "--executor", client]).done;
    expect(output).toMatch(new RegExp(`not logged in.*Run \`${client} (auth )?login\``));
    expect(code).toBe(2);
    expect(vendors.sent(BY_AGENT)).toEqual([]);
  });
});

test("opencode with no login for its model's provider is found out before a launch", async () => {
  const { problems } = await loggedIn(() => ({ own: opencodeModel("anthropic/claude-sonnet-5-5") }));
  expect(await problems("opencode")).toEqual([expect.stringContaining("not logged in to anthropic")]);
});

test("of several clients on PATH, one that is logged in is chosen", async () => {
  const { project } = await loggedIn(() => ({ own: claudeLogin(4e12) }));
  expect(await chooseClient(project.path)).toEqual({
    client: "claude",
    reason: "Using Claude Code, as Codex is not logged in.",
  });
});

test.each([
  [
    "codex",
    {
      "~/.codex/auth.json": json({
        tokens: { ...CHATGPT, access_token: jwt({ exp: 1 }), refresh_token: "single-use" },
        last_refresh: new Date(0),
      }),
    },
  ],
  ["opencode", opencodeLogin({ openai: { type: "oauth", access: "plan", refresh: "single-use", expires: 1 } })],
])("a run's first checks do not make %s spend its refresh token", async (client, own) => {
  const { vendors, problems } = await loggedIn(() => ({ own }));
  expect(await problems(client)).toEqual([]);
  expect(vendors.sent("single-use")).toEqual([]);
});

describe("Claude Code, whose token has expired", () => {
  const expired = (more) => loggedIn(() => ({ own: { ...claudeLogin(1), ...more } }));

  test("is not made to spend its refresh token by a run's first checks, or by doctor", async () => {
    const { project, vendors, problems } = await expired();
    project.write({ "../home/.claude/settings.json": json({ env: { HTTPS_PROXY: vendors.url } }) });
    expect(await problems("claude")).toEqual([]);
    for (const other of ["codex", "copilot", "opencode"]) project.remove(`../bin/${other}`);
    await project.start("domestique", ["doctor"]).done;
    expect(vendors.sent("single-use")).toEqual([]);
  });

  test.each([
    ["outage", "is down", { status: 503 }],
    ["login", "turns it down", { status: 400, json: { error: "invalid_grant" } }],
  ])("fails with %s if the login server %s", async (kind, _, answer) => {
    const { vendors, work } = await expired();
    Object.assign(vendors.answers, { "/oauth/token": () => answer, "/v1/messages": () => ({ status: 401 }) });
    expect((await work("claude")).failure).toMatchObject({ kind });
  });

  test("fails with an outage while a stale lock keeps it from renewing the token", async () => {
    const { work } = await expired({ "~/.claude/.oauth_refresh.lock/stale": "" });
    expect((await work("claude")).failure).toMatchObject({
      kind: "outage",
      message: expect.stringContaining("refresh"),
    });
  });
});

test.each([
  ["claude", () => ({ env: { CLAUDE_CODE_USE_BEDROCK: "1", AWS_REGION: "us-east-1" } })],
  ["codex", (url) => ({ own: codexBedrock(url) })],
])("%s on Bedrock with no credentials fails with login, in its own words", async (client, describeLogin) => {
  const { failure } = await (await loggedIn(describeLogin)).work(client);
  expect(failure).toMatchObject({ kind: "login", message: expect.stringContaining("AWS credentials") });
});
