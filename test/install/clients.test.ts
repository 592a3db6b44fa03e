// Several clients in one install. test/clients holds the same against the real programs.
import { expect, test } from "vitest";
import { ALL_CLIENTS, CLIENT_IDS } from "../../src/clients/index.ts";
import models from "../../templates/models.json";
import { DOCUMENTED_ROWS, documented } from "../support/client-table.ts";
import { actions, BEGIN, END, installed, prependToBody } from "../support/install.ts";
import { repo } from "../support/sandbox.ts";

const withPolicy = (here) => here.find(/\.md$/).filter((path) => here.read(path).includes(BEGIN));

test.each([
  ["copilot", {}, [".github/copilot-instructions.md"]],
  ["opencode", {}, ["AGENTS.md"]],
  ["opencode", { "CLAUDE.md": "host\n" }, [".opencode/domestique.md"]],
  ["claude,copilot", {}, ["CLAUDE.md"]],
  ["claude,opencode", { "CLAUDE.md": "host\n" }, ["CLAUDE.md"]],
  ["all", { "AGENTS.md": "host\n" }, ["AGENTS.md"]],
  ["all", { "AGENTS.md": "a\n", "CLAUDE.md": "c\n" }, [".claude/CLAUDE.md", "AGENTS.md"]],
])("--platform %s in a repo with %j puts the policy in %j", (platform, files, paths) => {
  const here = repo(files);
  const before = here.tree();
  expect(withPolicy(installed(here, "--platform", platform, "--with", "guard"))).toEqual(paths);
  expect(actions(here)).toEqual({});
  expect(installed(here, "--uninstall").tree()).toEqual(before);
});

test("a shared policy keeps its edits as clients leave, and goes with the last", () => {
  const here = installed(repo({ "AGENTS.md": "host\n" }), "--platform", "all");
  prependToBody(here, "AGENTS.md", "my rule");
  for (const id of CLIENT_IDS) {
    expect(
      withPolicy(here).map((path) => here.read(path)),
      `before ${id} leaves`,
    ).toEqual([expect.stringContaining("my rule")]);
    installed(here, "--uninstall", "--platform", id);
  }
  expect(withPolicy(here)).toEqual([]);
});

test("a guest install for every client is hidden, and hides nothing of the host's in .github", () => {
  const here = installed(
    repo({ ".github/copilot-instructions.md": "host\n" }),
    "--guest",
    "--platform",
    "all",
    "--with",
    "guard",
  );
  expect(here.write({ ".github/agents/own.agent.md": "" }).status()).toBe("?? .github/agents/own.agent.md");
  expect(actions(here)).toEqual({});
});

test("a global install for every client goes to their own folders, and leaves them again", () => {
  const here = repo();
  const home = here.at(here.home);
  Object.assign(here.env, { COPILOT_HOME: home.join("cp"), XDG_CONFIG_HOME: home.join("xdg") });
  installed(here, "--global", "--platform", "all", "--with", "guard");
  expect(home.find(/agents\/reviewer/)).toEqual([
    ".claude/agents/reviewer.md",
    ".codex/agents/reviewer.toml",
    "cp/agents/reviewer.agent.md",
    "xdg/opencode/agents/reviewer.md",
  ]);
  installed(here, "--global", "--uninstall");
  expect(home.find(/^(?!\.local\/).*[^/]$/)).toEqual([]);
});

test("in a repo that is a plugin, Codex's skills are named with its prefix", () => {
  const here = repo({ ".claude-plugin/plugin.json": '{"name":"acme"}' });
  expect(here.dom("--platform", "codex").stdout).toContain("$acme:domestique-decompose");
  expect(here.read(".agents/skills/domestique-decompose/SKILL.md")).toContain("$acme:domestique-goal");
});

test("an opencode route has to name its provider", () => {
  const here = installed(repo(), "--platform", "opencode");
  expect(here.dom("models", "set", "opencode.reviewer", "opus").stderr).toContain("PROVIDER/MODEL");
  installed(here, "models", "set", "opencode.reviewer", "anthropic/claude-opus-5-5");
  expect(here.read(".opencode/agents/reviewer.md")).toContain("model: anthropic/claude-opus-5-5");
});

test("a pin that is written over two lines is read alike by status and models", () => {
  const here = installed(repo()).edit(".claude/agents/reviewer.md", "model: opus", "model: >-\n  haiku");
  expect(here.dom("status", "--json").json.clients[0].pins).toContainEqual({ role: "reviewer", model: "haiku" });
  expect(here.dom("models").stdout).toMatch(/reviewer +haiku/);
});

test.each(ALL_CLIENTS)("the table of what each client enforces is true of $id", async (client) => {
  const [rules, hooks] = await Promise.all([client.instructions?.(), client.hooks?.()]);
  const wires = (event) =>
    JSON.stringify(hooks?.entries({ events: [event], command: () => "the-command" }, "normal")).includes("the-command");
  const reviewer = client.renderAgent({ name: "reviewer", description: "Judges.", access: "run", body: "" }, {});
  const implementer = client.renderAgent({ name: "reviewer", description: "Judges.", access: "write", body: "" }, {});
  const goal = client.renderWorkflow(
    { name: "goal", description: "Go.", kind: "command", manual: true, body: "" },
    "normal",
  );
  const code = {
    "A guest install has the policy": client.blockFiles("guest").length > 0,
    "A project's policy replaces the global one": rules?.standby !== undefined,
    "The roles are pinned by default": models.defaults[client.id]?.reviewer?.model !== undefined,
    "The reviewer has no edit tool": reviewer !== implementer,
    "Only a person can start the goal workflow": goal.every(
      ({ path, text }) => !path.endsWith("SKILL.md") || text.includes("disable-model-invocation: true"),
    ),
    "The guard denies a subagent's commit": wires("PreToolUse"),
    "The guard voids the verdict of a reviewer that changed files": wires("SubagentStart") && wires("SubagentStop"),
    "A hook can make the session go on before it stops": wires("Stop"),
    "It can work and review in `domestique run`": client.headless !== undefined,
    "Packs can be shipped as a plugin": client.plugin !== undefined,
  };
  expect(Object.fromEntries(DOCUMENTED_ROWS.map((row) => [row, documented(row, client.id)]))).toEqual(code);
});

test("a later domestique.sh's Copilot install is taken over, and its own files go", () => {
  const state = ".github/.domestique";
  const files = [".github/agents/domestique-v2-copilot-reviewer.agent.md", ".github/domestique-model-setup.py"];
  const here = repo({
    ...Object.fromEntries(files.flatMap((path) => [path, `${state}/base/${path}`].map((copy) => [copy, "old\n"]))),
    ".github/copilot-instructions.md": `host\n${BEGIN}\nold policy\n${END}\n`,
    [`${state}/base/.github/copilot-instructions.md.block`]: "old policy\n",
    [`${state}/manifest`]: `snapshot_format=1\nplatform=copilot\ndomestique_version=0.4.4\nfiles=${files.join()}\n`,
    [`${state}/platforms`]: "copilot\n",
  });
  expect(here.dom().stdout).toContain("(platforms=copilot)");
  expect(here.find(/agents\/.|model-setup/)).toEqual([
    ".github/agents/implementer.agent.md",
    ".github/agents/reviewer.agent.md",
  ]);
  expect(here.read(".github/copilot-instructions.md")).toMatch(/^host\n.*\n+## Orchestration/);
  expect(installed(here, "--uninstall").find(/[^/]$/)).toEqual([".github/copilot-instructions.md"]);
});
