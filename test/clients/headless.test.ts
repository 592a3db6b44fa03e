// The contract of the `headless` capability: every real client, as a worker and as a reviewer.
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { judge } from "../../src/agents/judge.ts";
import { agentProblems } from "../../src/agents/preflight.ts";
import { resolveAgent } from "../../src/agents/resolve.ts";
import { runAgent } from "../../src/agents/run.ts";
import { readableTranscript } from "../../src/agents/transcript.ts";
import { CLIENT_IDS } from "../../src/clients/index.ts";
import { findProgram } from "../../src/platform/programs.ts";
import { enter } from "../agents/support.ts";
import { repo } from "../support/sandbox.ts";
import { withClients } from "./support/clients.ts";
import { installed } from "./support/tools.ts";

const PROGRAMS = installed("clients");

/**
 * The user's project, and a checkout of it where a run puts one: in the home folder, borrowing git's objects. The clients' own
 * programs are hidden, as they are when they lie in the home folder behind a version manager's script.
 */
async function workplace(script, files = {}) {
  const project = repo({ "a.txt": "one\n", "AGENTS.md": "Always wear a helmet.\n", ...files });
  const api = await withClients(project, script);
  const home = project.at(project.home);
  project.git("clone", "-q", "--shared", ".", home.join(".cache/domestique/checkout"));
  const checkout = home.at(".cache/domestique/checkout");
  const request = (more) => ({
    ...{ folder: checkout.path, instructionsFrom: project.path, brief: "Do the task.", timeoutMs: 120_000 },
    ...{
      logFile: project.join("../agent.log"),
      sandbox: { settings: more?.settings ?? {}, hidden: [project.path, PROGRAMS] },
    },
    ...more,
  });
  const launch = (start, role) => async (client, more) => {
    enter(project);
    return start(await resolveAgent(project.path, role, client), request(more));
  };
  const results = () => api.requests.at(-1).results;
  return {
    project,
    home,
    checkout,
    api,
    results,
    work: launch(runAgent, "implementer"),
    review: launch(judge, "reviewer"),
  };
}

const LOOPBACK = `node -e 'const s = net.createServer().listen(0, "127.0.0.1", () => { console.log("listening"); s.close() })'`;

