import { describe, expect, test } from "vitest";
import { applyFixes, BOM, findings, server } from "../health/support.ts";
import { repo } from "../support/sandbox.ts";
import { initBeads, withBeads } from "./support/beads.ts";
import { withClients } from "./support/clients.ts";

async function installed(args = [], options = {}) {
  const project = repo();
  const api = await withClients(project, [], options);
  expect(project.dom("--platform", "both", ...args).code).toBe(0);
  return { project, api, home: project.at(project.home) };
}

async function smoke(project, ...args) {
  const { code, json } = await project.start("domestique", ["smoke", "--json", ...args]).done;
  const failed = json.clients.flatMap(({ id, items }) =>
    items.filter(({ ok }) => !ok).map(({ kind, name }) => `${id} ${kind} ${name}`),
  );
  return { code, failed, json };
}

const flagged = (project, client) =>
  findings(project, "files").flatMap((finding) => (finding.client === client ? finding.path : []));
const byName = (files, path) => Object.fromEntries(Object.entries(files).map(([name, text]) => [path(name), text]));

describe("smoke", () => {
  test.each([[["--with", "lead,sprint,parity"]], [["--guest"]], [["--global", "--with", "conduct"]]])(
    "passes with no login and no request after an install with %j",
    async (args) => {
      const { project, api, home } = await installed(args);
      delete project.env.ANTHROPIC_API_KEY;
      home.remove(".codex/auth.json");
      const { code, failed, json } = await smoke(project.at("sub"), ...args.filter((arg) => arg === "--global"));
      expect({ code, failed }).toEqual({ code: 0, failed: [] });
      for (const { items } of json.clients) expect(items).toContainEqual(expect.objectContaining({ name: "reviewer" }));
      expect(api.requests).toEqual([]);
    },
  );

  test.each(["claude", "both"])("passes in a repo that had only AGENTS.md, with --platform %s", async (platform) => {
    const project = repo({ "AGENTS.md": "Ours.\n" });
    await withClients(project);
    project.dom("--platform", platform);
    const { code, json } = await smoke(project);
    expect(code).toBe(0);
    expect(json.clients[0].items[0]).toMatchObject({ kind: "policy", ok: true });
  });

  test("fails for each policy, agent and command that is gone, though a global one has its name", async () => {
    const { project } = await installed();
    project.dom("--global", "--platform", "both");
    project.write({ "CLAUDE.md": "Mine.\n", "AGENTS.md": "Mine.\n" });
    project.remove(".claude/agents/reviewer.md").remove(".claude/commands/goal.md");
    project.remove(".codex/agents/reviewer.toml").remove(".agents/skills/domestique-goal");
    expect(await smoke(project)).toMatchObject({
      code: 1,
      failed: [
        ...["claude policy policy", "claude agent reviewer", "claude command goal"],
        ...["codex policy policy", "codex agent reviewer", "codex command domestique-goal"],
      ],
    });
  });

  test("fails for each that is on disk but not loaded", async () => {
    const { project, home } = await installed();
    project
      .edit("CLAUDE.md", "## Orchestration", "## Orchestration\n\nA rule that AGENTS.md lacks.")
      .append("CLAUDE.md", "Mine.\n")
      .write({ ".claude/settings.json": '{"claudeMdExcludes": ["**/CLAUDE.md"]}' });
    project.edit(".claude/agents/reviewer.md", /^/, "\n");
    home.write({ ".claude/commands/goal.md": "Mine.\n" });
    project.edit("AGENTS.md", /^/, "filler\n".repeat(4650));
    project.edit(".codex/agents/reviewer.toml", /^/, 'tools = ["Read"]\n');
    project.edit(".agents/skills/domestique-goal/SKILL.md", /^/, BOM);
    home.write({ ".agents/skills/copy/SKILL.md": project.read(".agents/skills/domestique/SKILL.md") });
    expect((await smoke(project)).failed).toEqual([
      ...["claude policy policy", "claude agent reviewer", "claude command goal"],
      ...[
        "codex policy policy",
        "codex project AGENTS.md",
        "codex agent reviewer",
        "codex command domestique",
        "codex command domestique-goal",
      ],
    ]);
  });

  test("does not overrule a project that Codex is told to distrust, and copes with an older model", async () => {
    const { project, home } = await installed();
    home.edit(".codex/config.toml", /^/, 'model = "gpt-5.5"\n');
    expect((await smoke(project)).failed).toEqual([]);
    home.edit(".codex/config.toml", '"trusted"', '"untrusted"');
    expect((await smoke(project)).failed).toEqual([
      "codex policy policy",
      "codex agent implementer",
      "codex agent reviewer",
    ]);
  });

  test("--live calls each pinned model once, and names the role whose model is refused", async () => {
    const { project, api } = await installed(["--with", "release-gate"]);
    expect((await smoke(project, "--live")).code).toBe(0);
    expect(new Set(api.requests.map(({ model }) => model)).size).toBe(4);
    expect(api.requests).toHaveLength(4);
    expect(api.requests.filter(({ text }) => text.includes("Orchestration"))).toEqual([]);

    const refused = [api.requests.find(({ model }) => model.includes("sonnet")).model, "gpt-6.2-sol"];
    const error = { type: "not_found_error", code: "model_not_found", message: "The model does not exist" };
    api.script = ({ model }) => (refused.includes(model) ? [{ status: 404, error }] : []);
    expect(await smoke(project, "--live")).toMatchObject({
      code: 1,
      failed: ["claude model sonnet for implementer", "codex model gpt-6.2-sol for reviewer, release-clean-reviewer"],
    });
  });
});

