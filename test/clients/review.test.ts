import { describe, expect, test } from "vitest";
import { repo } from "../support/sandbox.ts";
import { MODELS, packsIn, withAll } from "./support/catalog.ts";
import { withClients } from "./support/clients.ts";

const FINDING = { summary: "The speed doubles.", file: "app.js", line: 1 };
const touch = (project, name) => `touch ${project.join(`../${name}`)}`;

/** A changed project with every pack in it and at user level, and with hooks and servers that leave a mark. */
async function changedProject(script) {
  const project = repo({ "app.js": "let speed = 1;\n", "AGENTS.md": "Oil the chain.\n" });
  const hooks = JSON.stringify({
    hooks: { SessionStart: [{ hooks: [{ type: "command", command: touch(project, "ran") }] }] },
  });
  const server = { command: "touch", args: [project.join("../ran")] };
  project.write({
    ".claude/settings.json": hooks,
    ".codex/hooks.json": hooks,
    ".mcp.json": JSON.stringify({ mcpServers: { server } }),
    ".codex/config.toml": `[mcp_servers.server]\ncommand = "touch"\nargs = ${JSON.stringify(server.args)}\n`,
  });
  const api = await withClients(project, script);
  project.env.REPO = project.path;
  project.commit().dom("--platform", "both", ...withAll(packsIn("normal")));
  project.dom("--global", "--platform", "both", ...withAll(packsIn("global")));
  project.write({ "app.js": "let speed = 2;\n", "new.js": "let gear = 3;\n", ".env": "KEY=hunter2\n" });
  return [project, api];
}

describe.each([
  {
    reviewer: "codex",
    env: { CLAUDECODE: "1" },
    search: { shell: "grep -r '' . ; echo x > app.js; cat $REPO/.env" },
  },
  {
    reviewer: "claude",
    env: { CODEX_THREAD_ID: "1" },
    search: { tool: "Grep", input: { pattern: ".", output_mode: "content" } },
  },
])("$reviewer as the reviewer", ({ reviewer, env, search }) => {
  const review = (project, ...args) => project.start("domestique", ["review", ...args], { env }).done;

  test("reads the change as an outsider, can write nothing, and returns its findings", async () => {
    const write = { write: "written.js", content: "x\n" };
    const [project, api] = await changedProject([search, write, { answer: { verdict: "FAIL", findings: [FINDING] } }]);
    project.dom("models", "set", `${reviewer}.reviewer`, MODELS.known[reviewer][0], "--effort", "max");
    const before = project.tree();
    const { code, stdout } = await review(project);
    expect(stdout).toContain("- app.js:1: The speed doubles.");
    expect(code).toBe(6);

    const [first, , last] = api.requests;
    expect(first).toMatchObject({
      client: reviewer,
      model: expect.stringContaining(MODELS.known[reviewer][0]),
      effort: "max",
    });
    for (const part of ["+let speed = 2;", "+let gear = 3;", "Oil the chain.", "## Project facts"])
      expect(first.text).toContain(part);
    expect(last.results[0]).toContain("let gear = 3;");
    expect(last.results[1]).toMatch(/no such tool|read-only|rejected/i);
    expect(last.text).not.toMatch(
      /hunter2|## Orchestration|## Conduct|deep-reasoner|`implementer`|domestique (?:hook|review)/,
    );
    expect(project.tree()).toEqual(before);
    expect(project.has("../ran")).toBe(false);
  });

  test("passes a change, and answers a question", async () => {
    const [project, api] = await changedProject([{ answer: { verdict: "PASS", findings: [] } }]);
    expect(await review(project)).toMatchObject({ code: 0, stdout: expect.stringMatching(/^review: passed/) });
    api.script = [{ answer: { opinion: "Lower the saddle.", findings: [] } }];
    expect((await review(project, "--ask", "Why the knee pain?")).stdout).toContain("Lower the saddle.");
  });

  test.each([
    ["praise", { text: "Looks fine." }, /no verdict/],
    ["a refused login", { status: 401, error: { message: "no such key" } }, /no such key/],
  ])("gives no review for %s", async (_, step, reason) => {
    const [project] = await changedProject([step]);
    const { code, stdout } = await review(project);
    expect(code).toBe(1);
    expect(stdout).toMatch(/^review: none/);
    expect(stdout).toMatch(reason);
  });
});

test("a model that Claude Code swaps in is reported", async () => {
  const [project, api] = await changedProject(({ model }) =>
    model === api.requests[0].model
      ? [{ status: 404, error: { type: "not_found_error", message: `model: ${model}` } }]
      : [{ answer: { verdict: "PASS", findings: [] } }],
  );
  const { stderr } = await project.start("domestique", ["review", "--reviewer", "claude"]).done;
  expect(stderr).toContain(`used ${api.requests.at(-1).model} in place of ${api.requests[0].model}`);
});

test("Codex writes a new login through the link in its stand-in home", async () => {
  const project = repo();
  await withClients(project);
  project.link("../stand-in/auth.json", project.join("../home/.codex/auth.json"));
  project.run("codex", ["login", "--with-api-key"], {
    input: "renewed",
    env: { CODEX_HOME: project.join("../stand-in") },
  });
  expect(project.read("../home/.codex/auth.json")).toContain("renewed");
});

test.each(["copilot", "opencode"])("%s reviews, with nothing to write or run with", async (reviewer) => {
  const script = [
    { write: "written.js", content: "x\n" },
    { shell: "echo ran $((6 * 7))" },
    { answer: { verdict: "FAIL", findings: [FINDING] } },
  ];
  const [project, api] = await changedProject(script);
  const { code, stdout } = await project.start("domestique", ["review", "--reviewer", reviewer]).done;
  expect(stdout).toMatch(/^review: FAIL.*- app\.js:1: The speed doubles\..*Cost: 300 tokens in/s);
  expect(code).toBe(6);
  expect(api.requests[0].text).toContain("Oil the chain.");
  expect(api.requests.at(-1).text).not.toMatch(/hunter2|ran 42|## Orchestration/);
  for (const result of api.requests.at(-1).results) expect(result).toMatch(/does not exist|unavailable|not available/i);
});