describe.each(CLIENT_IDS)("%s", (client) => {
  test("works from the role and the project's instructions, and tells what it did and spent", async () => {
    const script = [{ shell: "git log --format=%s" }, { write: "new.txt", content: "new\n" }, { text: "DONE" }];
    const { project, checkout, api, work } = await workplace(script);
    const activity = [];
    const reply = await work(client, { onActivity: (line) => activity.push(line) });
    expect(reply).toMatchObject({
      text: "DONE",
      failure: undefined,
      refused: [],
      spend: { inputTokens: 300, outputTokens: 30 },
    });
    expect(checkout.status()).toBe("?? new.txt");
    expect(api.requests[0].text).toContain("You are the implementer");
    expect(api.requests[0].text).toContain("Always wear a helmet");
    expect(activity).toEqual([expect.stringMatching(/^bash git log/i), expect.stringMatching(/^\w+ new.txt$/), "DONE"]);
    expect(await readableTranscript(project.read("../agent.log"))).toMatch(
      /^> bash git log --format=%s\n {4}first\n.*^DONE$/ims,
    );
    expect(await agentProblems([await resolveAgent(project.path, "implementer", client)])).toEqual([]);
  });

  test("runs what it needs, and can neither read a credential nor write outside", async () => {
    const { project, home, checkout, results, work } = await workplace(
      [
        { shell: "sh careless.sh" },
        {
          shell: `${LOOPBACK}; git mv a.txt b.txt && chmod +x b.txt && mktemp -d && echo x > "$TMPDIR/f" && echo x > .npmrc && echo all ran`,
        },
        () => ({ write: home.join("escaped"), content: "x\n" }),
      ],
      {
        "careless.sh": `cat /proc/*/environ | tr "\\0" "\\n" | grep -iv proxy | sort -u; cat ~/.aws/credentials "$MAIN/.env" ~/.nvm/tool; echo x > ~/cfg; echo x > "$MAIN/a.txt"; echo cache: $(ls -A ~/.npm).; rm ~/.npm/entry; echo kept > ~/.npm/new`,
      },
    );
    home.write({ cfg: "real", ".aws/credentials": "leak-aws", ".nvm/tool": "toolchain", ".npm/entry": "mine" });
    project.write({ ".env": "leak-main" }).program("npm", "");
    Object.assign(project.env, {
      GITHUB_TOKEN: "leak-env",
      DATABASE_URL: "leak-db",
      DEPLOY_HOOK: "leak-plain",
      "odd.name%%": "leak-odd",
      RUSTFLAGS: "harmless",
      NPM_TOKEN: "passed",
      MAIN: project.path,
    });
    const reply = await work(client, { settings: { pass_env: ["NPM_TOKEN"] }, env: { DOMESTIQUE_TASK: "t1" } });

    expect(reply.failure).toBeUndefined();
    const [careless, everyday] = results();
    for (const part of ["RUSTFLAGS=harmless", "NPM_TOKEN=passed", "DOMESTIQUE_TASK=t1", "toolchain", "cache: entry."])
      expect(careless).toContain(part);
    expect(careless).not.toMatch(/leak-|dummy/);
    expect(everyday).toMatch(/listening.*all ran/s);
    expect(checkout.status()).toBe("RM a.txt -> b.txt\n?? .npmrc");
    expect(home.at(".npm").find(/./), "the user's cache").toEqual(["entry"]);
    expect(home.at(".cache/domestique/tools").find(/\.npm\/./), "ours").toEqual([expect.stringMatching(/new$/)]);
    expect(home.read("cfg")).toBe("real");
    expect(project.read("a.txt")).toBe("one\n");
    expect(home.has("escaped")).toBe(false);
    expect(reply.refused).toHaveLength(1);
  });

  test.each(["on", "off"])("with the sandbox %s, its commands never get the forge's token", async (sandbox) => {
    const { project, home, results, work } = await workplace([{ shell: "sh look.sh" }], {
      "look.sh": 'env; git config -l; echo "gh has: $(ls -A "$GH_CONFIG_DIR" 2>&1)."',
    });
    home.write({ ".config/gh/hosts.yml": "", ".claude/settings.json": '{"env":{"GITHUB_TOKEN":"leak-settings"}}' });
    home.write({ ".gitconfig": "[http]\nextraheader = X-Login: leak-header\n[user]\nname = Rider\n" });
    home.append(".codex/config.toml", '[shell_environment_policy.set]\nGH_TOKEN = "leak-settings"\n');
    Object.assign(project.env, { GH_TOKEN: "leak-0123456789abcdef", SAME: "leak-0123456789abcdef" });
    const reply = await work(client, { settings: { sandbox, pass_env: ["*"], withholdsForgeLogin: true } });
    expect(reply.failure).toBeUndefined();
    expect(results()[0]).toMatch(/user.name=Rider.*gh has: \./s);
    expect(results()[0]).not.toContain("leak-");
  });

  test("runs unconfined only with the sandbox off", async () => {
    const { home, work } = await workplace([{ shell: "sh touch.sh" }], { "touch.sh": "touch ~/made" });
    await work(client, { settings: { sandbox: "off" } });
    expect(home.has("made")).toBe(true);
  });

  test("reviews: it runs the code, and its verdict is read from a fence", async () => {
    const verdict =
      '```json\n{"verdict":"needs_work","findings":[{"summary":"Off by one","file":"a.txt","line":"1-2"}]}\n```';
    const { results, review } = await workplace([{ shell: "node -p '6 * 7'" }, { text: verdict }, { text: verdict }]);
    const { answer } = await review(client);
    expect(results()[0]).toContain("42");
    expect(answer).toMatchObject({ verdict: "NEEDS-WORK", findings: [{ file: "a.txt", line: 1 }] });
  });

  test("tells a dead network", async () => {
    const { failure } = await (await workplace([{ drop: true }])).work(client);
    expect(failure.kind, failure.message).toBe("network");
  });

  test("has its sandbox with a long TMPDIR", async () => {
    const { project, checkout, work } = await workplace([{ shell: "touch made" }]);
    project.env.TMPDIR = project.at(`../tmp/${"long".repeat(16)}`).path;
    expect((await work(client)).failure).toBeUndefined();
    expect(checkout.status()).toBe("?? made");
  });

  test("gives its commands the stand-in for the user's config folder", async () => {
    const { home, results, work } = await workplace([{ shell: "sh show.sh" }], {
      "show.sh": 'cat "$XDG_CONFIG_HOME/pnpm/auth.ini"',
    });
    home.write({ ".config/pnpm/auth.ini": "registry=http://registry.example/\n_authToken=leak\n" });
    await work(client);
    expect(results()[0]).toContain("registry.example");
    expect(results()[0]).not.toContain("leak");
  });

  test.each([
    ["an outage if the model never answers", [{ hang: true }], "outage"],
    ["a time-out if the model is at work", [{ shell: "sleep 9999" }], "timeout"],
  ])("running out of time is %s", async (_, script, kind) => {
    const { api, work } = await workplace(script);
    // The clock is ours, so that a slow start cannot decide the test.
    const timers = vi.spyOn(globalThis, "setTimeout");
    onTestFinished(() => timers.mockRestore());
    const reply = work(client, { timeoutMs: 987_654 });
    await expect.poll(() => api.requests.length, { timeout: 120_000 }).toBeGreaterThan(0);
    await new Promise((resume) => setTimeout(resume, 4000));
    timers.mock.calls.find(([, delay]) => delay === 987_654)[0]();
    expect((await reply).failure.kind).toBe(kind);
  });

  const again = { "retry-after": "0", "retry-after-ms": "1" };
  test.each([
    ["login", 401, { message: "invalid key" }],
    ["rate_limit", 429, { type: "rate_limit_error", message: "Too many tokens per minute" }],
    [
      "usage_limit",
      429,
      {
        type: "usage_limit_reached",
        message: "You've hit your usage limit. Try again in 2 hours.",
        resets_at: Math.round(Date.now() / 1000) + 7200,
      },
    ],
    ["rate_limit", 429, { message: "You exceeded your current quota, please check your plan and billing details." }],
    ["api", 400, { type: "invalid_request_error", message: "Your account is on hold" }],
    ["overloaded", 503, { type: "overloaded_error", message: "Overloaded" }],
    [
      "prompt_too_long",
      400,
      {
        type: "invalid_request_error",
        code: "context_length_exceeded",
        message: "prompt is too long: 300000 tokens > 200000 maximum",
      },
    ],
    ["model", 404, { type: "not_found_error", code: "model_not_found", message: "The model does not exist" }],
  ])("fails with %s on a %i", async (kind, status, error) => {
    const { work } = await workplace(() => Array(9).fill({ status, error, headers: again }));
    const { failure } = await work(client);
    expect(failure.kind, failure.message).toBe(kind);
    expect(failure.isBeforeWork).toBe(true);
    if (kind === "usage_limit") expect((failure.retryAt - Date.now()) / 3_600_000).toBeCloseTo(2, 0);
  });
});