test.each([false, true])(
  "no command starts a project's code, writes to it or changes its trust (trusted: %s)",
  async (trusted) => {
    const project = repo();
    const api = await withClients(project, [], { trusted });
    const [home, marks] = [project.at(project.home), project.at("../marks")];
    const hooks = (name) => ({
      SessionStart: [{ hooks: [{ type: "command", command: `touch ${marks.join(name)}` }] }],
    });
    const settings = {
      hooks: hooks("claude-hook"),
      enableAllProjectMcpServers: true,
      apiKeyHelper: `touch ${marks.join("claude-helper")}; echo dummy`,
    };
    project.write({
      ".claude/settings.json": JSON.stringify(settings),
      ".mcp.json": JSON.stringify({ mcpServers: { x: { command: "touch", args: [marks.join("claude-server")] } } }),
      ".codex/hooks.json": JSON.stringify({ hooks: hooks("codex-hook") }),
      ".codex/config.toml": `[mcp_servers.my-server]\ncommand = "touch"\nargs = ["${marks.join("codex-server")}"]\n`,
    });
    project.commit().dom("--platform", "both", "--guest");
    const proxy = await server();
    const state = () => [
      project.tree(),
      project.status(),
      home.read(".codex/config.toml"),
      JSON.parse(home.read(".claude.json")).projects[project.path].hasTrustDialogAccepted,
    ];
    const before = state();

    const env = {
      HTTPS_PROXY: proxy.url,
      HTTP_PROXY: proxy.url,
      ANTHROPIC_BASE_URL: proxy.url,
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "",
    };
    for (const command of ["status", "doctor", "smoke"]) await project.start("domestique", [command], { env }).done;
    expect(proxy.asked).toEqual([]);
    const { code, json } = await smoke(project, "--live");
    expect(code).toBe(0);
    expect(json.clients[1].warnings).toHaveLength(trusted ? 0 : 1);
    expect(marks.tree()).toEqual({});
    expect(state()).toEqual(before);
    expect(project.status()).toBe("");

    // An ordinary session does start them all.
    await api.claude("hi");
    await api.codex("hi", { args: ["--trust", "--dangerously-bypass-hook-trust"] });
    expect(Object.keys(marks.tree())).toEqual([
      "claude-helper",
      "claude-hook",
      "claude-server",
      "codex-hook",
      "codex-server",
    ]);
  },
);

describe("doctor flags exactly what a real session skips", () => {
  const markdown = (name) => ({
    plain: `---\nname: ${name}-plain\ndescription: Text.\n---\nBody.\n`,
    bom: `${BOM}---\nname: ${name}-bom\ndescription: Text.\n---\nBody.\n`,
    crlf: `---\r\nname: ${name}-crlf\r\ndescription: Text.\r\n---\r\nBody.\r\n`,
    colon: `---\nname: ${name}-colon\ndescription: Use when: asked\n---\nBody.\n`,
    extra: `---\n# note\nname: ${name}-extra\ndescription: Text.\nowner: me\n---\n`,
    blank: `\n---\nname: ${name}-blank\ndescription: Text.\n---\nBody.\n`,
    comment: `<!-- note -->\n---\nname: ${name}-comment\ndescription: Text.\n---\nBody.\n`,
    undescribed: `---\nname: ${name}-undescribed\n---\nBody.\n`,
    unclosed: `---\nname: ${name}-unclosed\ndescription: Text.\n`,
    conflict: `---\nname: ${name}-conflict\n<<<<<<< ours\ndescription: A.\n=======\ndescription: B.\n>>>>>>> theirs\n---\nBody.\n`,
  });

  function expectAgreement(found, files, path, isLoaded) {
    const skipped = Object.keys(files).filter((name) => !isLoaded(name));
    expect(skipped.length).toBeGreaterThan(0);
    expect(skipped).not.toContain("plain");
    expect(Object.keys(files).filter((name) => found.includes(path(name)))).toEqual(skipped);
  }

  test("Claude Code's agents", async () => {
    const { project, api } = await installed();
    const [files, path] = [markdown("x"), (name) => `.claude/agents/${name}.md`];
    project.write(byName(files, path));
    const { agents } = (await api.claude("hi")).events.find(({ subtype }) => subtype === "init");
    expectAgreement(flagged(project, "claude"), files, path, (name) => agents.includes(`x-${name}`));
  });

  test("Codex's agents and skills", async () => {
    const { project, api } = await installed();
    const agent = (name, more = "") =>
      `name = "a-${name}"\ndescription = "Text."\ndeveloper_instructions = "Body."\n${more}`;
    const agents = {
      plain: agent("plain"),
      bom: BOM + agent("bom").replaceAll("\n", "\r\n"),
      known: agent("known", 'web_search = "disabled"'),
      unknown: agent("unknown", 'owner = "me"'),
      tools: agent("tools", 'tools = ["Read"]'),
      broken: agent("broken", "model ="),
      empty: agent("empty").replace(/dev.*/, ""),
    };
    const [agentPath, skillPath] = [
      (name) => `.codex/agents/${name}.toml`,
      (name) => `.agents/skills/${name}/SKILL.md`,
    ];
    project.write({ ...byName(agents, agentPath), ...byName(markdown("s"), skillPath) });
    project
      .write({ "linked.md": markdown("s").plain.replace("plain", "linked") })
      .link(skillPath("linked"), "../../../linked.md");
    const sent = JSON.stringify((await api.codex("hi")).requests[0].body);
    const found = flagged(project, "codex");
    expectAgreement(found, agents, agentPath, (name) => sent.includes(`a-${name}: {`));
    expectAgreement(found, { ...markdown("s"), linked: "" }, skillPath, (name) => sent.includes(`- s-${name}:`));
  });

  test.each([
    ["as it is", (text) => text, true, true],
    ["with a BOM", (text) => BOM + text, true, false],
    ["with a comment", (text) => `// mine\n${text}`, false, false],
    ["with a trailing comma", (text) => text.replace(/\}$/, ",}"), false, false],
    ["with an unknown key", (text) => text.replace("{", '{"owner":"me",'), true, false],
    ["with a key of the wrong type", (text) => text.replace("{", '{"model":5,'), false, false],
  ])("a hooks file %s", async (_, change, inClaude, inCodex) => {
    const { project, api } = await installed();
    const text = (mark) =>
      change(JSON.stringify({ hooks: { SessionStart: [{ hooks: [{ type: "command", command: `touch ${mark}` }] }] } }));
    project.write({ ".claude/settings.json": text("claude-ran"), ".codex/hooks.json": text("codex-ran") });
    const found = findings(project, "files").map(({ client }) => client);
    await Promise.all([api.claude("hi"), api.codex("hi", { args: ["--dangerously-bypass-hook-trust"] })]);
    expect([project.has("claude-ran"), project.has("codex-ran")]).toEqual([inClaude, inCodex]);
    expect([!found.includes("claude"), !found.includes("codex")]).toEqual([inClaude, inCodex]);
  });
});