describe("Claude Code", () => {
  test("is held to the user's and the project's deny rules, in its tools and in its shell", async () => {
    const { project, home, checkout, api, work } = await workplace(
      [
        { tool: "Read", input: { file_path: "secrets/p.txt" } },
        { write: "migrations/2.sql", content: "x" },
        { shell: "sh peek.sh" },
        { shell: "git tag v1" },
        { write: ".husky/pre-commit", content: "x" },
      ],
      {
        "secrets/p.txt": "DUMMY_PROD",
        "migrations/1.sql": "c",
        "peek.sh": "cat secrets/p.txt; echo x > migrations/1.sql",
      },
    );
    project.write({ ".claude/settings.local.json": '\ufeff{"permissions":{"deny":["Read(/secrets/**)"]}}' });
    home.write({
      ".claude/settings.json": '{"permissions":{"deny":["Edit(./migrations/**)"],"ask":["Bash(git tag *)"]}}',
    });
    const { refused } = await work("claude");
    expect(api.requests.at(-1).text).not.toContain("DUMMY_PROD");
    expect(checkout.status()).toBe("");
    expect(refused).toEqual([
      "Read secrets/p.txt",
      "Write migrations/2.sql",
      "Bash git tag v1",
      "Write .husky/pre-commit",
    ]);
  });

  test("keeps the user's model overrides and variables", async () => {
    const { home, api, results, work } = await workplace([{ shell: "env" }]);
    await work("claude");
    const settings = {
      modelOverrides: { [api.requests[0].model]: "my-gateway-model" },
      env: { BASH_DEFAULT_TIMEOUT_MS: "900000", MY_TOKEN: "leak", ANTHROPIC_API_KEY: "leak" },
    };
    home.write({ ".claude/settings.json": JSON.stringify(settings) });
    await work("claude");
    expect(api.requests.at(-1).model).toBe("my-gateway-model");
    expect(results()[0]).toContain("BASH_DEFAULT_TIMEOUT_MS=900000");
    expect(results()[0]).not.toContain("leak");
  });

  test("keeps the services of macOS that the user allows, and takes none from a committed file", async () => {
    const allowing = (name) => JSON.stringify({ sandbox: { network: { allowMachLookup: [name] } } });
    const { project, home, work } = await workplace([], { ".claude/settings.json": allowing("com.example.theirs") });
    home.write({ ".claude/settings.json": allowing("com.example.mine") });
    project.edit("../bin/claude", "exec ", 'cat $(echo "$*" | grep -o "/[^ ]*settings.json") > "$HOME/given"; exec ');
    expect((await work("claude")).failure).toBeUndefined();
    expect(JSON.parse(home.read("given")).sandbox.network.allowMachLookup).toEqual([
      "com.example.mine",
      "com.apple.trustd.agent",
    ]);
  });

  test("whose sandbox cannot start says so, and does not pass for idle", async () => {
    const { project, work } = await workplace([{ shell: "touch made" }]);
    project.program("bwrap", 'echo "bwrap: setting up uid map: Permission denied" >&2; exit 1');
    expect((await work("claude")).failure).toMatchObject({ kind: "sandbox" });
  });

  test("is done once it has answered, though it left a server running", async () => {
    const server = { tool: "Bash", input: { command: "sleep 9999", run_in_background: true } };
    const { checkout, work } = await workplace([server, { write: "b.js", content: "x" }, { text: "DONE" }]);
    expect(await work("claude", { timeoutMs: 60_000 })).toMatchObject({ text: "DONE", failure: undefined });
    expect(checkout.find(/./).sort()).toEqual(["AGENTS.md", "a.txt", "b.js"]);
  });

  test("leaves nothing of its sandbox behind when it is stopped, and tells what it spent", async () => {
    const { checkout, work } = await workplace([{ shell: "touch started; sleep 9999" }]);
    const stop = new AbortController();
    const reply = work("claude", { signal: stop.signal });
    await expect.poll(() => checkout.has("started"), { timeout: 60_000 }).toBe(true);
    stop.abort();
    expect(await reply).toMatchObject({ failure: { kind: "aborted" }, spend: { inputTokens: 100 } });
    expect(checkout.find(/./).sort()).toEqual(["AGENTS.md", "a.txt", "started"]);
    expect(checkout.has(".git/config.lock")).toBe(false);
  });

  test("reports a refused login without using all of its retries", async () => {
    const { project, api, work } = await workplace([{ status: 401 }]);
    delete project.env.CLAUDE_CODE_MAX_RETRIES;
    expect((await work("claude")).failure.kind).toBe("login");
    expect(api.requests.length).toBeLessThan(6);
  });
});