describe("doctor", () => {
  test("finds nothing wrong with a sound set-up, and then each missing login and the database", async () => {
    const project = await withBeads(repo());
    await withClients(project);
    project.remove("../bin/copilot").remove("../bin/opencode");
    project.dom("--platform", "both");
    initBeads(project).dom();
    const before = project.tree();
    expect(project.dom("doctor", "--json").json.findings).toEqual([]);
    expect(project.tree()).toEqual(before);

    delete project.env.ANTHROPIC_API_KEY;
    project.at(project.home).remove(".codex/auth.json");
    project.edit(".beads/metadata.json", /("dolt_database": ")/, "$1gone_");
    expect(project.dom("doctor", "--json").json.findings).toMatchObject([
      { check: "beads", level: "error" },
      { fix: "claude auth login" },
      { fix: "codex login" },
    ]);
  });

  test("checks pins against Codex's catalog", async () => {
    const { project } = await installed();
    project.edit(".codex/agents/implementer.toml", /^model = .*/m, 'model = "gpt-5.6"');
    project.edit(".codex/agents/reviewer.toml", '"high"', '"persistent"');
    const found = findings(project, "pins");
    expect(found).toMatchObject([
      { message: expect.stringContaining("gpt-5.6, which is not in Codex's catalog") },
      { level: "error", message: expect.stringContaining("no effort persistent") },
    ]);
    applyFixes(project, found);
    expect(findings(project, "pins")).toEqual([]);
  });

  test("reports our hooks until Codex has approved them", async () => {
    const { project, home } = await installed(["--with", "journal"]);
    expect(findings(project, "hooks")).toMatchObject([
      { client: "codex", message: expect.stringContaining("2 of our 2") },
    ]);

    const messages = [
      { id: 1, method: "initialize", params: { clientInfo: { name: "test", version: "1" } } },
      { id: 2, method: "hooks/list", params: { cwds: [project.path] } },
    ];
    const input = messages.map((message) => `${JSON.stringify(message)}\n`).join("");
    const { printed } = project.start(
      "sh",
      ["-c", "(cat; while [ -d .git ] && [ ! -e ../answered ]; do sleep 0.1; done) | codex app-server"],
      { input },
    );
    await expect.poll(() => printed.stdout, { timeout: 60_000 }).toMatch(/"id":2.*\n/);
    project.write({ "../answered": "" });
    for (const { key, currentHash } of JSON.parse(/^.*"id":2.*/m.exec(printed.stdout)[0]).result.data[0].hooks) {
      home.append(".codex/config.toml", `\n[hooks.state."${key}"]\ntrusted_hash = "${currentHash}"\n`);
    }
    expect(findings(project, "hooks")).toEqual([]);
    project.commit().git("worktree", "add", "-q", "../tree");
    expect(project.at("../tree").dom("doctor", "--json").json.checks).toContainEqual(
      expect.objectContaining({ client: "codex", name: "hooks", ok: true }),
    );
    project.edit(".codex/hooks.json", "2>/dev/null", "");
    expect(findings(project, "hooks")).toMatchObject([{ message: expect.stringContaining("1 of our 2") }]);
  });
});