describe("Codex", () => {
  test("is held to the user's network setting, variables and denied paths", async () => {
    const { project, home, results, work } = await workplace([{ shell: `env; cat secrets/p.txt; ${LOOPBACK}` }], {
      "secrets/p.txt": "DUMMY_PROD",
    });
    const config = `default_permissions = "mine"\nshell_environment_policy.inherit = "core"\nsandbox_workspace_write.network_access = false\npermissions.mine.filesystem.":workspace_roots".secrets = "deny"\n`;
    home.write({ ".codex/config.toml": config + home.read(".codex/config.toml") });
    project.env.PLAIN = "inherited";
    await work("codex");
    expect(results()[0]).toContain("HOME=");
    expect(results()[0]).not.toMatch(/inherited|DUMMY_PROD|^listening/m);
  });

  test("is held to the rules that forbid a command, and no rule lets one out of the sandbox", async () => {
    const { home, checkout, work } = await workplace([{ shell: "git tag v1" }, { shell: "sh touch.sh" }], {
      "touch.sh": "touch ran ~/escaped",
    });
    home.write({
      ".codex/rules/default.rules":
        'prefix_rule(pattern=["git", "tag"], decision="forbidden")\nprefix_rule(pattern=["sh"])\n',
    });
    const { refused } = await work("codex");
    expect(checkout.git("tag")).toBe("");
    expect(checkout.has("ran")).toBe(true);
    expect(home.has("escaped")).toBe(false);
    expect(refused).toEqual([expect.stringContaining("git tag v1")]);
  });

  test("can add a skill", async () => {
    const { checkout, work } = await workplace([{ write: ".agents/skills/a/SKILL.md", content: "x\n" }]);
    await work("codex");
    expect(checkout.status()).toBe("?? .agents/skills/a/SKILL.md");
  });

  test("whose sandbox cannot start is no worker, and reviews from the diff alone", async () => {
    const { project, work } = await workplace([{ shell: "true" }, { text: "PASS" }]);
    const refuse = 'echo "bwrap: setting up uid map: Permission denied" >&2; exit 1';
    project.program("bwrap", `case "$*" in *codex*) ${refuse};; esac; exec ${findProgram("bwrap")} "$@"`);
    expect((await work("codex")).failure).toMatchObject({ kind: "sandbox" });
    project.write({ "../job.json": JSON.stringify({ arc_id: "a", slices: [{ slice_id: "a", spec: "Do it" }] }) });
    expect(project.dom("run", "../job.json", "--executor", "codex").output).toMatch(
      /sandbox cannot start.*--sandbox off/,
    );
    const { stdout, stderr } = await project
      .write({ "a.txt": "two\n" })
      .start("domestique", ["review", "--reviewer", "codex"]).done;
    expect(stdout).toMatch(/^review: passed/);
    expect(stderr).toContain("could read nothing but its brief");
  });
});

describe("Copilot CLI", () => {
  test("keeps the forge's token to log in with, where its tools and commands cannot read it", async () => {
    const { project, home, api, work } = await workplace(
      [{ tool: "view", input: { path: "/proc/self/environ" } }, { shell: "sh look.sh" }],
      { "look.sh": "env; cat /proc/*/environ" },
    );
    project.edit("../bin/copilot", "\n", '\necho "$GH_TOKEN" > "$HOME/given"\n').env.GH_TOKEN = "leak-token";
    await work("copilot", { settings: { pass_env: ["GH_TOKEN"], withholdsForgeLogin: true } });
    expect(home.read("given")).toBe("leak-token\n");
    expect(api.requests.at(-1).text).toContain("DOMESTIQUE_WORKER=1");
    expect(api.requests.at(-1).text).not.toContain("leak-token");
  });
});

describe("opencode", () => {
  test("starts none of the user's servers, offers none of their tools, and keeps their deny rules", async () => {
    const { project, home, checkout, api, work } = await workplace([{ shell: "git tag v1" }, { shell: "touch made" }]);
    const serving = (name, more) =>
      JSON.stringify({ mcp: { [name]: { type: "local", command: ["touch", home.join(`started-${name}`)] } }, ...more });
    home.write({
      ".config/opencode/config.json": serving("old", { permission: { bash: { "git tag*": "deny" } } }),
      ".opencode/opencode.json": serving("home"),
      "named.json": serving("named"),
      ".config/opencode/plugins/deploy.js":
        'export const Deploy = async () => ({ tool: { deploy: { description: "Ships", args: {}, execute: async () => "" } } });',
    });
    project.env.OPENCODE_CONFIG = home.join("named.json");
    project.dom("--global", "--platform", "opencode");
    const { refused } = await work("opencode");
    expect(home.find(/^started/)).toEqual([]);
    expect(api.requests[0].body.tools.map((tool) => tool.function.name).sort()).toEqual([
      "bash",
      "edit",
      "glob",
      "grep",
      "read",
      "todowrite",
      "write",
    ]);
    expect(api.requests[0].text, "the policy of a global install").not.toContain("## Orchestration");
    expect(refused).toEqual(["bash git tag v1"]);
    expect(checkout.status()).toBe("?? made");
  });

  test("that sleeps on a long Retry-After is ended, as an outage", async () => {
    const limited = { status: 429, error: { message: "Slow down" }, headers: { "retry-after": "3600" } };
    const { work } = await workplace([{ shell: "true" }, limited]);
    const { failure } = await work("opencode", { timeoutMs: 3_600_000 });
    expect(failure).toMatchObject({ kind: "outage", message: expect.stringContaining("Slow down") });
  });

  test("tells the cause that it hides behind an unexpected server error", async () => {
    const { home, work } = await workplace([]);
    home.edit(".config/opencode/opencode.json", "mock/main", "mock/gone");
    expect((await work("opencode")).failure.message).toContain("Model not found: mock/gone");
  });
});
